import type { Resources } from "../model.js";
import { CPU, GPU } from "../resources/units.js";
import { Pace, type PaceSnapshot } from "./pace.js";

/** What makes jobs alike. People give jobs of one kind the same limit. */
export interface Kind {
  readonly user?: string;
  readonly limit?: number;
  /** Of each task. */
  readonly request: Resources;
  readonly tasks: number;
}

export interface FinishedRun extends Kind {
  readonly queue?: string;
  readonly runTime: number;
  /** From submission to start. */
  readonly waited?: number;
  readonly endedAt?: number;
}

export interface Run {
  readonly seconds: number;
  readonly logSeconds: number;
  readonly limit: number | undefined;
  readonly size: number;
}

export interface Wait {
  readonly startedAt: number;
  readonly seconds: number;
}

/** Each list has the oldest first. */
type Lists<Key, Item> = Map<Key, Item[]>;

interface UserRuns {
  readonly all: Run[];
  readonly byLimit: Lists<number | undefined, Run>;
}

export interface RunTimesSnapshot {
  readonly byUser: Map<string | undefined, UserRuns>;
  /** Everybody's, by `classOf`. */
  readonly byClass: Lists<number, Run>;
  readonly waitsByQueue: Lists<string | undefined, Wait>;
  readonly pace: PaceSnapshot;
}

const KEPT = { ofUser: 10, ofUserAndLimit: 30, ofClass: 50, waits: 20 };
const MOST_KEYS = 10_000;
const MOST_LIMITS_PER_USER = 100;
/** In a mean of like jobs, each counts this much as the one after it. */
const FADING = 0.9;
const SHORTEST_RUN_SECONDS = 0.001;
/** A job that starts sooner found room at once. */
export const SHORTEST_WAIT_SECONDS = 1;

/** What finished jobs tell about those that have not finished. */
export class RunTimes {
  private known: Omit<RunTimesSnapshot, "pace"> = {
    byUser: new Map(),
    byClass: new Map(),
    waitsByQueue: new Map(),
  };
  readonly pace = new Pace();

  /** `share` is the largest part of any resource that the job held. */
  learn(finished: FinishedRun, share: number): void {
    const { byUser, byClass, waitsByQueue } = this.known;
    const { user, limit, queue, waited = 0, endedAt } = finished;
    const seconds = Math.max(finished.runTime, SHORTEST_RUN_SECONDS);
    const run = { seconds, logSeconds: Math.log(seconds), limit, size: sizeOf(finished) };
    const own = entryOf(byUser, user, MOST_KEYS, newUserRuns);
    keep(own.all, run, KEPT.ofUser);
    keep(entryOf(own.byLimit, limit, MOST_LIMITS_PER_USER, newList), run, KEPT.ofUserAndLimit);
    keep(entryOf(byClass, classOf(run), MOST_KEYS, newList), run, KEPT.ofClass);
    if (endedAt !== undefined && waited >= SHORTEST_WAIT_SECONDS) {
      const wait = { startedAt: endedAt - seconds, seconds: waited };
      keep(entryOf(waitsByQueue, queue, MOST_KEYS, newList), wait, KEPT.waits);
    }
    this.pace.learn(run, share, Math.max(0, waited), endedAt);
  }

  /** A guess that is always given, to order jobs by. The limit counts for as much as one finished job. */
  expect(user: string | undefined, limit: number | undefined): number {
    const prior = limit ?? this.pace.meanRun;
    const alike = this.known.byUser.get(user)?.byLimit.get(limit);
    if (!alike) return prior;
    let logSum = 0;
    let weight = 0;
    for (const { logSeconds } of alike) {
      logSum = FADING * logSum + logSeconds;
      weight = FADING * weight + 1;
    }
    return Math.min(limit ?? Infinity, Math.exp((logSum + Math.log(prior)) / (weight + 1)));
  }

  /** The median of the user's recent runs that lasted longer than `elapsed`, if there are any. */
  typical(user: string | undefined, elapsed: number): number | undefined {
    const longer = (this.known.byUser.get(user)?.all ?? []).filter(({ seconds }) => seconds > elapsed);
    return longer.sort((a, b) => a.seconds - b.seconds)[Math.floor(longer.length / 2)]?.seconds;
  }

  /** Finished jobs like this one: its user's with its limit, and anybody's of about its limit and size. */
  runsLike(kind: Kind): { readonly own: readonly Run[]; readonly others: readonly Run[] } {
    const { byUser, byClass } = this.known;
    return {
      own: byUser.get(kind.user)?.byLimit.get(kind.limit) ?? [],
      others: byClass.get(classOf({ limit: kind.limit, size: sizeOf(kind) })) ?? [],
    };
  }

  /** Of the queue's last finished jobs that had to wait. */
  waitsIn(queue: string): readonly Wait[] {
    return this.known.waitsByQueue.get(queue) ?? [];
  }

  copy(): RunTimes {
    const copy = new RunTimes();
    copy.restore({ ...this.known, pace: this.pace.snapshot() });
    return copy;
  }

  snapshot(): RunTimesSnapshot {
    return { ...copyOf(this.known), pace: this.pace.snapshot() };
  }

  restore(snapshot: RunTimesSnapshot): void {
    this.known = copyOf(snapshot);
    this.pace.restore(snapshot.pace);
  }
}

export function sizeOf({ request, tasks }: Kind): number {
  return Math.max(1, tasks) * ((request[CPU] ?? 0) + (request[GPU] ?? 0) || 1);
}

/** The same for limits and sizes within the same powers of two. */
function classOf({ limit, size }: Pick<Run, "limit" | "size">): number {
  const limitClass = limit === undefined ? 0 : 1 + 32 - Math.clz32(limit);
  return 64 * limitClass + 32 - Math.clz32(size);
}

/** The runs themselves never change, so copies share them. */
function copyOf({
  byUser,
  byClass,
  waitsByQueue,
}: Omit<RunTimesSnapshot, "pace">): Omit<RunTimesSnapshot, "pace"> {
  const copyLists = <Key, Item>(lists: Lists<Key, Item>): Lists<Key, Item> =>
    new Map(Array.from(lists, ([key, list]) => [key, list.slice()]));
  return {
    byUser: new Map(
      Array.from(byUser, ([user, own]) => [user, { all: own.all.slice(), byLimit: copyLists(own.byLimit) }]),
    ),
    byClass: copyLists(byClass),
    waitsByQueue: copyLists(waitsByQueue),
  };
}

function newList<Item>(): Item[] {
  return [];
}

function newUserRuns(): UserRuns {
  return { all: [], byLimit: new Map() };
}

function keep<Item>(list: Item[], item: Item, most: number): void {
  if (list.push(item) > most) list.shift();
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
