/** Running jobs that go back to their place in line: broken gangs, and jobs that outstay a limit which got them in. */

import { Engine } from "../../engine/index.js";
import { formatDuration } from "../../manifest/duration.js";
import { jobTag } from "../objects/overtaking.js";
import type { Cluster } from "./cluster.js";
import { gangTimeoutOf, placedOf, whyKept } from "./eviction-terms.js";
import type { Group, Member } from "./group.js";
import { whyDegraded } from "./pod-health.js";

/** After a refusal, and between trials of whether a reservation has fallen due. */
const AGAIN_SECONDS = 5;
/** A trial copies the engine, so it may take only this part of the time. */
const TRIAL_SHARE = 0.05;

export interface SendBack {
  readonly group: Group;
  readonly members: readonly Member[];
  readonly cause: "GangTimeout" | "TimeLimitExceeded";
  readonly message: string;
}

export class SendBacks {
  private degradedSince = new Map<Group, number>();
  private readonly restsUntil = new WeakMap<Group, number>();
  private trialsRestUntil = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly engine: Engine,
    private readonly now: () => number,
  ) {}

  /** A new leader gives every gang its full time. */
  forget(): void {
    this.degradedSince.clear();
  }

  /** Also gives when to look again, even if nothing changes. */
  findDue(): { due: SendBack[]; wakeAt: number } {
    const now = this.now();
    const running = [...this.cluster.jobs.byId.values()].filter(({ state }) => state === "running");
    let wakeAt = Infinity;
    const hasCome = (group: Group, time: number): boolean => {
      const at = Math.max(time, this.restsUntil.get(group) ?? 0);
      wakeAt = Math.min(wakeAt, at > now ? at : now + AGAIN_SECONDS);
      return at <= now;
    };
    const due = [...this.brokenGangs(running, hasCome), ...this.overstayers(running, hasCome)];
    for (const { group } of due) this.restsUntil.set(group, now + AGAIN_SECONDS);
    return { due, wakeAt };
  }

  private *brokenGangs(
    running: readonly Group[],
    hasCome: (group: Group, time: number) => boolean,
  ): Generator<SendBack> {
    const before = this.degradedSince;
    this.degradedSince = new Map();
    for (const group of running) {
      const lack = whyDegraded(group, this.cluster);
      if (!lack) continue;
      const since = before.get(group) ?? this.now();
      this.degradedSince.set(group, since);
      const timeout = gangTimeoutOf(group, this.cluster.policies);
      if (typeof timeout !== "number" || !hasCome(group, since + timeout)) continue;
      const message = `Sent back in line after ${formatDuration(timeout)} below its minimum. ${lack}`;
      yield { group, members: placedOf(group), cause: "GangTimeout", message };
    }
  }

  private *overstayers(
    running: readonly Group[],
    hasCome: (group: Group, time: number) => boolean,
  ): Generator<SendBack> {
    const byTag = new Map<string, Map<Group, Member[]>>();
    for (const group of running) {
      const placed = placedOf(group);
      const late = placed.filter(({ overtaking }) => overtaking && hasCome(group, overtaking.promisedEnd));
      const members = placed.length - late.length < group.minMember ? placed : late;
      if (late.length === 0 || whyKept(group, members)) continue;
      for (const tag of late.flatMap(({ overtaking }) => overtaking?.jobs ?? [])) {
        byTag.set(tag, (byTag.get(tag) ?? new Map()).set(group, members));
      }
    }
    const startedAt = this.now();
    if (byTag.size === 0 || startedAt < this.trialsRestUntil) return;
    for (const passed of this.cluster.jobs.byId.values()) {
      const late = passed.state === "pending" ? byTag.get(jobTag(passed.id)) : undefined;
      if (!late || !this.wouldStartWithout(passed, late)) continue;
      const message = `Evicted, because it outstayed the time limit by which it passed job ${passed.id}. It waits as a job without a limit.`;
      for (const [group, members] of late) yield { group, members, cause: "TimeLimitExceeded", message };
    }
    this.trialsRestUntil = startedAt + (this.now() - startedAt) / TRIAL_SHARE;
  }

  /** A reservation has fallen due when nothing but those that overtook it keeps its job from starting. */
  private wouldStartWithout(passed: Group, late: ReadonlyMap<Group, readonly Member[]>): boolean {
    const trial = Engine.restore(this.engine.snapshot());
    for (const [group, members] of late) {
      const uids = new Set(members.map(({ pod }) => pod.uid));
      const tasks = group.spec?.tasks.filter(({ name }) => !uids.has(name)) ?? [];
      if (group.spec && tasks.length > 0) trial.setJob({ ...group.spec, tasks });
      else trial.removeJob(group.id);
    }
    return trial.pass(this.now()).starts.some(({ job }) => job === passed.id);
  }
}
