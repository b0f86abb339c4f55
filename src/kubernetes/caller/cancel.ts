import { HeadwayError } from "../../backend/errors.js";
import { type ApiClient, hasStatus } from "../api/client.js";
import { type ApiResource, isOperatorKind, type Kind, pathOf } from "../objects/kinds.js";
import { workloadKindOf } from "../objects/workload.js";
import type { FoundJob } from "./find-job.js";

interface Deletion {
  readonly resource: Kind | ApiResource;
  readonly name: string;
  readonly uid: string;
}

/** Deletes the job's owners, or else its pods and their PodGroup. */
export async function cancelJob(client: ApiClient, job: FoundJob): Promise<void> {
  if (job.hasEnded) throw new HeadwayError("conflict", `Job ${job.id} has ended already.`);
  const { namespace } = job.naming;
  for (const { resource, name, uid } of deletionsOf(job)) {
    const body = { propagationPolicy: "Background", preconditions: { uid } };
    await client.request("DELETE", pathOf(resource, { namespace, name }), { body }).catch((error) => {
      if (!hasStatus(error, 404, 409)) throw error;
    });
  }
}

/** An owner that serves is more than a job, and is left alone. */
function deletionsOf({ id, pods, podGroup, workloads }: FoundJob): Deletion[] {
  const references = [...(podGroup ? [podGroup] : []), ...pods].flatMap(({ owner }) => owner ?? []);
  const operatorJob = references.flatMap((owner) => {
    const resource = workloadKindOf(owner);
    return resource && isOperatorKind(resource) ? { ...owner, resource } : [];
  });
  if (operatorJob.length > 0) return unique(operatorJob);

  const owners = references.map(({ kind, name, uid }): Deletion => {
    if (kind === "Job" || kind === "Pod") return { resource: kind, name, uid };
    const message = `Job ${id} belongs to the ${kind} ${name}, which would make its pods again. Delete or scale that with kubectl.`;
    throw new HeadwayError("unsupported", message);
  });
  return unique([
    ...workloads.map(({ kind, name, uid }) => ({ resource: kind, name, uid })),
    ...owners,
    ...pods.filter(({ owner }) => !owner).map(({ name, uid }) => ({ resource: "Pod" as const, name, uid })),
    ...(podGroup && !podGroup.owner ? [{ ...podGroup, resource: "PodGroup" as const }] : []),
  ]);
}

function unique(deletions: readonly Deletion[]): Deletion[] {
  return [...new Map(deletions.map((deletion) => [deletion.uid, deletion])).values()];
}
