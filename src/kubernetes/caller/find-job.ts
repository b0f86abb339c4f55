import { HeadwayError } from "../../backend/errors.js";
import type { ApiClient } from "../api/client.js";
import { type GroupName, groupOfPod, groupOfPodGroup, groupOfWorkload, jobIds } from "../cluster/naming.js";
import { type Kind, pathOf } from "../objects/kinds.js";
import { type Pod, readPod } from "../objects/pod.js";
import { type PodGroup, readPodGroup } from "../objects/pod-group.js";
import { readWorkload, type Workload } from "../objects/workload.js";

const ignore = (): void => undefined;

export interface FoundJob {
  /** As `headway jobs` shows it. */
  readonly id: string;
  readonly naming: GroupName;
  readonly pods: readonly Pod[];
  readonly podGroup: PodGroup | undefined;
  /** The Jobs and Volcano Jobs that make its pods. */
  readonly workloads: readonly Workload[];
  /** Its Jobs have ended or, without any, all its pods have. */
  readonly hasEnded: boolean;
}

/** The objects behind the ids that `headway jobs` shows. It reads each namespace once. */
export class JobFinder {
  private readonly namespaces = new Map<string, Promise<FoundJob[]>>();

  constructor(
    private readonly client: ApiClient,
    private readonly defaultNamespace: string,
  ) {}

  async find(id: string): Promise<FoundJob> {
    const fullId = id.includes("/") ? id : `${this.defaultNamespace}/${id}`;
    const [, namespace, name] = /^([a-z0-9-]+)\/([a-z0-9][a-z0-9.-]*)(?::[a-z0-9]+)?$/.exec(fullId) ?? [];
    if (!namespace || !name) {
      throw new HeadwayError("invalid", `'${id}' is not a job id such as default/train.`);
    }
    const jobs = await this.jobsIn(namespace);
    const named = jobs.filter(({ naming }) => jobIds(naming).includes(fullId));
    const isAlias = ({ naming, workloads }: FoundJob): boolean =>
      naming.podGroup === name || workloads.some((workload) => workload.name === name);
    // The pods of a deleted owner may outlast the making of its namesake, which is listed after them.
    const byKind = new Map(
      (named.length > 0 ? named : jobs.filter(isAlias)).map((job) => [job.naming.kind, job]),
    );
    const [job, ...others] = byKind.values();
    if (!job) throw new HeadwayError("not-found", `There is no job ${fullId}.`);
    if (others.length === 0) return job;
    const choices = [job, ...others].map(({ naming }) => jobIds(naming)[1]);
    throw new HeadwayError(
      "invalid",
      `Several jobs are named ${fullId}. Say which: ${choices.join(" or ")}.`,
    );
  }

  private jobsIn(namespace: string): Promise<FoundJob[]> {
    const jobs = this.namespaces.get(namespace) ?? readJobs(this.client, namespace);
    this.namespaces.set(namespace, jobs);
    return jobs;
  }
}

async function readJobs(client: ApiClient, namespace: string): Promise<FoundJob[]> {
  const listIfAllowed = (kind: Kind) => client.list(pathOf(kind, { namespace })).catch(unlessAbsent);
  const [pods, podGroups, jobs, volcanoJobs] = await Promise.all([
    client.list(pathOf("Pod", { namespace })),
    listIfAllowed("PodGroup"),
    listIfAllowed("Job"),
    listIfAllowed("VolcanoJob"),
  ]);
  const parts = new Map<
    string,
    { naming: GroupName; pods: Pod[]; podGroup?: PodGroup; workloads: Workload[] }
  >();
  const partsOf = (naming: GroupName) => {
    const known = parts.get(naming.podGroup) ?? { naming, pods: [], workloads: [] };
    if (known.naming.kind === "PodGroup") known.naming = naming;
    parts.delete(naming.podGroup);
    parts.set(naming.podGroup, known);
    return known;
  };
  for (const pod of pods.map((object) => readPod(object, ignore))) partsOf(groupOfPod(pod)).pods.push(pod);
  for (const podGroup of podGroups.map((object) => readPodGroup(object, ignore))) {
    partsOf(groupOfPodGroup(podGroup)).podGroup = podGroup;
  }
  for (const workload of [
    ...jobs.map((object) => readWorkload("Job", object, ignore)),
    ...volcanoJobs.map((object) => readWorkload("VolcanoJob", object, ignore)),
  ]) {
    partsOf(groupOfWorkload(workload)).workloads.push(workload);
  }
  return [...parts.values()].map(({ naming, pods, podGroup, workloads }) => ({
    id: jobIds(naming)[0],
    naming,
    pods,
    podGroup,
    workloads,
    hasEnded:
      workloads.length > 0
        ? workloads.every(({ batch }) => batch?.outcome)
        : pods.length > 0 && pods.every(({ outcome }) => outcome),
  }));
}

/** Somebody who may only work with Jobs, or only with pods, can still name their own. */
function unlessAbsent(error: HeadwayError): [] {
  if (error.kind !== "forbidden" && error.kind !== "not-found") throw error;
  return [];
}
