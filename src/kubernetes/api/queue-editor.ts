/** Changes Queue objects, for the CLI with its caller's rights and for the console with the server's. */

import type { QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { withDefaultQueue } from "../../backend/queue-tree.js";
import { ROOT_QUEUE } from "../../engine/index.js";
import { isRecord } from "../../manifest/field.js";
import { readQueue } from "../../manifest/queue.js";
import { checkDeletion } from "../../manifest/queue-changes.js";
import { queueManifest } from "../../manifest/queue-manifest.js";
import { ANNOTATION_SETTINGS, STRATEGY_ANNOTATION } from "../../manifest/queue-settings.js";
import { pathOf } from "../objects/kinds.js";
import { type ApiClient, hasStatus, type RawObject } from "./client.js";

const OUR_ANNOTATIONS = [
  STRATEGY_ANNOTATION,
  ...Object.values(ANNOTATION_SETTINGS).map((it) => it.annotation),
];

interface QueueObject extends RawObject {
  readonly metadata: RawObject["metadata"] & {
    readonly managedFields?: readonly { readonly manager?: string; readonly subresource?: string }[];
  };
  readonly spec?: Record<string, unknown>;
  readonly status?: { readonly running?: number; readonly inqueue?: number };
}

/** Volcano's controllers need the root's object too. */
export function checkMayDelete(present: readonly QueueDefinition[], name: string): void {
  if (name === ROOT_QUEUE) throw new HeadwayError("invalid", "Queue root cannot be deleted.");
  checkDeletion(present, name);
}

export class QueueEditor {
  constructor(private readonly client: ApiClient) {}

  async list(): Promise<QueueDefinition[]> {
    const objects = await this.client.list(pathOf("Queue")).catch(explainMissingCrd);
    return withDefaultQueue(objects.flatMap((object) => readQueue(object).value ?? []));
  }

  /** Creates the queue or replaces its settings. Fields that Headway doesn't manage are kept. */
  async save(queue: QueueDefinition, { dryRun = false } = {}): Promise<RawObject> {
    const { status, ...manifest } = queueManifest(queue);
    const path = pathOf("Queue", queue);
    const query = dryRun ? "?dryRun=All" : "";
    const old = await this.client.find<QueueObject>(path);
    const saved = old
      ? await this.client.merge(path + query, replacing(old, manifest))
      : await this.client
          .request("POST", pathOf("Queue") + query, { body: manifest })
          .catch(explainMissingCrd);
    if (dryRun || !status) return saved;
    if ((readQueue(saved).value?.closed ?? false) !== queue.closed)
      await this.client.merge(`${path}/status`, { status });
    return this.disownStatus(path);
  }

  /** Volcano's controller applies `status.state` without force, which fails while another has a claim on that field. */
  private async disownStatus(path: string): Promise<RawObject> {
    for (;;) {
      const object = await this.client.request<QueueObject>("GET", path);
      const { managedFields: all = [], resourceVersion } = object.metadata;
      const others = all.filter(
        ({ manager, subresource }) => manager !== "headway" || subresource !== "status",
      );
      if (others.length === all.length) return object;
      try {
        // An empty list would mean "leave them as they are".
        const managedFields = others.length > 0 ? others : [{}];
        return await this.client.merge(path, { metadata: { resourceVersion, managedFields } });
      } catch (error) {
        if (!hasStatus(error, 409)) throw error;
      }
    }
  }

  /** As the scheduler last wrote it. */
  async countJobs(name: string): Promise<number> {
    const { status } = await this.client.request<QueueObject>("GET", pathOf("Queue", { name }));
    return (status?.running ?? 0) + (status?.inqueue ?? 0);
  }

  async delete(name: string): Promise<void> {
    await this.client.request("DELETE", pathOf("Queue", { name }));
  }
}

/** A merge patch that also removes the settings that `manifest` leaves out. */
function replacing(old: QueueObject, manifest: Omit<ReturnType<typeof queueManifest>, "status">): object {
  const { annotations } = manifest.metadata;
  const spec = Object.entries(manifest.spec).map(([field, value]) => [
    field,
    overwriting(old.spec?.[field], value),
  ]);
  return {
    metadata: {
      annotations: Object.fromEntries(OUR_ANNOTATIONS.map((key) => [key, annotations[key] ?? null])),
    },
    spec: {
      ...Object.fromEntries(spec),
      ...(!annotations[STRATEGY_ANNOTATION] && { dequeueStrategy: null }),
    },
  };
}

function overwriting(old: unknown, value: unknown): unknown {
  if (!isRecord(old) || !isRecord(value)) return value ?? null;
  const keys = Object.keys({ ...old, ...value });
  return Object.fromEntries(keys.map((key) => [key, overwriting(old[key], value[key])]));
}

function explainMissingCrd(error: unknown): never {
  if (!hasStatus(error, 404)) throw error;
  throw new HeadwayError(
    "unsupported",
    "This cluster has no Queue CRD. Install Headway's Helm chart, which brings one.",
  );
}
