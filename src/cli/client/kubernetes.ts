/** Kubernetes: changes are made with the caller's own kubeconfig. Dry runs go to the server, as only it knows the lines. */

import { setTimeout as sleep } from "node:timers/promises";
import type { QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { call } from "../../caller/http.js";
import { ServerUnreachable } from "../../caller/server-address.js";
import { type CallerAccess, connectAsCaller } from "../../kubernetes/caller/index.js";
import { applyChange, checkIsNew, requireDefinition, warnOfChange } from "../../manifest/queue-changes.js";
import type { ChangeReport } from "../change-report.js";
import type { JobRequest } from "../job-flags.js";
import { listMatches } from "../several-jobs.js";
import type { Client } from "./client.js";
import { applyToServer, localClient as server } from "./local.js";
import { inPodTerms } from "./pod-command.js";

const WAIT_FOR_WATCH_MS = 3000;

export function kubernetesClient(options: { kubeconfig?: string; namespace?: string }): Client {
  // A dry run needs no kubeconfig.
  let connection: Promise<CallerAccess> | undefined;
  const connect = (): Promise<CallerAccess> => (connection ??= connectAsCaller(options));

  return {
    user: async () => (await connect()).namespace,
    async submit(job) {
      const image = imageOf(job);
      const served = (await ifServed(call("GET /info")))?.schedulerNames ?? [];
      const schedulerName = job.pod.schedulerName ?? served[0];
      const submission = { ...inPodTerms(job), ...job.pod, image, schedulerName };
      const id = await (await connect()).submit(submission);
      if (served.includes(schedulerName ?? "")) await untilKnown(id);
      return id;
    },
    async run() {
      throw new HeadwayError(
        "unsupported",
        "'headway run' works on one machine. On Kubernetes, submit a job that waits, and use 'kubectl exec -it'.",
      );
    },
    async rerun(old, rerunOptions) {
      const id = await (await connect()).rerun(old, rerunOptions);
      if ((await ifServed(call("GET /jobs", { query: { search: old, limit: 1 } })))?.total)
        await untilKnown(id);
      return id;
    },
    async preview(request) {
      const { pod } = request;
      const job = inPodTerms(request);
      const command = job.command.length > 0 ? job.command : [imageOf(request)];
      const namespace = options.namespace ?? (await connect().catch(() => undefined))?.namespace;
      const { nodeSelector, volume } = pod;
      const body = { ...job, command, cwd: "/", pod: { namespace, nodeSelector, volume } };
      return call("POST /jobs/preview", { body });
    },
    async changeJobs(action, selection) {
      const cluster = await connect();
      const matches = selection.filter && (await listMatches(selection, cluster.namespace));
      const refusals = [...(await cluster[action](matches?.map(({ id }) => id) ?? selection.ids ?? []))];
      const accepted = refusals.flatMap(([id, refusal]) => (refusal ? [] : [id]));
      const refused = refusals.flatMap(([id, it]) =>
        it ? [{ id, kind: it.kind, message: it.message }] : [],
      );
      return { jobs: accepted.length, accepted, refused };
    },
    async *log(id, logOptions) {
      yield* (await connect()).logs(id, logOptions);
    },

    async apply(objects, manifests, { dryRun }) {
      const values = objects.map(({ value }) => value);
      const changes = await (await connect()).apply(values, { dryRun });
      const rehearsed = dryRun ? await ifServed(applyToServer(manifests, { dryRun })) : undefined;
      return {
        changes,
        warnings: [...manifests.warnings, ...(await (await connect()).checkUsersOf(manifests.queues))],
        preview: rehearsed?.preview ?? null,
      };
    },
    async createQueue(queue, { dryRun }) {
      if (dryRun) return server.createQueue(queue, { dryRun });
      const cluster = await connect();
      const present = await cluster.listQueues();
      checkIsNew(present, queue.name);
      return reportOf(queue.name, "created", await save(cluster, present, queue));
    },
    async changeQueue(name, changeOf, { dryRun }) {
      if (dryRun) return server.changeQueue(name, changeOf, { dryRun });
      const cluster = await connect();
      const present = await cluster.listQueues();
      const current = requireDefinition(present, name);
      return reportOf(
        name,
        "configured",
        await save(cluster, present, applyChange(current, changeOf(current))),
      );
    },
    async deleteQueue(name, { dryRun }) {
      if (dryRun) return server.deleteQueue(name, { dryRun });
      await (await connect()).deleteQueue(name);
      return reportOf(name, "deleted");
    },

    close: async () => (await connection?.catch(() => undefined))?.close(),
  };
}

/** Gives the warnings. */
async function save(
  cluster: CallerAccess,
  present: readonly QueueDefinition[],
  queue: QueueDefinition,
): Promise<string[]> {
  await cluster.saveQueue(queue);
  return [...warnOfChange(present, [queue]), ...(await cluster.checkUsersOf([queue]))];
}

/** The server hears of a job by a watch, and the next command may ask for it at once. */
async function untilKnown(id: string): Promise<void> {
  const isKnown = (): Promise<unknown> =>
    call("GET /jobs/:id/wait", { target: id, query: { timeout: 0 } }).catch(() => false);
  const deadline = performance.now() + WAIT_FOR_WATCH_MS;
  while (!(await isKnown()) && performance.now() < deadline) await sleep(50);
}

function imageOf({ pod }: JobRequest): string {
  if (pod.image !== undefined) return pod.image;
  throw new HeadwayError("invalid", "A job on Kubernetes needs an image: add --image.");
}

/** A cluster takes changes whether or not its scheduler is in reach. */
async function ifServed<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ServerUnreachable) return undefined;
    throw error;
  }
}

function reportOf(name: string, action: string, warnings: string[] = []): ChangeReport {
  return { changes: [{ kind: "Queue", name, action }], warnings, preview: null };
}
