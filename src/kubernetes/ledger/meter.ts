/** Turns what happens to pods into spans, for the totals, and into runs, for the history. */

import { isDeepStrictEqual } from "node:util";
import { addScaled, type RunRecord, type RunState } from "../../backend/ledger.js";
import { GPU, type Resources } from "../../engine/index.js";
import type { Group, Member } from "../cluster/group.js";
import { POD_SLOTS } from "../objects/requests.js";
import type { Span } from "./totals.js";

/** Kubernetes gives whole seconds, on a node's clock. For an end that was seen this soon, our own clock is better. */
const FRESH_SECONDS = 2;
/** A pod that came and went within one of those seconds has still run. */
const SHORTEST_SECONDS = 0.001;

/** `key` is the same on every replica, and after a restart. */
export type KeyedRun = RunRecord & { readonly key: string };

/** From when a job gets its first pod bound, until it holds no room and no longer counts as running. */
interface OpenRun {
  key: string;
  readonly startedAt: number;
  /** The last end of a pod so far. */
  endedAt: number;
  failure: Member["pod"]["outcome"];
  /** A pod went without an outcome. */
  isCutShort: boolean;
  readonly holding: Map<Member, Span>;
  /** The requests of the most pods that it had at once. */
  peak: readonly Resources[];
}

interface Account {
  readonly firstStart: number;
  run: OpenRun | undefined;
  lastEnd: number | undefined;
}

export class Meter {
  /** Those that go on, and those that the totals may not have in full. */
  readonly spans = new Set<Span>();
  private readonly accounts = new WeakMap<Group, Account>();
  /** True for the pods that were seen before they ended. */
  private readonly metered = new WeakMap<Member, boolean>();

  constructor(private readonly listener: { spanEnded(): void; runEnded(run: KeyedRun): void }) {}

  /** Call after every change to a group. */
  note(group: Group, now: number): void {
    const bound = [...group.members.values()].filter((it) => it.isBound && !this.metered.has(it));
    // One that we placed counts from now: the totals may have been closed since its node was chosen.
    const arrivals = bound
      .map((member) => ({ member, from: member.chosenNode === undefined ? (member.placedAt ?? now) : now }))
      .sort((a, b) => a.from - b.from);
    let account = this.accounts.get(group);
    for (const [place, { member, from }] of arrivals.entries()) {
      account ??= { firstStart: from, run: undefined, lastEnd: undefined };
      // After a restart, the pods of several tries are seen at once.
      if (from !== arrivals[place - 1]?.from) this.release(account, now, from);
      const failure = account.run?.holding.size === 0 ? account.run.failure : undefined;
      if (failure) this.close(group, account, failure);
      const run = this.hold(group, account, member, from);
      if (from !== arrivals[place + 1]?.from && run.holding.size > run.peak.length) {
        run.peak = [...run.holding.values()].map(({ request }) => request);
      }
    }
    if (account === undefined) return;
    this.accounts.set(group, account);
    this.release(account, now, Infinity);
    if (account.run?.holding.size === 0 && group.state !== "running")
      this.close(group, account, endOf(group, account.run));
  }

  forgetThrough(time: number): void {
    for (const span of this.spans)
      if (span.until !== undefined && span.until <= time) this.spans.delete(span);
  }

  private hold(group: Group, account: Account, member: Member, from: number): OpenRun {
    const { [POD_SLOTS]: _, ...request } = member.pod.needs.request;
    const { uid } = member.pod;
    const span = {
      user: group.naming.namespace,
      queue: group.summary.queue,
      request,
      from,
      until: undefined,
      job: account,
    };
    account.run ??= {
      key: uid,
      startedAt: from,
      endedAt: from,
      failure: undefined,
      isCutShort: false,
      holding: new Map(),
      peak: [],
    };
    if (uid < account.run.key) account.run.key = uid;
    account.run.holding.set(member, span);
    this.metered.set(member, !member.pod.outcome || member.chosenNode !== undefined);
    this.spans.add(span);
    return account.run;
  }

  /** Ends the spans of the pods that had ended by `time`. */
  private release({ run }: Account, now: number, time: number): void {
    for (const [member, span] of run?.holding ?? []) {
      const { outcome } = member.pod;
      if (!run || (!outcome && !member.gone && member.isBound)) continue;
      const at = endTime(outcome, span.from, now, this.metered.get(member) === true);
      if (at > time) continue;
      span.until = Math.max(at, span.from + SHORTEST_SECONDS);
      run.endedAt = Math.max(run.endedAt, span.until);
      if (outcome && outcome.state !== "succeeded") run.failure ??= outcome;
      run.isCutShort ||= !outcome;
      run.holding.delete(member);
      this.listener.spanEnded();
    }
  }

  private close(group: Group, account: Account, end: End): void {
    const { run } = account;
    if (run === undefined) return;
    this.listener.runEnded({
      key: run.key,
      id: group.id,
      name: group.naming.name,
      user: group.naming.namespace,
      queue: group.summary.queue,
      priority: group.summary.priority,
      limit: group.summary.limit,
      state: end.state,
      exitCode: end.exitCode,
      note: end.note,
      preemptedBy: end.state === "preempted" ? group.preemptedBy : undefined,
      submittedAt: group.submittedAt,
      queuedAt: Math.min(account.lastEnd ?? group.submittedAt, run.startedAt),
      startedAt: run.startedAt,
      finishedAt: run.endedAt,
      ...sizeOf(run.peak),
    });
    account.lastEnd = run.endedAt;
    account.run = undefined;
    // Whatever runs under its name after its end is another job.
    if (end === group.outcome) this.accounts.delete(group);
  }
}

/** A pod that was found ended, and does not say when, may have lain there for weeks. */
function endTime(
  outcome: Member["pod"]["outcome"],
  start: number,
  now: number,
  wasSeenRunning: boolean,
): number {
  if (!wasSeenRunning) return outcome?.at ?? start;
  return outcome?.at !== undefined && now - outcome.at > FRESH_SECONDS ? outcome.at : now;
}

interface End {
  readonly state: RunState;
  readonly exitCode?: number | undefined;
  readonly note?: string | undefined;
}

function endOf(group: Group, run: OpenRun): End {
  const eviction = group.history.findLast(
    ({ kind, at }) => (kind === "preempted" || kind === "evicted") && at >= run.startedAt,
  );
  if (eviction && group.outcome?.state !== "succeeded" && run.failure?.state !== "timeout")
    return { state: eviction.kind === "preempted" ? "preempted" : "requeued", note: eviction.message };
  const ofPods: End = run.isCutShort
    ? { state: "lost", note: "Its pods were deleted before they ended." }
    : { state: "succeeded", exitCode: 0 };
  return group.outcome ?? run.failure ?? ofPods;
}

/** A launcher beside two workers of 8 GPUs is 16 GPUs in two parts. */
function sizeOf(requests: readonly Resources[]): Pick<RunRecord, "resources" | "replicas" | "parts"> {
  const [first = {}] = requests;
  if (requests.every((it) => isDeepStrictEqual(it, first)))
    return { resources: first, replicas: requests.length };
  return {
    resources: requests.reduce((sum, request) => addScaled(sum, request, 1), {}),
    replicas: 1,
    parts: requests.filter((request) => request[GPU]).length || requests.length,
  };
}
