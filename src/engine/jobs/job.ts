import type { Bid } from "../line/bid.js";
import type { JobSpec, TaskSpec } from "../model.js";
import type { Node, Occupant } from "../nodes/node.js";
import type { TaskShape } from "../nodes/shapes.js";
import type { Queue } from "../queues/queue.js";

export class Task implements Occupant {
  node: Node | undefined = undefined;
  devices: readonly number[] | undefined = undefined;
  startedAt = 0;
  /** Counts all starts, to tell which of two came first within one instant. */
  startNumber = 0;
  /** When its limit runs out. */
  endsBy = Infinity;
  evicted = false;

  constructor(
    readonly job: Job,
    public spec: TaskSpec,
    readonly shape: TaskShape,
  ) {}

  get leaving(): boolean {
    return this.node !== undefined && (this.evicted || this.spec.leaving === true);
  }
}

/** What the engine has learnt about a job's wait. It outlasts changes to the job, and is part of a snapshot. */
export interface JobMemory {
  /** The order in which jobs were first seen. */
  readonly sequence: number;
  /** When it was first tried and failed. */
  failedAt: number | undefined;
  /** The number of starts so far when it first reserved: later ones overtook it. */
  reservedAfterStart: number | undefined;
  /** As estimated when it arrived, for strategies that put small work first. */
  expectedRunTime: number;
  /** It has waited `reserve-after` under such a strategy. */
  overdue: boolean;
}

export interface TaskSplit {
  readonly gang: readonly Task[];
  readonly elastic: readonly Task[];
  /** How many tasks the gang is short of. */
  readonly missing: number;
}

const NO_BIDS: readonly Bid[] = [];

/** A task that can't be evicted counts towards the gang first, so that as many as possible can. */
function claimToGang({ node, spec }: Task): number {
  if (!node) return 0;
  return spec.preemptible === false ? 2 : 1;
}

export class Job implements JobMemory {
  failedAt: number | undefined = undefined;
  reservedAfterStart: number | undefined = undefined;
  expectedRunTime = 0;
  overdue = false;

  tasks: Task[] = [];
  runningTasks = 0;
  /** What it has in line: its gang, or else each elastic task. A bid that has started stays listed. */
  bids = NO_BIDS;
  /** Its waiting tasks are unlike and not all needed, so another gang may fit where its first choice doesn't. */
  hasChoiceOfGang = false;
  /** It has changed since its bids were made. */
  unsettled = false;

  constructor(
    public spec: JobSpec,
    public queue: Queue,
    readonly sequence: number,
  ) {}

  get minTasks(): number {
    return this.spec.minTasks ?? this.tasks.length;
  }

  get startedAt(): number {
    let earliest = Infinity;
    for (const task of this.tasks) {
      if (task.node) earliest = Math.min(earliest, task.startedAt);
    }
    return earliest;
  }

  /** The bid for its gang, while that is in line. */
  get gangBid(): Bid | undefined {
    const [bid] = this.bids;
    return bid?.lane && !bid.isElastic ? bid : undefined;
  }

  clearBids(): void {
    this.bids = NO_BIDS;
  }

  /**
   * Sorts its tasks into the gang and the elastic rest. Running tasks fill the gang first, then the waiting
   * ones that `admits` lets in. It is asked in order, and only while the gang has use for the task.
   */
  splitTasks(admits: (task: Task) => boolean = () => true): TaskSplit {
    const { minTasks, minTasksByRole } = this.spec;
    if (minTasks === undefined && !this.tasks.some((task) => task.leaving)) {
      return { gang: this.tasks, elastic: [], missing: 0 };
    }
    const staying = this.tasks.filter((task) => !task.leaving);
    const runningFirst = staying.sort((a, b) => claimToGang(b) - claimToGang(a));

    const gang = new Set<Task>();
    /** Adds up to `count` of the tasks, and gives how many it is short of. */
    const recruit = (tasks: readonly Task[], count: number): number => {
      let wanted = count;
      for (const task of tasks) {
        if (wanted <= 0) break;
        if (gang.has(task) || !(task.node || admits(task))) continue;
        gang.add(task);
        wanted -= 1;
      }
      return wanted;
    };
    let missingInRoles = 0;
    for (const [role, count] of Object.entries(minTasksByRole ?? {})) {
      const members = runningFirst.filter((task) => task.spec.role === role);
      missingInRoles += recruit(members, count);
    }
    const missingInAll = recruit(runningFirst, this.minTasks - gang.size);
    return {
      gang: runningFirst.filter((task) => gang.has(task)),
      elastic: runningFirst.filter((task) => !gang.has(task)),
      missing: Math.max(missingInRoles, missingInAll),
    };
  }
}
