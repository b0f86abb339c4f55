import { z } from "zod";
import { isHeld, isPreemptable, readTimeLimit, type Warn, warnOfMisspellings } from "./annotations.js";
import type { Outcome } from "./outcome.js";
import {
  condition,
  controllerOf,
  type Identity,
  identityOf,
  listOf,
  metadata,
  type Owner,
  parseObject,
  text,
  wholeNumber,
} from "./schema.js";

/** The phase is `Completed` after a failure too, so Headway adds this condition, with one of these reasons. */
export const ENDED = "Ended";
export const END_REASONS: Readonly<Record<Outcome["state"], string>> = {
  succeeded: "Succeeded",
  failed: "Failed",
  timeout: "DeadlineExceeded",
  cancelled: "Cancelled",
  lost: "OutcomeUnknown",
};

const podGroupStatus = z.object({
  phase: text,
  running: wholeNumber,
  succeeded: wholeNumber,
  failed: wholeNumber,
  conditions: listOf(condition),
});

const podGroupSpec = z.object({
  minMember: wholeNumber,
  minTaskMember: z.record(z.string(), z.coerce.number().int()).nullish(),
  queue: text,
  priorityClassName: text,
  networkTopology: z.object({ mode: text }).nullish(),
  subGroupPolicy: listOf(z.unknown()),
});

const podGroupObject = z.object({
  metadata,
  spec: z.preprocess((spec) => spec ?? {}, podGroupSpec),
  status: z.preprocess((status) => status ?? {}, podGroupStatus),
});

export interface PodGroup extends Identity {
  readonly owner: Owner | undefined;
  readonly queue: string;
  readonly minMember: number;
  readonly minByRole: Readonly<Record<string, number>> | undefined;
  readonly priorityClass: string | undefined;
  readonly limit: number | undefined;
  readonly preemptible: boolean;
  readonly held: boolean;
  /** Names a hard constraint that Headway does not implement. */
  readonly unsupported: string | undefined;
  /** Set if it says that its job is over. */
  readonly outcome: Outcome | undefined;
  readonly status: z.output<typeof podGroupStatus>;
}

export function readPodGroup(object: unknown, warn: Warn): PodGroup {
  const { metadata: meta, spec, status } = parseObject(podGroupObject, object);
  warnOfMisspellings(meta.annotations, warn);
  const minMember = Math.max(1, spec.minMember ?? 1);
  const roleTotal = Object.values(spec.minTaskMember ?? {}).reduce((sum, count) => sum + count, 0);
  if (roleTotal > minMember) warn("minTaskMember adds up to more than minMember, so it is ignored.");
  return {
    ...identityOf("PodGroup", meta),
    owner: controllerOf(meta),
    queue: spec.queue ?? "default",
    minMember,
    minByRole: roleTotal > 0 && roleTotal <= minMember ? (spec.minTaskMember ?? undefined) : undefined,
    priorityClass: spec.priorityClassName,
    limit: readTimeLimit(meta.annotations, warn),
    preemptible: isPreemptable(meta),
    held: isHeld(meta),
    unsupported: findUnsupported(spec),
    outcome: readOutcome(spec.minMember ?? 0, status),
    status,
  };
}

/** KubeRay leaves the phase of a finished job as it is, and sets `minMember` to 0. */
function readOutcome(minMember: number, status: z.output<typeof podGroupStatus>): Outcome | undefined {
  if (status.phase !== "Completed" && !(minMember === 0 && status.phase === "Running")) return undefined;
  const end = status.conditions.find(({ type }) => type === ENDED);
  const states = Object.keys(END_REASONS) as Outcome["state"][];
  const recorded = states.find((state) => END_REASONS[state] === end?.reason);
  if (recorded) return { state: recorded, at: end?.lastTransitionTime };
  if (status.failed) return { state: "failed" };
  return { state: (status.succeeded ?? 0) >= Math.max(1, minMember) ? "succeeded" : "lost" };
}

function findUnsupported(spec: z.output<typeof podGroupSpec>): string | undefined {
  if (spec.networkTopology && spec.networkTopology.mode !== "soft") return "a hard networkTopology";
  return spec.subGroupPolicy.length > 0 ? "subGroupPolicy" : undefined;
}
