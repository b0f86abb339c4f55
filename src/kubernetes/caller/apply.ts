import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { readQueue } from "../../manifest/queue.js";
import { checkChange } from "../../manifest/queue-changes.js";
import type { ApiClient, RawObject } from "../api/client.js";
import { QueueEditor } from "../api/queue-editor.js";
import { pathOf, VOLCANO_API } from "../objects/kinds.js";
import { parseObject, text } from "../objects/schema.js";
import { discover } from "./discovery.js";

/** What `kubectl get` adds, and the API server would take as a precondition or refuse. */
const SERVER_FIELDS = [
  "resourceVersion",
  "uid",
  "creationTimestamp",
  "generation",
  "managedFields",
  "selfLink",
];

const manifest = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.coerce.string(), namespace: text }),
});

type Manifest = z.output<typeof manifest>;

export interface Applied {
  readonly kind: string;
  readonly name: string;
  readonly action: "created" | "configured" | "unchanged";
}

export async function applyObjects(
  client: ApiClient,
  namespace: string,
  objects: readonly unknown[],
  dryRun: boolean,
): Promise<Applied[]> {
  const manifests = objects.map((object) => parseObject(manifest, object));
  const queues = manifests.flatMap((object) => queueIn(object) ?? []);
  if (queues.length > 0) checkChange(await new QueueEditor(client).list(), queues);

  const steps = [];
  for (const object of manifests) {
    const resource = await discover(client, object.apiVersion, object.kind);
    const { name, namespace: own = namespace } = object.metadata;
    const path = pathOf(resource, { name, namespace: resource.namespaced ? own : undefined });
    const action = actionOf(await client.find(path), await write(client, path, object, true));
    steps.push({ path, object, applied: { kind: object.kind, name, action } });
  }
  if (!dryRun) for (const { path, object } of steps) await write(client, path, object, false);
  return steps.map(({ applied }) => applied);
}

function actionOf(before: RawObject | undefined, after: RawObject): Applied["action"] {
  if (!before) return "created";
  return isDeepStrictEqual(asWritten(before), asWritten(after)) ? "unchanged" : "configured";
}

function asWritten(object: RawObject): object {
  const metadata = Object.entries(object.metadata).filter(([key]) => !SERVER_FIELDS.includes(key));
  return { ...object, metadata: Object.fromEntries(metadata), status: undefined };
}

function queueIn(object: Manifest): ReturnType<typeof readQueue>["value"] {
  return object.kind === "Queue" && object.apiVersion === VOLCANO_API ? readQueue(object).value : undefined;
}

/** Server-side apply. */
function write(client: ApiClient, path: string, object: Manifest, dryRun: boolean): Promise<RawObject> {
  const query = `fieldManager=headway&force=true${dryRun ? "&dryRun=All" : ""}`;
  return client.request("PATCH", `${path}?${query}`, {
    body: asWritten(object),
    contentType: "application/apply-patch+yaml",
  });
}
