/**
 * What waiting pods and PodGroups say about themselves. Exact reasons change with every start, and a long line
 * must not become a stream of writes. So the further back a job is, the less it says and the less often.
 */

import type { ReasonCode, Standing } from "../../engine/index.js";
import type { Cluster } from "../cluster/cluster.js";
import type { Group } from "../cluster/group.js";
import { refineReason } from "../cluster/reasons.js";

/** The one reason for which the cluster autoscaler and Karpenter add nodes. */
export const UNSCHEDULABLE = "Unschedulable";

const FRONT_OF_LINE = 100;
const MIN_HOLD_SECONDS = 5;
const MAX_HOLD_SECONDS = 600;
/** The codes that follow what other jobs do. */
const CHANGEABLE: readonly ReasonCode[] = ["Resources", "Capability", "Overused", "Blocked", "Reserved"];

export interface Explanation {
  readonly reason: string;
  readonly message: string;
}

interface Shown extends Explanation {
  readonly at: number;
}

export class Explanations {
  /** When an explanation that was held back may be given. */
  dueAt = Infinity;
  private shown = new WeakMap<Group, Shown>();
  private queuesChangedAt = -Infinity;

  constructor(private readonly cluster: Cluster) {}

  /** People expect to see their change at once. */
  noteQueueChange(now: number): void {
    this.queuesChangedAt = now;
  }

  of(group: Group, standing: Standing | undefined, now: number): Explanation | undefined {
    if (!standing) {
      this.shown.delete(group);
      return undefined;
    }
    const latest = this.explain(group, standing);
    const shown = this.shown.get(group);
    if (shown?.reason === latest.reason && shown.message === latest.message) return shown;
    if (shown && shown.at > this.queuesChangedAt && CHANGEABLE.includes(standing.reason.code)) {
      const heldUntil =
        shown.at + holdSeconds(standing.position, group.members.size, shown.reason !== latest.reason);
      if (now < heldUntil && !wasOutOfLine(shown)) {
        this.dueAt = Math.min(this.dueAt, heldUntil);
        return shown;
      }
    }
    this.shown.set(group, { ...latest, at: now });
    return latest;
  }

  private explain(group: Group, standing: Standing): Explanation {
    const reason = refineReason(this.cluster, group, standing.reason);
    const needsNodes = standing.lacksNodes === true;
    const { queue } = group.summary;
    if (standing.position > FRONT_OF_LINE && CHANGEABLE.includes(reason.code)) {
      const waitsFor = needsNodes ? "room on the nodes" : "its turn";
      const message = `It waits for ${waitsFor} in queue ${queue}, behind ${FRONT_OF_LINE} or more jobs. For details: headway why ${group.id}`;
      return { reason: needsNodes ? UNSCHEDULABLE : "Queued", message };
    }
    const until = reason.until && Number.isFinite(reason.until) ? ` Until ${isoSeconds(reason.until)}.` : "";
    const message = `${reason.code} in queue ${queue}: ${this.cluster.conceal(reason.message, new Set([group.naming.namespace]))}${until}`;
    return { reason: needsNodes ? UNSCHEDULABLE : reason.code, message };
  }
}

export function pastCapability(queue: string): Explanation {
  return {
    reason: "Capability",
    message: `Capability: More nodes would not help, as it would pass the capability of queue ${queue}.`,
  };
}

function wasOutOfLine({ reason }: Explanation): boolean {
  return ![UNSCHEDULABLE, "Queued", ...CHANGEABLE].includes(reason);
}

function holdSeconds(position: number, pods: number, isNewReason: boolean): number {
  const wanted = position > FRONT_OF_LINE ? Infinity : Math.max(MIN_HOLD_SECONDS, position, pods);
  const seconds = Math.min(wanted, MAX_HOLD_SECONDS);
  return isNewReason ? seconds / 10 : seconds;
}

export function isoSeconds(time: number): string {
  return new Date(time * 1000).toISOString().replace(/\.\d+Z$/, "Z");
}
