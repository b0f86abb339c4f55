/** Use up to a moment, in buckets that are few enough for one ConfigMap. */

import { gunzipSync, gzipSync } from "node:zlib";
import { addScaled, overlap, type Period, type Tally } from "../../backend/ledger.js";
import type { Resources } from "../../engine/index.js";

const HOUR = 3600;
const DAY = 24 * HOUR;
/** Buckets are this wide while they are younger than that. */
const WIDTHS = [
  { width: HOUR, age: 3 * DAY },
  { width: DAY, age: 100 * DAY },
  { width: 30 * DAY, age: 3000 * DAY },
];
/** About 600 kB as text. */
const MAX_BUCKETS = 20_000;

/** The time for which one pod held its room. */
export interface Span {
  readonly user: string;
  readonly queue: string;
  readonly request: Resources;
  readonly from: number;
  /** Unset while it holds it. */
  until: number | undefined;
  /** Shared by the pods of one job. */
  readonly job: { readonly firstStart: number };
}

/** What one user used in one queue, between its first and last moment of use. */
export interface Bucket {
  readonly user: string;
  readonly queue: string;
  readonly from: number;
  readonly until: number;
  /** The jobs that first started in it, and those that came into it from before. */
  readonly started: number;
  readonly carried: number;
  readonly seconds: Resources;
}

export interface Totals {
  /** When counting began. */
  readonly since: number;
  /** All use before this is in `buckets`, and none after. So any replica can go on from any copy, and count nothing twice. */
  readonly through: number;
  readonly buckets: readonly Bucket[];
}

export function encodeTotals(totals: Totals): string {
  return gzipSync(JSON.stringify(totals), { level: 1 }).toString("base64");
}

export function decodeTotals(text: string): Totals | undefined {
  return text === "" ? undefined : JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString());
}

/** Adds what `spans` used between `totals.through` and `now`. */
export function advance(totals: Totals, spans: Iterable<Span>, now: number): Totals {
  if (now <= totals.through) return totals;
  const all = [...totals.buckets, ...toBuckets(spans, { since: totals.through, until: now })];
  let buckets = merge(all, now, 1);
  for (let haste = 2; buckets.length > MAX_BUCKETS && haste < 1e6; haste *= 2)
    buckets = merge(buckets, now, haste);
  return { since: totals.since, through: now, buckets };
}

/** A bucket that lies partly within the period counts in proportion. */
export function addUse(tally: Tally, buckets: readonly Bucket[], period: Period): void {
  const seen = new Set<string>();
  const within = buckets.filter(({ from, until }) => from < period.until && until > period.since);
  for (const bucket of within.sort((a, b) => a.from - b.from)) {
    const { from, until, user, queue } = bucket;
    const jobs = bucket.started + (seen.has(`${queue} ${user}`) ? 0 : bucket.carried);
    seen.add(`${queue} ${user}`);
    tally.add(bucket, jobs, bucket.seconds, until > from ? overlap(from, until, period) / (until - from) : 1);
  }
}

/** Takes out of `buckets` what these spans, which go on, have added to them. */
export function without(running: readonly Span[], buckets: readonly Bucket[]): Bucket[] {
  const byOwner = new Map<string, Span[]>(running.map(({ queue, user }) => [`${queue} ${user}`, []]));
  for (const span of running) byOwner.get(`${span.queue} ${span.user}`)?.push(span);
  return buckets.map((bucket) => {
    const period = { since: bucket.from, until: bucket.until };
    const left = (byOwner.get(`${bucket.queue} ${bucket.user}`) ?? []).reduce(
      (seconds, { request, from }) => addScaled(seconds, request, -overlap(from, Infinity, period)),
      bucket.seconds,
    );
    return {
      ...bucket,
      seconds: Object.fromEntries(Object.entries(left).filter(([, amount]) => amount > 0)),
    };
  });
}

/** One for each user and queue in each stretch of time. */
export function toBuckets(spans: Iterable<Span>, period: Period): Bucket[] {
  const sums = new Map<string, { bucket: Bucket; jobs: Set<Span["job"]> }>();
  for (const { user, queue, request, job, ...span } of spans) {
    const end = Math.min(span.until ?? Infinity, period.until);
    for (let from = Math.max(span.from, period.since); from < end; ) {
      const [first, last] = stretchAround(from, period.until, 1);
      const until = Math.min(end, last);
      const key = `${queue} ${user} ${first} ${last}`;
      const { bucket, jobs = new Set<Span["job"]>() } = sums.get(key) ?? {};
      const isNew = !jobs.has(job);
      const startsHere = job.firstStart >= Math.max(first, period.since);
      sums.set(key, {
        jobs: jobs.add(job),
        bucket: {
          user,
          queue,
          from: Math.min(from, bucket?.from ?? from),
          until: Math.max(until, bucket?.until ?? until),
          started: (bucket?.started ?? 0) + Number(isNew && startsHere),
          carried: (bucket?.carried ?? 0) + Number(isNew && !startsHere),
          seconds: addScaled(bucket?.seconds ?? {}, request, until - from),
        },
      });
      from = until;
    }
  }
  return [...sums.values()].map(({ bucket }) => bucket);
}

/** The hour, day or month of `time`, by its age. With `haste`, time is taken to pass that much faster. */
function stretchAround(time: number, now: number, haste: number): [number, number] {
  const width = WIDTHS.find(({ age }) => (now - time) * haste < age)?.width ?? 3600 * DAY;
  const first = Math.floor(time / width) * width;
  return [first, first + width];
}

function merge(buckets: readonly Bucket[], now: number, haste: number): Bucket[] {
  const merged = new Map<string, Bucket>();
  for (const bucket of [...buckets].sort((a, b) => a.from - b.from)) {
    const key = `${bucket.queue} ${bucket.user} ${stretchAround(bucket.from, now, haste)}`;
    const earlier = merged.get(key);
    merged.set(
      key,
      earlier
        ? {
            ...earlier,
            until: Math.max(earlier.until, bucket.until),
            started: earlier.started + bucket.started,
            seconds: addScaled(earlier.seconds, bucket.seconds, 1),
          }
        : bucket,
    );
  }
  return [...merged.values()];
}
