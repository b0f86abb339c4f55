/** What the CLI does with its caller's own kubeconfig, so that the scheduler never needs those rights. */

import type { QueueDefinition } from "../../backend/backend.js";
import { didYouMean } from "../../manifest/likely-name.js";
import { checkChange, checkIsEmpty } from "../../manifest/queue-changes.js";
import { describeUnknownUsers } from "../../manifest/queue-rules.js";
import { ApiClient } from "../api/client.js";
import { checkMayDelete, QueueEditor } from "../api/queue-editor.js";
import { pathOf } from "../objects/kinds.js";
import type { ImageSubmission } from "../objects/submission.js";
import { type Applied, applyObjects } from "./apply.js";
import { cancelJob } from "./cancel.js";
import { JobFinder } from "./find-job.js";
import { holdJob, releaseJob } from "./hold.js";
import { type LogOptions, readLog } from "./logs.js";
import { type RerunOptions, rerunJob } from "./rerun.js";
import { changeJobs, type Refusals } from "./several-jobs.js";
import { submitJob } from "./submit.js";

/** Methods throw `HeadwayError`. An id is "namespace/name", or a name in the caller's namespace. */
export interface CallerAccess {
  readonly namespace: string;
  /** Gives the new job's id. */
  submit(submission: ImageSubmission): Promise<string>;
  rerun(id: string, options: RerunOptions): Promise<string>;
  /** Takes objects of any kind. The API server rehearses them all before any is changed. */
  apply(objects: readonly unknown[], options?: { readonly dryRun?: boolean }): Promise<Applied[]>;
  listQueues(): Promise<QueueDefinition[]>;
  saveQueue(queue: QueueDefinition): Promise<void>;
  /** Warns of the names in `users` that are no namespace's, as far as the caller may tell. */
  checkUsersOf(queues: readonly QueueDefinition[]): Promise<string[]>;
  deleteQueue(name: string): Promise<void>;
  cancel(ids: readonly string[]): Promise<Refusals>;
  hold(ids: readonly string[]): Promise<Refusals>;
  release(ids: readonly string[]): Promise<Refusals>;
  logs(id: string, options: LogOptions): AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

export async function connectAsCaller(options: {
  readonly kubeconfig?: string;
  readonly namespace?: string;
}): Promise<CallerAccess> {
  const client = await ApiClient.connect(options.kubeconfig);
  const namespace = options.namespace ?? client.namespace ?? "default";
  const queues = new QueueEditor(client);
  const finder = (): JobFinder => new JobFinder(client, namespace);
  return {
    namespace,
    submit: (submission) => submitJob(client, namespace, submission),
    rerun: async (id, rerunOptions) => rerunJob(client, await finder().find(id), rerunOptions),
    apply: (objects, { dryRun = false } = {}) => applyObjects(client, namespace, objects, dryRun),
    listQueues: () => queues.list(),
    async saveQueue(queue) {
      checkChange(await queues.list(), [queue]);
      await queues.save(queue);
    },
    async checkUsersOf(queues) {
      const unknown = new Set(queues.flatMap(({ users = [] }) => users));
      const namespaces =
        unknown.size > 0 ? await client.list(pathOf("Namespace")).catch(() => undefined) : [];
      const known = namespaces?.map(({ metadata }) => metadata.name) ?? [...unknown];
      for (const name of known) unknown.delete(name);
      return describeUnknownUsers(
        queues,
        unknown,
        (user) => `there is no such namespace.${didYouMean(user, known)}`,
      );
    },
    async deleteQueue(name) {
      checkMayDelete(await queues.list(), name);
      checkIsEmpty(name, await queues.countJobs(name));
      await queues.delete(name);
    },
    cancel: (ids) => changeJobs(finder(), ids, "back", (job) => cancelJob(client, job)),
    hold: (ids) => changeJobs(finder(), ids, "back", (job) => holdJob(client, job)),
    release: (ids) => changeJobs(finder(), ids, "front", (job) => releaseJob(client, job)),
    logs: (id, logOptions) => readLog(client, namespace, id, logOptions),
    close: () => client.close(),
  };
}
