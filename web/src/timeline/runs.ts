/** What the timeline says of each run that the server lists, and where each one has gone. */

import type { TimelineJob } from "../../../src/server/api";
import { describeRequest } from "../resources";
import type { Tone } from "../ui/Badge";
import type { NodeRow } from "./rows";

/** A job has several entries if it runs again, or if its elastic tasks start later. */
export function keyOf({ id, state, start, placement }: TimelineJob): string {
  return `${id} ${state} ${start} ${placement[0]?.node}`;
}

export function phaseOf(job: TimelineJob): { text: string; verb: string; tone: Tone } {
  if (job.stopping) return { text: "Being stopped", verb: "running since", tone: "stop" };
  if (job.state === "running") return { text: "Running", verb: "running since", tone: "accent" };
  if (job.rerun) return { text: "Runs again", verb: "expected again at", tone: "plan" };
  return { text: "Forecast", verb: "expected at", tone: "neutral" };
}

export function requestOf({ resources, placement }: TimelineJob): string {
  return describeRequest({ resources, replicas: placement.length });
}

type Fate = "drawn" | "otherResource" | "later" | "otherNodes" | "noRoom";

export type SortedRuns = Readonly<Record<Fate, readonly TimelineJob[]>>;

interface View {
  readonly resource: string;
  readonly allRows: readonly NodeRow[];
  readonly page: readonly NodeRow[];
  readonly until: number;
}

function jobsOn(rows: readonly NodeRow[]): Set<TimelineJob> {
  return new Set(rows.flatMap(({ blocks }) => blocks.map(({ tenancy }) => tenancy.job)));
}

/** Every run is in exactly one list. */
export function sortRuns(jobs: readonly TimelineJob[], { resource, allRows, page, until }: View): SortedRuns {
  const [placed, onPage] = [jobsOn(allRows), jobsOn(page)];
  function fateOf(job: TimelineJob): Fate {
    if (!job.resources[resource]) return "otherResource";
    if (Date.parse(job.start) >= until) return "later";
    if (!placed.has(job)) return "noRoom";
    return onPage.has(job) ? "drawn" : "otherNodes";
  }
  const sorted: Record<Fate, TimelineJob[]> = {
    drawn: [],
    otherResource: [],
    later: [],
    otherNodes: [],
    noRoom: [],
  };
  for (const job of jobs) sorted[fateOf(job)].push(job);
  return sorted;
}
