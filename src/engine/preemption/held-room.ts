import type { Job, Task } from "../jobs/job.js";
import { isSoundWith } from "../jobs/muster.js";
import type { Seating, World } from "../jobs/world.js";
import type { Lines } from "../line/lines.js";
import type { Seat } from "../nodes/node.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";

/**
 * The seats that preemptors have won, while their victims leave. They count on nodes and in queues as if the
 * preemptors ran. This is the only place that gives a task such a seat, or takes it away.
 */
export class HeldRoom {
  private readonly byTask = new Map<Task, Seating>();

  constructor(
    private readonly world: World,
    private readonly lines: Lines,
  ) {}

  get isEmpty(): boolean {
    return this.byTask.size === 0;
  }

  /** The highest priority first, and then the oldest. */
  get all(): Seating[] {
    const order = ({ gang: { job: a } }: Seating, { gang: { job: b } }: Seating): number =>
      b.spec.priority - a.spec.priority || a.spec.submittedAt - b.spec.submittedAt || a.sequence - b.sequence;
    const numberOf = ({ gang }: Seating): number => gang.tasks[0]?.placement?.startNumber ?? 0;
    return [...new Set(this.byTask.values())].sort((a, b) => order(a, b) || numberOf(a) - numberOf(b));
  }

  of(task: Task): Seating | undefined {
    return this.byTask.get(task);
  }

  hold(seating: Seating, since = this.world.now, firstNumber?: number): void {
    const { running, transaction } = this.world;
    const { gang, seats } = seating;
    gang.tasks.forEach((task, index) => {
      const number = firstNumber === undefined ? undefined : firstNumber + index;
      running.tryPlacing(task, running.placementOf(task, seats[index] as Seat, "coming", since, number));
      this.byTask.set(task, seating);
    });
    transaction.record(() => this.unlist(seating));
  }

  /** Its job is back in line, unless it starts at once. */
  release(seating: Seating): void {
    const { running, transaction } = this.world;
    for (const task of seating.gang.tasks) running.tryPlacing(task, undefined);
    this.unlist(seating);
    transaction.record(() => {
      for (const task of seating.gang.tasks) this.byTask.set(task, seating);
      this.lines.withdraw(seating.gang.job);
    });
  }

  /** Gives what was held for the job. */
  releaseAllOf(job: Job): Seating[] {
    const own = this.isEmpty ? [] : [...new Set(job.tasks.flatMap((task) => this.byTask.get(task) ?? []))];
    for (const seating of own) this.release(seating);
    return own;
  }

  /** Holds the same seats again for a job that has changed, as far as it still has such tasks. */
  resume(job: Job, released: readonly Seating[]): void {
    if (released.length === 0) return;
    const byName = new Map(job.tasks.map((task) => [task.spec.name, task]));
    for (const { gang, seats } of released) {
      const tasks = gang.tasks.flatMap((old) => {
        const task = byName.get(old.spec.name);
        return task && !task.placement && task.shape.key === old.shape.key ? task : [];
      });
      if (tasks.length === gang.tasks.length) this.hold({ gang: this.world.gangOf(job, tasks), seats });
    }
  }

  /** Lets go of the room that a job can no longer use. Where two seats clash, the lower priority loses its own. */
  releaseUseless(): void {
    for (const seating of this.all.reverse()) {
      if (!this.without([seating], () => this.isUsable(seating))) this.release(seating);
    }
  }

  isUsable(seating: Seating): boolean {
    const { job } = seating.gang;
    return (
      !job.queue.stopped &&
      !job.queue.findOutOfReach(seating.gang.charge) &&
      isSoundWith(job, seating.gang.tasks, 1) &&
      this.world.holds(seating, "later", PLAIN_VIEW)
    );
  }

  /** Answers a question as if these seats were not held. */
  without<Answer>(seatings: readonly Seating[], ask: () => Answer): Answer {
    const { running, transaction } = this.world;
    return transaction.trial(() => {
      for (const { gang } of seatings) for (const task of gang.tasks) running.lift(task);
      return ask();
    });
  }

  private unlist({ gang }: Seating): void {
    for (const task of gang.tasks) this.byTask.delete(task);
    this.lines.withdraw(gang.job);
  }
}
