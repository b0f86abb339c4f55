import { setTimeout as sleep } from "node:timers/promises";
import { HeadwayError } from "../../backend/errors.js";
import type { ApiClient } from "../api/client.js";
import { pathOf } from "../objects/kinds.js";
import type { Pod } from "../objects/pod.js";
import { JobFinder } from "./find-job.js";

const POLL_MS = 2000;
const REST_FACTOR = 10;

export interface LogOptions {
  /** Waits for the pod to start, and goes on until it ends. */
  readonly follow: boolean;
  readonly replica?: number;
}

interface PodObject {
  readonly metadata: { readonly annotations?: Record<string, string> };
  readonly spec: { readonly containers: readonly { readonly name: string }[] };
}

export async function* readLog(
  client: ApiClient,
  namespace: string,
  id: string,
  { follow, replica = 0 }: LogOptions,
): AsyncGenerator<Uint8Array> {
  for (;;) {
    const askedAt = performance.now();
    const { pods, hasEnded } = await new JobFinder(client, namespace).find(id);
    const replicas = latestOfEachReplica(pods);
    const pod = replicas[replica];
    const hasStarted = (candidate: Pod): boolean => candidate.running || candidate.outcome !== undefined;
    if (!pod && replicas.some(hasStarted)) {
      throw new HeadwayError(
        "invalid",
        `Job ${id} has no replica ${replica}. They are 0 to ${replicas.length - 1}.`,
      );
    }
    if (pod?.node && hasStarted(pod)) return yield* await openLog(client, pod, follow);
    if (!follow || hasEnded || pod?.outcome) return;
    // Each look lists the namespace's pods, which may be many.
    await sleep(Math.max(POLL_MS, REST_FACTOR * (performance.now() - askedAt)));
  }
}

/** A retry is a new pod with the same index. */
function latestOfEachReplica(pods: readonly Pod[]): Pod[] {
  const oldestFirst = [...pods].sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
  const latest = new Map(
    oldestFirst.map((pod) => [`${pod.owner?.uid ?? pod.uid} ${pod.role} ${pod.index ?? pod.uid}`, pod]),
  );
  return [...latest.values()].sort((a, b) => a.role.localeCompare(b.role) || (a.index ?? 0) - (b.index ?? 0));
}

async function openLog(client: ApiClient, pod: Pod, follow: boolean): Promise<AsyncIterable<Uint8Array>> {
  const { metadata, spec } = await client.request<PodObject>("GET", pathOf("Pod", pod));
  const container =
    metadata.annotations?.["kubectl.kubernetes.io/default-container"] ?? spec.containers[0]?.name;
  const query = new URLSearchParams({ container: container ?? "", follow: String(follow) });
  return client.open("GET", `${pathOf("Pod", pod)}/log?${query}`, { accept: "*/*", timeoutMs: 0 });
}
