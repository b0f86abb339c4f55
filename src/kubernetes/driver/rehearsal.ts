import type { Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { defaultLimit } from "../../backend/queue-access.js";
import type { JobSpec } from "../../engine/index.js";
import type { Cluster } from "../cluster/cluster.js";
import { readPod } from "../objects/pod.js";
import { checkMayUse, choosePriorityClass, podCounts, podSpec } from "../objects/submission.js";

/** No object can have this name. */
const NAME = "(dry run)";

/** The job that `submit --image` would bring about, for a forecast. */
export function rehearseSubmission(cluster: Cluster, submission: Submission, now: number): JobSpec {
  const { queue, priority, replicas, after } = submission;
  const namespace = submission.pod?.namespace ?? "default";
  const { policies } = cluster;
  const priorityClass =
    priority === undefined
      ? policies.defaultClass()
      : choosePriorityClass([...policies.classes.values()], priority);
  const limit = submission.limit ?? defaultLimit(policies.rulesOf(queue));
  checkMayUse(policies.rulesOf(queue), { namespace, queue, limit, priority: priorityClass?.value ?? 0 });
  const spec = podSpec(NAME, { ...submission, ...submission.pod, image: NAME });
  const pod = readPod({ metadata: { name: NAME, namespace }, spec }, () => undefined);
  const awaited = [...after, ...(submission.afterAny ?? [])]
    .map((id) => (id.includes("/") ? id : `${namespace}/${id}`))
    .filter((id) => isAwaited(cluster, namespace, id));
  const task = cluster.rehearse(pod, queue);
  return {
    id: NAME,
    queue,
    priority: priorityClass?.value ?? 0,
    mayPreempt: priorityClass?.mayPreempt,
    submittedAt: now,
    limit,
    user: namespace,
    minTasks: replicas,
    ...(awaited.length > 0 && {
      prerequisites: { after: awaited },
      ineligible: { code: "Dependency", message: `It waits for job ${awaited.join(", ")}.` },
    }),
    ...(submission.hold && {
      prerequisites: undefined,
      ineligible: { code: "Held", message: "It would be held." },
    }),
    tasks: Array.from({ length: podCounts(submission).parallelism }, (_, index) => ({
      ...task,
      name: String(index),
    })),
  };
}

function isAwaited({ jobs }: Cluster, namespace: string, id: string): boolean {
  const job = jobs.byId.get(id);
  if (job?.naming.namespace === namespace) return job.state !== "succeeded";
  throw new HeadwayError("invalid", `Namespace ${namespace} has no job ${id} to wait for.`);
}
