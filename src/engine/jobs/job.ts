import type { JobSpec, TaskSpec } from "../model.js";
import type { Presence } from "../nodes/cluster.js";
import type { Seat } from "../nodes/node.js";
import type { Placeable, TaskShape } from "../nodes/shapes.js";
import type { Queue } from "../queues/queue.js";
import type { Gang } from "./gang.js";
import type { PromisedRoom } from "./promised-room.js";

/** How a task has its room. */
export interface Placement {
  readonly seat: Seat;
  readonly presence: Presence;
  /** Leaving because the engine asked for that. */
  readonly evicted: boolean;
  readonly startedAt: number;
  /** Counts all starts, to tell which of two came first within one instant. */
  readonly startNumber: number;
  /** When its limit runs out. */
  readonly endsBy: number;
}

export class Task implements Placeable {
  placement: Placement | undefined = undefined;
  /** Taken off its seat within the transaction. */
  isLifted = false;

  constructor(
    readonly job: Job,
    public spec: TaskSpec,
    readonly shape: TaskShape,
  ) {}

  /** It runs, and is not on its way out. */
  get isStaying(): boolean {
    return this.placement?.presence === "staying" && !this.isLifted;
  }

  get isLeaving(): boolean {
    return this.placement?.presence === "leaving";
  }

  get isHeld(): boolean {
    return this.placement?.presence === "coming";
  }

  /** It has not started, whether or not room is held for it. */
  get isWaiting(): boolean {
    return !this.placement || this.isHeld;
  }

  /** It will be on a node once all comings and goings are over. */
  get isSeated(): boolean {
    return this.placement !== undefined && !this.isLeaving && !this.isLifted;
  }
}

/** What the engine has learnt about a job's wait. It outlasts changes to the job, and is part of a snapshot. */
export interface JobMemory {
  /** The order in which jobs were first seen. */
  readonly sequence: number;
  /** When it came into line, if that was after its submission. */
  returnedAt: number | undefined;
  /** When it first failed. A job that holds up nobody counts as failing as soon as it is in line. */
  failedAt: number | undefined;
  /** It has failed for `reserve-after`. */
  overdue: boolean;
  /** The number of starts so far when it first reserved: later ones overtook it. */
  reservedAfterStart: number | undefined;
  /** As estimated when it arrived, for strategies that put small work first. */
  expectedRunTime: number;
  /** It holds the line or a reservation, so past use does not move it. */
  keepsPlace: boolean;
}

export class Job implements JobMemory {
  returnedAt: number | undefined = undefined;
  failedAt: number | undefined = undefined;
  overdue = false;
  reservedAfterStart: number | undefined = undefined;
  expectedRunTime = 0;
  keepsPlace = false;

  tasks: Task[] = [];
  /** Those that are leaving too. */
  runningTasks = 0;
  isProtected = false;
  promise: PromisedRoom | undefined = undefined;
  /** Its places in line, which only `Lines` keeps. One that has started stays listed. */
  bids: readonly Gang[] | undefined = undefined;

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
    for (const { placement, isWaiting } of this.tasks) {
      if (placement && !isWaiting) earliest = Math.min(earliest, placement.startedAt);
    }
    return earliest;
  }

  setTasks(tasks: Task[]): void {
    this.tasks = tasks;
    this.isProtected = tasks.some(({ spec }) => spec.preemptible === false);
  }
}
