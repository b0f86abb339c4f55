/** `submit --image`: an Indexed Job whose replicas are one gang. */

import { randomBytes } from "node:crypto";
import { HeadwayError } from "../../backend/errors.js";
import { defaultLimit, homeQueue } from "../../backend/queue-access.js";
import { lineageIn } from "../../backend/queue-tree.js";
import { readPriorityClass } from "../../manifest/priority-class.js";
import { checkTakesJobs } from "../../manifest/queue-rules.js";
import { type ApiClient, hasStatus, type RawObject } from "../api/client.js";
import { QueueEditor } from "../api/queue-editor.js";
import { QUEUE_NAME } from "../objects/annotations.js";
import { keyOf, pathOf } from "../objects/kinds.js";
import { readAnnotations } from "../objects/schema.js";
import {
  checkMayUse,
  choosePriorityClass,
  type ImageSubmission,
  jobManifest,
} from "../objects/submission.js";
import { JobFinder } from "./find-job.js";

const SERVICES = { apiVersion: "v1", plural: "services" };
/** Leaves room in a 63-character host name for a suffix and an index. */
const MAX_STEM_LENGTH = 45;

export async function submitJob(
  client: ApiClient,
  namespace: string,
  submission: ImageSubmission,
): Promise<string> {
  const priorityClass = await findPriorityClass(client, submission.priority);
  const limit = await checkQueue(client, namespace, submission, priorityClass?.value);
  const finder = new JobFinder(client, namespace);
  const after = await namesOf(finder, namespace, submission.after);
  const afterAny = await namesOf(finder, namespace, submission.afterAny);
  const create = (name: string): Promise<RawObject> =>
    client.request("POST", pathOf("Job", { namespace }), {
      body: jobManifest(name, { ...submission, limit, after, afterAny }, priorityClass?.name),
    });

  // As on one machine, a name may be used again.
  const stem = stemOf(submission.name ?? imageName(submission.image));
  const unique = `${stem}-${randomBytes(3).toString("hex")}`;
  const job = await create(submission.name === undefined ? unique : stem).catch((error) => {
    if (!hasStatus(error, 409)) throw error;
    return create(unique);
  });
  try {
    if (submission.replicas > 1) {
      await client.request("POST", pathOf(SERVICES, { namespace }), { body: serviceManifest(job) });
    }
  } catch (error) {
    await client.request("DELETE", `${pathOf("Job", job.metadata)}?propagationPolicy=Background`);
    throw error;
  }
  return keyOf(job.metadata);
}

/** "pytorch" for "registry.example:5000/team/pytorch:2.4". */
function imageName(image: string): string {
  return image.slice(image.lastIndexOf("/") + 1).replace(/[:@].*/, "");
}

function stemOf(name: string): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const stem = /^[a-z]/.test(words[0] ?? "") ? words.join("-") : ["job", ...words].join("-");
  return stem.slice(0, MAX_STEM_LENGTH).replace(/-$/, "");
}

async function namesOf(finder: JobFinder, namespace: string, ids: readonly string[] = []): Promise<string[]> {
  const names = [];
  for (const id of ids) {
    if (id.includes("/") && !id.startsWith(`${namespace}/`)) {
      throw new HeadwayError(
        "invalid",
        `A job in namespace ${namespace} cannot wait for ${id}, which is in another.`,
      );
    }
    names.push((await finder.find(id)).naming.name);
  }
  return names;
}

/** Gives the job's limit. Skipped where the caller may not read what it takes: the pods will then say what is wrong. */
async function checkQueue(
  client: ApiClient,
  namespace: string,
  { queue: named, limit }: ImageSubmission,
  priority = -Infinity,
): Promise<number | undefined> {
  try {
    const queues = await new QueueEditor(client).list();
    const queue =
      named ??
      readAnnotations(await client.request("GET", pathOf("Namespace", { name: namespace })))[QUEUE_NAME] ??
      homeQueue(queues, namespace);
    checkTakesJobs(queues, queue, true);
    checkMayUse(queues, { namespace, queue, priority, limit });
    return limit ?? defaultLimit(lineageIn(queues, queue));
  } catch (error) {
    const lacksCrd = (error as HeadwayError).kind === "unsupported" && (named ?? "default") === "default";
    if (!hasStatus(error, 403) && !lacksCrd) throw error;
    return limit;
  }
}

/** A name is taken on trust where the caller may not read the classes. */
async function findPriorityClass(
  client: ApiClient,
  priority: number | string | undefined,
): Promise<{ readonly name: string; readonly value?: number } | undefined> {
  if (priority === undefined) return undefined;
  try {
    const objects = await client.list(pathOf("PriorityClass"));
    const classes = objects.flatMap((object) => readPriorityClass(object).value ?? []);
    return choosePriorityClass(classes, priority);
  } catch (error) {
    if (typeof priority === "string" && hasStatus(error, 403)) return { name: priority };
    throw error;
  }
}

/** Gives the replicas their DNS names. It is deleted with the Job. */
function serviceManifest({ metadata: { name, uid } }: RawObject): object {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name, uid }] },
    spec: {
      clusterIP: "None",
      publishNotReadyAddresses: true,
      selector: { "batch.kubernetes.io/job-name": name },
    },
  };
}
