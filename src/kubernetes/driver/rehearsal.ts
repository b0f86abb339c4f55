import type { Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { JobSpec } from "../../engine/index.js";
import type { Cluster } from "../cluster/cluster.js";
import { readPod } from "../objects/pod.js";
import { choosePriorityClass, podSpec } from "../objects/submission.js";

/** No object can have this name. */
const NAME = "(dry run)";

/** The job that `submit --image` would bring about, for a forecast. */
export function rehearseSubmission(cluster: Cluster, submission: Submission, now: number): JobSpec {
  const { queue, priority, replicas, limit, array, after } = submission;
  if (array || after.length > 0) {
    throw new HeadwayError("unsupported", "Arrays and dependencies work on one machine, not on Kubernetes.");
  }
  const { policies } = cluster;
  const priorityClass =
    priority === undefined
      ? policies.defaultClass()
      : choosePriorityClass([...policies.classes.values()], priority);
  const spec = podSpec(NAME, { ...submission, image: NAME });
  const pod = readPod({ metadata: { name: NAME }, spec }, () => undefined);
  const task = cluster.rehearse(pod, queue);
  return {
    id: NAME,
    queue,
    priority: priorityClass?.value ?? 0,
    mayPreempt: priorityClass?.mayPreempt,
    submittedAt: now,
    limit,
    tasks: Array.from({ length: replicas }, (_, index) => ({ ...task, name: String(index) })),
  };
}
