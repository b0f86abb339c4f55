import type { Job } from "../jobs/job.js";
import { WhatIf } from "../jobs/running.js";
import type { Bid } from "../line/bid.js";
import { enter, leaveLine, removeBid, withdraw } from "../line/lines.js";
import type { Attempt, Eviction, Start } from "../model.js";
import type { Node } from "../nodes/node.js";
import type { Victim } from "../preemption/victims.js";
import type { State } from "../state.js";
import type { Judge } from "./judge.js";

/** Carries out what a pass decides, and lists it for the driver. */
export class Decisions {
  readonly starts: Start[] = [];
  readonly evictions: Eviction[] = [];
  private readonly evictedJobs: Job[] = [];
  /** Preemptors sit on their future nodes until the pass ends, so that nobody else takes the room. */
  private heldRoom: WhatIf | undefined = undefined;

  constructor(
    private readonly state: State,
    private readonly judge: Judge,
    readonly tried: Attempt[] | undefined,
  ) {}

  start(bid: Bid, nodes: readonly Node[]): void {
    const { state } = this;
    const { job } = bid;
    this.noteAttempt(bid, true);
    this.judge.noteStart(bid, nodes);
    const tasks = bid.tasks.map((task, index) => {
      const node = nodes[index] as Node;
      state.running.start(task, node, state.now);
      return { name: task.spec.name, node: node.name };
    });
    this.starts.push({ job: job.spec.id, tasks });
    if (bid.isElastic) {
      removeBid(bid);
    } else {
      job.reservedAfterStart = undefined;
      leaveLine(state, job);
      enter(state, job);
    }
  }

  evict(victims: readonly Victim[], { job: preemptor }: Bid): void {
    for (const job of new Set(victims.map((victim) => victim.job))) {
      const own = victims.filter((victim) => victim.job === job);
      const tasks = own.flatMap((victim) => victim.tasks);
      for (const task of tasks) this.state.running.setEvicted(task, true);
      this.noteEvicted(job);
      const wholeJob = own.some((victim) => victim.isGang);
      const { recentEvictions } = this.state;
      if (wholeJob) recentEvictions.set(job.spec.id, (recentEvictions.get(job.spec.id) ?? 0) + 1);
      this.evictions.push({
        job: job.spec.id,
        tasks: tasks.map((task) => task.spec.name),
        wholeJob,
        preemptor: preemptor.spec.id,
        cause: job.queue === preemptor.queue ? "priority" : "reclaim",
      });
    }
  }

  noteEvicted(job: Job): void {
    this.evictedJobs.push(job);
  }

  hasEvicted(job: Job): boolean {
    return this.evictedJobs.length > 0 && this.evictedJobs.includes(job);
  }

  /** Seats the bid where it will fit once the tasks that are leaving have left: on the named nodes, or anywhere. */
  holdRoom(bid: Bid, names?: readonly string[]): boolean {
    const { running, preemptors } = this.state;
    const trial = WhatIf.afterDepartures(running);
    const nodes = names ? this.state.fitOn(bid, names) : this.state.fit(bid);
    trial.undo();
    if (!nodes) return false;

    this.judge.noteStart(bid, nodes);
    // Seated in that future too, so that it is given the devices that will be free then.
    const future = WhatIf.afterDepartures(running);
    this.heldRoom ??= new WhatIf(running);
    this.heldRoom.place(bid.tasks, nodes);
    future.undo();
    const won = nodes.map((node) => node.name);
    preemptors.set(bid.job, won);
    return true;
  }

  noteAttempt({ job, tasks }: Bid, started: boolean): void {
    const strategy = job.queue.line.policy.name;
    this.tried?.push({ job: job.spec.id, queue: job.queue.name, strategy, taskCount: tasks.length, started });
  }

  finish(): void {
    this.heldRoom?.undo();
    for (const job of this.evictedJobs) withdraw(this.state, job);
  }
}
