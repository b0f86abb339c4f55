import type { Job } from "./jobs/job.js";
import { type FinishedRun, RunTimes } from "./jobs/run-times.js";
import { World } from "./jobs/world.js";
import { Lines } from "./line/lines.js";
import type { EngineOptions, PastRun } from "./model.js";
import { ForeignTasks } from "./nodes/foreign-tasks.js";
import { HeldRoom } from "./preemption/held-room.js";
import { Precedence } from "./preemption/precedence.js";
import type { Arena, Reprieve } from "./preemption/rights.js";
import { toNeeds } from "./resources/amounts.js";

/** Everything that the engine keeps between passes. */
export class State implements Arena {
  readonly world = new World();
  readonly runTimes = new RunTimes();
  readonly lines: Lines;
  readonly heldRoom: HeldRoom;
  readonly precedence = new Precedence(this.world.transaction);
  readonly reprieves = new Map<Job, Reprieve>();
  readonly jobs = new Map<string, Job>();
  readonly foreignTasks = new ForeignTasks(this.world.cluster, this.world.shapes);
  /** Use that the next pass adds to the past. A run that goes on lasts `until` that pass. */
  readonly unlearnt: PastRun[] = [];
  jobsSeen = 0;

  constructor(readonly options: EngineOptions) {
    this.lines = new Lines(this.world, this.jobs, this.runTimes, options.legacyBlocking === true);
    this.heldRoom = new HeldRoom(this.world, this.lines);
  }

  learn(run: FinishedRun): void {
    // The cluster's totals have to be up to date, though no job need be in line for that.
    this.lines.settle(0);
    const { cluster, resources } = this.world;
    let share = 0;
    for (const name in run.request) {
      const resource = resources.numberOf(name);
      const total = resources.toUnits(resource, cluster.total(resource));
      if (total > 0) share = Math.max(share, ((run.request[name] as number) * run.tasks) / total);
    }
    this.runTimes.learn(run, share);
  }

  /** Does all that has to be done at the start of a pass, before any decision. */
  advanceTo(time: number): void {
    const { world, lines } = this;
    const { running, tree } = world;
    running.now = Math.max(running.now, time);
    if (running.promisedTo.size > 0) for (const job of [...running.promisedTo]) running.keepPromise(job);
    lines.admitReturning();
    lines.keepPlaces();
    lines.settle();
    if (!this.heldRoom.isEmpty) this.heldRoom.releaseUseless();
    lines.settle();
    tree.pastUse.post(world.now);
    if (this.unlearnt.length === 0) return;
    for (const { queue, user, resources, from, until } of this.unlearnt.splice(0)) {
      const needs = toNeeds(world.resources.toVector(resources));
      tree.pastUse.learn(tree.pastUse.accountsOf(queue), user, needs, from, Math.min(until, world.now));
    }
  }
}
