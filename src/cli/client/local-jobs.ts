/** The ways to make a job on one machine. */

import { HeadwayError } from "../../backend/errors.js";
import { call } from "../../caller/http.js";
import { surroundings } from "../../caller/surroundings.js";
import type { Job, SubmitPreview } from "../../server/api.js";
import type { JobRequest } from "../job-flags.js";
import { describeEstimate, describeReason } from "../job-wording.js";
import { inform } from "../output.js";
import type { RerunOptions } from "./client.js";
import { batchCommandIn, checkFiles, submissionOf } from "./local-submission.js";

export async function submit(job: JobRequest): Promise<string> {
  return (await call("POST /jobs", { body: await submissionOf(job) })).id;
}

export async function preview(job: JobRequest): Promise<SubmitPreview> {
  return call("POST /jobs/preview", { body: await submissionOf(job) });
}

export async function rerun(id: string, { failed, env: added }: RerunOptions): Promise<string> {
  const here = surroundings();
  const env = { ...here.env, ...added };
  const { command, cwd } = await call("GET /jobs/:id", { target: id });
  if (command && cwd) await checkFiles({ command, cwd, env });
  return (await call("POST /jobs/:id/rerun", { target: id, body: { failed, env, umask: here.umask } })).id;
}

export async function run(job: JobRequest): Promise<Job> {
  const batchScript = batchCommandIn(job.command, surroundings());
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
