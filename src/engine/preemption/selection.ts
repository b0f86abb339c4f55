import type { Arena, Rights } from "./rights.js";
import { compareVictims, type Taken, takesAlong, tasksOf, type Victim } from "./victims.js";

/** The victims chosen so far. Their tasks are lifted, and both are undone with the transaction. */
export class Selection {
  private readonly all: Taken[] = [];
  private readonly spared = new Set<Taken>();

  constructor(
    private readonly arena: Arena,
    private readonly rights: Rights,
  ) {}

  get count(): number {
    return this.all.length;
  }

  /** Those that were taken after the first `count`, and not spared. */
  takenSince(count: number): Taken[] {
    return this.all.slice(count).filter((taken) => !this.spared.has(taken));
  }

  /** Whether the victim could go. */
  take(victim: Victim): boolean {
    const tasks = tasksOf(victim, this.arena.heldRoom);
    if (tasks.length === 0 || !this.rights.mayTake(victim.job, tasks)) return false;
    this.retake({ victim, tasks });
    return true;
  }

  /** For one that has been allowed before. */
  retake(taken: Taken): void {
    const { running, transaction } = this.arena.world;
    for (const task of taken.tasks) running.lift(task);
    this.all.push(taken);
    transaction.record(this.dropLast);
  }

  /** Gives each victim its place back, the most important first, unless the preemptor then no longer `fits`. */
  spareNeedless(victims: readonly Taken[], fits: (spared: Taken) => boolean): void {
    const { running, transaction } = this.arena.world;
    const wide = victims.filter(({ victim }) => victim.job.tasks.length > 1 && victim.unit !== "task");
    const goesAnyway = ({ victim }: Taken): boolean =>
      victim.unit !== "job" &&
      wide.some((other) => !this.spared.has(other) && takesAlong(other.victim, victim));
    for (const taken of victims.toSorted((a, b) => compareVictims(b.victim, a.victim))) {
      if (goesAnyway(taken)) continue;
      transaction.attempt(() => {
        for (const task of taken.tasks) running.putBack(task);
        if (!fits(taken)) return false;
        this.spared.add(taken);
        transaction.record(() => this.spared.delete(taken));
        return true;
      });
    }
  }

  private readonly dropLast = (): void => {
    this.all.pop();
  };
}
