import type { Job, Placement, Task } from "../jobs/job.js";
import type { Seating } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Attempt, Eviction, Start, StartedTask } from "../model.js";
import { deviceNamesOf, type Seat } from "../nodes/node.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";
import type { Win } from "../preemption/clearing.js";
import type { State } from "../state.js";

/** Carries out what a pass decides, within the transaction, and lists it for the driver. */
export class Decisions {
  readonly starts: Start[] = [];
  readonly evictions: Eviction[] = [];
  /** Starts numbered above this are this pass's own. */
  readonly lastOldStart: number;
  private evictedJobs: Set<Job> | undefined = undefined;

  constructor(
    private readonly state: State,
    readonly tried: Attempt[] | undefined,
  ) {
    this.lastOldStart = state.world.running.startCount;
  }

  /** The caller sees to the job's bids. */
  start({ gang, seats }: Seating, overtook?: readonly string[]): void {
    const { running, transaction, now } = this.state.world;
    const { job } = gang;
    const { reservedAfterStart } = job;
    this.noteAttempt(job, gang.tasks.length, true);
    const tasks = gang.tasks.map((task, index) => {
      const seat = seats[index] as Seat;
      running.tryPlacing(task, running.placementOf(task, seat, "staying", now));
      return describeSeat(task, seat);
    });
    this.starts.push(overtook?.length ? { job: job.spec.id, tasks, overtook } : { job: job.spec.id, tasks });
    job.reservedAfterStart = undefined;
    transaction.record(() => {
      this.starts.pop();
      job.reservedAfterStart = reservedAfterStart;
      this.state.lines.withdraw(job);
    });
  }

  /** Evicts the victims and holds their room. It gives true if the gang could start there at once. */
  grant(win: Win): boolean {
    const { world, heldRoom, precedence } = this.state;
    const { gang, seats, victims } = win;
    for (const job of new Set(victims.map(({ victim }) => victim.job))) {
      const own = victims.filter(({ victim }) => victim.job === job);
      const tasks = own.flatMap((taken) => taken.tasks);
      precedence.note(gang.job, job);
      for (const held of new Set(tasks.flatMap((task) => heldRoom.of(task) ?? []))) heldRoom.release(held);
      const running = tasks.filter((task) => task.isStaying);
      if (running.length > 0)
        this.evict(
          job,
          running,
          own.some(({ victim }) => victim.unit === "job"),
          gang.job,
        );
    }
    const canStart =
      victims.every(({ victim }) => !this.hasEvicted(victim.job)) && world.holds(win, "now", PLAIN_VIEW);
    if (canStart) this.start(win);
    else heldRoom.hold({ gang, seats });
    return canStart;
  }

  /** Whether the win takes room that this pass has given out, in a start or as held room. */
  undoesStart({ victims }: Win): boolean {
    const isNew = ({ placement }: Task): boolean => (placement?.startNumber ?? 0) > this.lastOldStart;
    return victims.some(({ tasks }) => tasks.some(isNew));
  }

  hasEvicted(job: Job): boolean {
    return this.evictedJobs?.has(job) ?? false;
  }

  noteAttempt({ spec, queue }: Job, taskCount: number, started: boolean): void {
    const { tried, state } = this;
    if (!tried) return;
    tried.push({
      job: spec.id,
      queue: queue.name,
      strategy: state.lines.of(queue).policy.name,
      taskCount,
      started,
    });
    state.world.transaction.record(() => tried.pop());
  }

  noteFailure(bid: Bid): void {
    this.noteAttempt(bid.job, bid.tasks.length, false);
  }

  commit(): void {
    this.state.world.transaction.commit();
    for (const job of this.evictedJobs ?? []) this.state.lines.withdraw(job);
  }

  private evict(job: Job, tasks: readonly Task[], wholeJob: boolean, preemptor: Job): void {
    const { running, transaction } = this.state.world;
    const inOrder = new Set(tasks);
    for (const task of tasks) {
      running.tryPlacing(task, { ...(task.placement as Placement), presence: "leaving", evicted: true });
    }
    this.evictions.push({
      job: job.spec.id,
      tasks: job.tasks.filter((task) => inOrder.has(task)).map(({ spec }) => spec.name),
      wholeJob,
      preemptor: preemptor.spec.id,
      cause: job.queue === preemptor.queue ? "priority" : "reclaim",
    });
    this.evictedJobs ??= new Set();
    const wasListed = this.evictedJobs.has(job);
    this.evictedJobs.add(job);
    transaction.record(() => {
      this.evictions.pop();
      if (!wasListed) this.evictedJobs?.delete(job);
    });
  }
}

function describeSeat({ spec: { name } }: Task, seat: Seat): StartedTask {
  const { node, devices, allocations } = seat;
  if (!devices && !allocations) return { name, node: node.name };
  return {
    name,
    node: node.name,
    ...(devices && { devices: deviceNamesOf(seat) }),
    ...(allocations && { allocations }),
  };
}
