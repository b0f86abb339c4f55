import type { Resources } from "../model.js";
import { CPU, GPU } from "../units.js";

export interface FinishedRun {
  readonly user?: string;
  readonly limit?: number;
  readonly runTime: number;
  /** From submission to start. */
  readonly waited?: number;
  /** Of each task. */
  readonly request: Resources;
  readonly tasks: number;
}

/** A geometric mean in which old values fade. Run times spread over many powers of ten. */
interface FadingMean {
  logSum: number;
  weight: number;
}

interface UserHistory {
  /** Oldest first. */
  readonly runs: number[];
  /** People give jobs of one kind the same limit, so the limit tells which earlier jobs a new one is like. */
  readonly byLimit: Map<number | undefined, FadingMean>;
}

export interface RunTimesSnapshot {
  readonly byUser: Map<string | undefined, UserHistory>;
  readonly byCount: FadingMean;
  readonly byWork: FadingMean;
  /** The part of `byWork.weight` that jobs without a limit did. */
  workWithoutLimit: number;
  /** The sum of each job's wait times its work, fading alike. */
  waitTimesWork: number;
  finished: number;
}

const RUNS_KEPT_PER_USER = 10;
const MOST_USERS = 10_000;
const MOST_LIMITS_PER_USER = 100;
/** A mean follows about the last four jobs of one kind, or the last thousand of all. */
const KEPT_OF_ONE_KIND = 0.75;
const KEPT_OF_ALL = 0.999;
const SHORTEST_RUN_SECONDS = 0.001;
const FIRST_GUESS_SECONDS = 3600;
/** The first jobs to finish are the short ones, so it takes this many to tell what is typical. */
const JOBS_TO_TELL = 20;

/**
 * `reserve-after` is a few typical waits, kept within a range of typical runs. Sooner raises the mean wait,
 * most on a busy machine. Later raises the worst wait, most on a quiet one.
 */
const WAITS_BEFORE_RESERVING = 3;
const RUNS_BEFORE_RESERVING = { quiet: 4, busy: 6, afterBurst: 24 };
const FIRST_RESERVE_AFTER_SECONDS = 24 * 3600;
const QUICK_PART_OF_A_RUN = 1 / 250;

/** What finished jobs tell about those that have not finished. */
export class RunTimes {
  private known: RunTimesSnapshot = {
    byUser: new Map(),
    byCount: newMean(),
    byWork: newMean(),
    workWithoutLimit: 0,
    waitTimesWork: 0,
    finished: 0,
  };
  /** How long the jobs that fill the machine run: the mean in which each job counts by its work. */
  private typicalRun = 0;

  learn({ user, limit, runTime, waited = 0, request, tasks }: FinishedRun): void {
    const { byUser, byCount, byWork, workWithoutLimit, waitTimesWork } = this.known;
    const { runs, byLimit } = entryOf(byUser, user, MOST_USERS, newUserHistory);
    if (runs.push(runTime) > RUNS_KEPT_PER_USER) runs.shift();

    const seconds = Math.max(runTime, SHORTEST_RUN_SECONDS);
    const processors = Math.max(1, tasks) * ((request[CPU] ?? 0) + (request[GPU] ?? 0) || 1);
    const work = processors * seconds;
    addTo(entryOf(byLimit, limit, MOST_LIMITS_PER_USER, newMean), seconds, 1, KEPT_OF_ONE_KIND);
    addTo(byCount, seconds, 1, KEPT_OF_ALL);
    addTo(byWork, seconds, work, KEPT_OF_ALL);
    this.known.workWithoutLimit = KEPT_OF_ALL * workWithoutLimit + (limit === undefined ? work : 0);
    this.known.waitTimesWork = KEPT_OF_ALL * waitTimesWork + Math.max(0, waited) * work;
    this.known.finished += 1;
    this.typicalRun = meanOf(byWork) ?? 0;
  }

  /** A guess that is always given, to order jobs by. The limit counts for as much as one finished job. */
  expect(user: string | undefined, limit: number | undefined): number {
    const prior = limit ?? meanOf(this.known.byCount) ?? FIRST_GUESS_SECONDS;
    const alike = this.known.byUser.get(user)?.byLimit.get(limit);
    if (!alike) return prior;
    return Math.min(limit ?? Infinity, Math.exp((alike.logSum + Math.log(prior)) / (alike.weight + 1)));
  }

  /** The median of the user's recent runs that lasted longer than `elapsed`, if there are any. */
  typical(user: string | undefined, elapsed: number): number | undefined {
    const longer = (this.known.byUser.get(user)?.runs ?? []).filter((runTime) => runTime > elapsed);
    return longer.sort((a, b) => a - b)[Math.floor(longer.length / 2)];
  }

  /**
   * The default, in whole seconds. A long backlog stretches it, or a burst would soon be all overdue and go in
   * order of submission. It stretches only so far, or later jobs could put it off for ever.
   */
  reserveAfter(backlogSeconds: number): number {
    const most = RUNS_BEFORE_RESERVING.afterBurst * this.typicalRun;
    const stretched = this.canTell ? Math.min(backlogSeconds / 2, most) : FIRST_RESERVE_AFTER_SECONDS;
    return Math.ceil(Math.max(this.usualReserveAfter, stretched));
  }

  /** Whether so little work, in seconds of the whole cluster, should not have to wait to reserve. */
  isQuick(work: number): boolean {
    return this.canTell && work <= QUICK_PART_OF_A_RUN * this.typicalRun;
  }

  copy(): RunTimes {
    const copy = new RunTimes();
    copy.restore(this.known);
    return copy;
  }

  snapshot(): RunTimesSnapshot {
    return structuredClone(this.known);
  }

  restore(snapshot: RunTimesSnapshot): void {
    this.known = structuredClone(snapshot);
    this.typicalRun = meanOf(snapshot.byWork) ?? 0;
  }

  private get usualReserveAfter(): number {
    const { byWork, workWithoutLimit, waitTimesWork } = this.known;
    if (byWork.weight === 0) return 0;
    const { quiet, busy } = RUNS_BEFORE_RESERVING;
    const byWaits = (WAITS_BEFORE_RESERVING * waitTimesWork) / byWork.weight;
    const seconds = Math.min(Math.max(byWaits, quiet * this.typicalRun), busy * this.typicalRun);
    // Few jobs without a limit can be shown not to delay a reservation, so it idles more: wait up to twice as long.
    return seconds * (1 + workWithoutLimit / byWork.weight);
  }

  private get canTell(): boolean {
    return this.known.finished >= JOBS_TO_TELL;
  }
}

function newMean(): FadingMean {
  return { logSum: 0, weight: 0 };
}

function newUserHistory(): UserHistory {
  return { runs: [], byLimit: new Map() };
}

function addTo(mean: FadingMean, value: number, weight: number, kept: number): void {
  mean.logSum = kept * mean.logSum + weight * Math.log(value);
  mean.weight = kept * mean.weight + weight;
}

function meanOf({ logSum, weight }: FadingMean): number | undefined {
  return weight > 0 ? Math.exp(logSum / weight) : undefined;
}

/** When the map is full, the entry that was made first gives way. */
function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, most: number, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    if (map.size >= most) map.delete(map.keys().next().value as Key);
    value = create();
    map.set(key, value);
  }
  return value;
}
