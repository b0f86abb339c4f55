/** One machine: the server makes every change. */

import type { QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { definitionsIn, withChanges } from "../../backend/queue-tree.js";
import { call, openStream } from "../../caller/http.js";
import { awaitServer } from "../../caller/restarts.js";
import type { Manifests } from "../../manifest/manifests.js";
import type { ChangeReport } from "../change-report.js";
import type { Client, LogOptions, Rehearsal } from "./client.js";

/** Other commands start sooner without it. */
const jobs = () => import("./local-jobs.js");

export const localClient: Client = {
  user: async () => (await call("GET /info")).user.name,
  submit: async (job) => (await jobs()).submit(job),
  preview: async (job) => (await jobs()).preview(job),
  run: async (job) => (await jobs()).run(job),
  rerun: async (id, options) => (await jobs()).rerun(id, options),
  changeJobs: (action, body) => call(`POST /jobs/${action}`, { body }),
  log: readLog,

  async apply(objects, _, options) {
    const { manifestsAmong } = await import("../../manifest/manifests.js");
    return applyToServer(manifestsAmong(objects), options);
  },
  createQueue: (body, { dryRun }) => call("POST /queues", { query: { dryRun }, body }),
  changeQueue: async (name, changeOf, { dryRun }) =>
    call("PATCH /queues/:name", {
      target: name,
      query: { dryRun },
      body: changeOf(await definitionOf(name)),
    }),
  deleteQueue: (name, { dryRun }) => call("DELETE /queues/:name", { target: name, query: { dryRun } }),

  close: async () => {},
};

/** A followed log goes on, after a restart of the server, from the last byte that it gave. */
async function* readLog(id: string, { follow, replica }: LogOptions): AsyncGenerator<Uint8Array> {
  let given = 0;
  for (;;) {
    try {
      let read = 0;
      for await (const chunk of await openStream("GET /jobs/:id/log", {
        target: id,
        query: { replica, follow: follow || undefined },
      })) {
        yield chunk.subarray(given - read);
        read += chunk.length;
        given = Math.max(given, read);
      }
      return;
    } catch (error) {
      if (!follow) throw error;
      await awaitServer(error);
    }
  }
}

async function definitionOf(name: string): Promise<QueueDefinition> {
  if (name === "root") return (await call("GET /queues")).root ?? { name };
  return (await call("GET /queues/:name", { target: name })).definition;
}

export async function applyToServer(manifests: Manifests, { dryRun }: Rehearsal): Promise<ChangeReport> {
  const { queues, priorityClasses, warnings } = manifests;
  const body = { queues: [...queues], priorityClasses: [...priorityClasses], warnings: [...warnings] };
  try {
    return await call("POST /apply", { query: { dryRun }, body });
  } catch (error) {
    if (error instanceof HeadwayError && error.kind === "invalid") await refuseBrokenTree(manifests);
    throw error;
  }
}

/** The server checks the tree, but only the client can name the lines at fault. */
async function refuseBrokenTree({ queues, describeProblem }: Manifests): Promise<void> {
  const { checkQueueTree } = await import("../../engine/index.js");
  const present = definitionsIn(await call("GET /queues"));
  const problems = checkQueueTree(withChanges(present, queues));
  if (problems.length > 0) throw new HeadwayError("invalid", problems.map(describeProblem).join("\n"));
}
