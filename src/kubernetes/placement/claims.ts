/** What volume claims and device claims have in common: who uses them, and what they add to a pod's task. */

import { isDeepStrictEqual } from "node:util";
import type { Allocation, DeviceClaim, Reason, Resources } from "../../engine/index.js";
import type { ClaimUse } from "../objects/needs.js";
import type { Pod } from "../objects/pod.js";
import type { NodeSelector } from "../objects/selectors.js";
import type { Tracker } from "./tracker.js";

/** A pod that has not ended. */
export interface ClaimUser {
  readonly pod: Pod;
  /** Where it is, or where the engine has put it. */
  readonly node: string | undefined;
  /** Undefined for another scheduler's pod. */
  readonly job: { readonly minMember: number } | undefined;
  /** What the engine chose for it, by the claim's uid. */
  readonly choices?: ReadonlyMap<string, Allocation> | undefined;
}

export interface Obstacle extends Reason {
  /** A controller is about to remove it, so the job keeps its place meanwhile. */
  readonly isBrief?: boolean;
}

export interface Demand {
  readonly selectors?: readonly NodeSelector[];
  readonly request?: Resources;
  /** `allocation` is what a placed pod holds. */
  readonly claim?: { readonly uid: string; readonly spec: DeviceClaim; readonly allocation?: Allocation };
  readonly obstacle?: Obstacle;
}

export function unsupported(subject: string, feature: string): Reason {
  return { code: "Unsupported", message: `${subject} uses ${feature}, which Headway does not support.` };
}

export function waitsFor({ name }: Pod, what: string, isBrief = false): Demand {
  return { obstacle: { code: "Dependency", message: `Pod ${name} needs ${what}.`, isBrief } };
}

/** What keeps a pod from using a claim of either kind. */
export function checkClaim(
  pod: Pod,
  kind: string,
  { name, isGenerated }: ClaimUse,
  claim: { readonly deleting: boolean; readonly ownerUid: string | undefined } | undefined,
): Demand | undefined {
  const subject = `the ${kind} ${name}`;
  if (!claim && isGenerated)
    return waitsFor(pod, `${subject}, which has not been made from its template`, true);
  if (!claim) return waitsFor(pod, `${subject}, which does not exist`);
  if (claim.deleting) return waitsFor(pod, `${subject}, which is being deleted`);
  const isAnothers = isGenerated && claim.ownerUid !== undefined && claim.ownerUid !== pod.uid;
  return isAnothers ? waitsFor(pod, `${subject}, which was made for another pod`) : undefined;
}

/** How a placed pod tells the engine of the claimables that it has. */
export function holding(uid: string, id: string | undefined, ids: readonly string[]): Demand["claim"] {
  const spec = { id, requests: [[{ set: "held", count: ids.length }]] };
  return { uid, spec, allocation: [{ option: 0, ids }] };
}

export class ClaimUsers {
  private readonly byClaim = new Map<string, Set<ClaimUser>>();
  private readonly seen = new Map<ClaimUser, { keys: string[]; node: string | undefined }>();

  constructor(
    private readonly tracker: Tracker,
    private readonly topic: string,
  ) {}

  /** Call whenever its claims or its node may have changed. */
  note(user: ClaimUser, uses: readonly ClaimUse[]): void {
    const before = this.seen.get(user);
    if (!before && uses.length === 0) return;
    const now = { keys: uses.flatMap(({ key }) => key ?? []), node: user.node };
    if (isDeepStrictEqual(before, now)) return;
    for (const key of before?.keys ?? []) {
      const users = this.byClaim.get(key);
      if (!now.keys.includes(key) && users?.delete(user) && users.size === 0) this.byClaim.delete(key);
      this.tracker.changed(`${this.topic} ${key}`);
    }
    for (const key of now.keys) {
      this.byClaim.set(key, (this.byClaim.get(key) ?? new Set<ClaimUser>()).add(user));
      this.tracker.changed(`${this.topic} ${key}`);
    }
    if (now.keys.length > 0) this.seen.set(user, now);
    else this.seen.delete(user);
  }

  /** In the order in which they were first seen. */
  of(key: string): ClaimUser[] {
    this.tracker.read(`${this.topic} ${key}`);
    return [...(this.byClaim.get(key) ?? [])];
  }

  /** The id by which the engine knows a shared claim. A pod's own has none, so that like pods stay alike. */
  sharedId(key: string): string | undefined {
    return this.of(key).length > 1 ? `${this.topic} ${key}` : undefined;
  }

  /** What the engine chose for a claim, when it placed the first of its pods. */
  choiceFor(key: string, uid: string): Allocation | undefined {
    return this.of(key)
      .find(({ choices }) => choices?.has(uid))
      ?.choices?.get(uid);
  }
}
