/** A Job that has not started is suspended. That would stop running pods, so all else gets an annotation. */

import { HeadwayError } from "../../backend/errors.js";
import type { ApiClient } from "../api/client.js";
import { HOLD } from "../objects/annotations.js";
import { type Kind, pathOf } from "../objects/kinds.js";
import type { Identity } from "../objects/schema.js";
import type { FoundJob } from "./find-job.js";
import { isStarted } from "./several-jobs.js";

type Part = readonly [Kind, Identity & { readonly held: boolean }];

export async function holdJob(client: ApiClient, job: FoundJob): Promise<void> {
  const { id, pods, workloads } = job;
  if (job.hasEnded) throw new HeadwayError("conflict", `Job ${id} has ended already.`);
  const toCome = workloads.reduce(
    (sum, { batch }) => sum + (batch?.completions ?? 0) - (batch?.succeeded ?? 0),
    0,
  );
  const unfinished = pods.filter(({ outcome }) => !outcome);
  if (isStarted(job) && unfinished.every(({ node }) => node) && toCome <= unfinished.length) {
    throw new HeadwayError("conflict", `Job ${id} is running. Only a waiting job can be held.`);
  }
  const parts = partsOf(job);
  for (const [kind, object] of parts.filter(([kind]) => kind === parts[0]?.[0])) {
    const patch = kind === "Job" && !isStarted(job) ? { spec: { suspend: true } } : annotating("true");
    await client.merge(pathOf(kind, object), patch);
  }
}

export async function releaseJob(client: ApiClient, job: FoundJob): Promise<void> {
  if (job.hasEnded) throw new HeadwayError("conflict", `Job ${job.id} has ended already.`);
  for (const [kind, object] of partsOf(job)) {
    if (object.held) await client.merge(pathOf(kind, object), annotating(null));
  }
  for (const workload of job.workloads.filter(({ batch }) => batch?.suspended)) {
    await client.merge(pathOf(workload.kind, workload), { spec: { suspend: false } });
  }
}

/** The longest-lived first. */
function partsOf({ workloads, podGroup, pods }: FoundJob): Part[] {
  return [
    ...workloads.map((workload): Part => [workload.kind, workload]),
    ...(podGroup ? [["PodGroup", podGroup] as const] : []),
    ...pods.map((pod): Part => ["Pod", pod]),
  ];
}

function annotating(value: string | null): object {
  return { metadata: { annotations: { [HOLD]: value } } };
}
