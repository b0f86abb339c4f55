import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { HeadwayError } from "../../backend/errors.js";
import type { ApiClient } from "../api/client.js";
import { pathOf } from "../objects/kinds.js";
import type { Pod } from "../objects/pod.js";
import { type FoundJob, JobFinder } from "./find-job.js";

const POLL_MS = 2000;
const REST_FACTOR = 10;
const NEWLINE = 0x0a;
/** A progress bar may never end its line. */
const MAX_LINE_BYTES = 64 * 1024;

export interface LogOptions {
  /** Waits for pods to start, and goes on until the job ends. */
  readonly follow: boolean;
  /** Default: all of them. */
  readonly replica?: number;
}

interface PodObject {
  readonly metadata: { readonly annotations?: Record<string, string> };
  readonly spec: { readonly containers: readonly { readonly name: string }[] };
}

/** As on one machine: replica after replica, or whole lines as they come. */
export async function* readLog(
  client: ApiClient,
  namespace: string,
  id: string,
  { follow, replica }: LogOptions,
): AsyncGenerator<Uint8Array> {
  const find = (): Promise<FoundJob> => new JobFinder(client, namespace).find(id);
  if (!follow) {
    for (const pod of startedPods(await find(), replica)) yield* await openLog(client, pod, false);
    return;
  }
  const output = new PassThrough().setMaxListeners(0);
  followAll(client, find, replica, output).then(
    () => output.end(),
    (error) => output.destroy(error),
  );
  yield* output;
}

/** Also takes up the pods that start later: retries, stages, and the rest of an array. */
async function followAll(
  client: ApiClient,
  find: () => Promise<FoundJob>,
  replica: number | undefined,
  output: PassThrough,
): Promise<void> {
  const copies = new Map<string, Promise<unknown>>();
  let restMs = POLL_MS;
  for (let job: FoundJob | undefined = await find(); job && !output.destroyed; ) {
    for (const pod of startedPods(job, replica).filter(({ uid }) => !copies.has(uid))) {
      const copy = copyLog(client, pod, job.pods.length > 1 && replica === undefined, output);
      copies.set(
        pod.uid,
        copy.catch((error) => isGone(error) || output.destroy(error)),
      );
    }
    if (job.hasEnded) break;
    await sleep(restMs);
    const askedAt = performance.now();
    job = await find().catch((error) => (isGone(error) ? undefined : Promise.reject(error)));
    // Each look lists the namespace's pods, which may be many.
    restMs = Math.max(POLL_MS, REST_FACTOR * (performance.now() - askedAt));
  }
  await Promise.all(copies.values());
}

function isGone(error: HeadwayError): boolean {
  return error.kind === "not-found";
}

async function copyLog(client: ApiClient, pod: Pod, wholeLines: boolean, output: PassThrough): Promise<void> {
  const write = (bytes: Uint8Array): Promise<unknown> =>
    new Promise((resolve) => output.write(bytes, resolve));
  let rest = Buffer.alloc(0);
  for await (const chunk of await openLog(client, pod, true)) {
    const bytes = Buffer.concat([rest, chunk]);
    const end = wholeLines && bytes.length < MAX_LINE_BYTES ? bytes.lastIndexOf(NEWLINE) + 1 : bytes.length;
    rest = bytes.subarray(end);
    await write(bytes.subarray(0, end));
  }
  await write(rest);
}

function hasStarted({ node, running, outcome }: Pod): boolean {
  return node !== undefined && (running || outcome !== undefined);
}

/** A retry is a new pod with the same index. Until it starts, the last try stands for its replica. */
function startedPods({ id, pods }: FoundJob, replica: number | undefined): Pod[] {
  const bestLast = pods.toSorted(
    (a, b) => Number(hasStarted(a)) - Number(hasStarted(b)) || (a.createdAt ?? 0) - (b.createdAt ?? 0),
  );
  const latest = new Map(
    bestLast.map((pod) => [`${pod.owner?.uid ?? pod.uid} ${pod.role} ${pod.index ?? pod.uid}`, pod]),
  );
  const replicas = [...latest.values()].sort(
    (a, b) => a.role.localeCompare(b.role) || (a.index ?? 0) - (b.index ?? 0),
  );
  if (replica === undefined) return replicas.filter(hasStarted);
  if (replica >= replicas.length && replicas.some(hasStarted)) {
    throw new HeadwayError(
      "invalid",
      `Job ${id} has no replica ${replica}. They are 0 to ${replicas.length - 1}.`,
    );
  }
  return replicas.slice(replica, replica + 1).filter(hasStarted);
}

async function openLog(client: ApiClient, pod: Pod, follow: boolean): Promise<AsyncIterable<Uint8Array>> {
  const { metadata, spec } = await client.request<PodObject>("GET", pathOf("Pod", pod));
  const container =
    metadata.annotations?.["kubectl.kubernetes.io/default-container"] ?? spec.containers[0]?.name;
  const query = new URLSearchParams({ container: container ?? "", follow: String(follow) });
  return client.open("GET", `${pathOf("Pod", pod)}/log?${query}`, { accept: "*/*", timeoutMs: 0 });
}
