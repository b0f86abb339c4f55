/** One machine: the server makes every change. */

import type { QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { call, openStream } from "../../caller/http.js";
import { awaitServer } from "../../caller/restarts.js";
import { surroundings } from "../../caller/surroundings.js";
import type { Manifests } from "../../manifest/manifests.js";
import type { Job } from "../../server/api.js";
import type { ChangeReport } from "../change-report.js";
import type { JobRequest } from "../job-flags.js";
import { describeEstimate, describeReason } from "../job-wording.js";
import { inform } from "../output.js";
import { definitionsIn } from "../queue-list.js";
import type { Client, LogOptions, Rehearsal } from "./client.js";
import { batchScriptIn, checkFiles, submissionOf } from "./local-submission.js";

export const localClient: Client = {
  user: async () => (await call("GET /info")).user.name,
  submit: async (job) => (await call("POST /jobs", { body: await submissionOf(job) })).id,
  run,
  async rerun(id, { failed, env: added }) {
    const { env, umask } = surroundings();
    const { command, cwd } = await call("GET /jobs/:id", { target: id });
    if (command && cwd) await checkFiles({ command, cwd, env: { ...env, ...added } });
    return (
      await call("POST /jobs/:id/rerun", { target: id, body: { failed, env: { ...env, ...added }, umask } })
    ).id;
  },
  preview: async (job) => call("POST /jobs/preview", { body: await submissionOf(job) }),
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

async function run(job: JobRequest): Promise<Job> {
  const batchScript = batchScriptIn(job.command, surroundings());
  if (batchScript) {
    throw new HeadwayError(
      "invalid",
      `${batchScript.path} has #SBATCH lines, which are for 'headway submit'.`,
    );
  }
  const { runAttached } = await import("../../caller/terminal/session.js");
  return runAttached(await submissionOf(job), {
    terminal: true,
    onWait({ id, reason, estimate }) {
      const lines = [
        `Job ${id} is waiting. Ctrl-C cancels it.`,
        reason && describeReason(reason),
        estimate && describeEstimate(estimate),
      ];
      inform(lines.filter(Boolean).join("\n"));
    },
  });
}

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
  const tree = new Map([...present, ...queues].map((queue) => [queue.name, queue]));
  const problems = checkQueueTree([...tree.values()]);
  if (problems.length > 0) throw new HeadwayError("invalid", problems.map(describeProblem).join("\n"));
}
