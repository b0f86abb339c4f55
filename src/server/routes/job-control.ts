import type { z } from "zod";
import type { Backend, Caller, JobControl, JobSelection, Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { homeQueue } from "../../backend/queue-access.js";
import { CPU, ROOT_QUEUE } from "../../engine/index.js";
import type { SubmitPreview } from "../api.js";
import type { App, Context } from "../context.js";
import { branchOf } from "../job-lookup.js";
import { idParams, noContent, streamOf } from "../schemas/common.js";
import {
  jobSelection,
  jobsChanged,
  login,
  loginQuery,
  logPart,
  logPartQuery,
  logQuery,
  rehearsal,
  submission,
  submissionPreview,
  submitted,
} from "../schemas/jobs.js";
import { holdOpen } from "../streaming.js";
import { InvalidRequest } from "../validation.js";
import { STARTS_NOW, viewEstimate } from "../views/estimates.js";
import { viewReason } from "../views/jobs.js";
import { requireQueue } from "../views/queues.js";
import { isoTime, isoTimeOrNull } from "../views/values.js";

const ACTION_SUMMARIES = {
  cancel: "Cancel a job or an array",
  hold: "Take a waiting job or array out of line",
  release: "Put a held job or array back in line",
} as const;

/** What to do instead, where the server has no right to change jobs. */
const ON_KUBERNETES = {
  submit: "a job needs an image, and is made with your own kubeconfig: use `headway submit --image IMAGE`",
  cancel: "a job is deleted with your own kubeconfig: use `headway cancel` or kubectl",
  hold: "a job is held with your own kubeconfig: use `headway hold`",
  release: "a job is released with your own kubeconfig: use `headway release`",
  log: "logs are read with your own kubeconfig: use `headway logs` or kubectl",
} as const;

function toSubmission(backend: Backend, body: z.output<typeof rehearsal>, caller: Caller): Submission {
  const queue = body.queue ?? backend.homeQueue?.(body) ?? homeQueue(backend.listQueues(), caller.name);
  return { ...body, queue, resources: { [CPU]: 1, ...body.resources } };
}

function toSelection(
  backend: Backend,
  { ids, filter }: z.output<typeof jobSelection>,
  caller: Caller,
): JobSelection {
  if (filter === undefined) return { ids };
  const { user = caller.name, queue, states } = filter;
  // A misspelt name must not pass for an empty queue.
  if (queue !== undefined && queue !== ROOT_QUEUE) requireQueue(backend, queue);
  return { ids, filter: { user: user ?? undefined, queues: branchOf(backend, queue), states } };
}

/** The routes that act for a job's owner. The backend checks the caller's rights. */
export function jobControlRoutes(app: App, { backend, forecaster }: Context): void {
  function control(action: keyof typeof ON_KUBERNETES): JobControl {
    if (backend.control) return backend.control;
    throw new HeadwayError("unsupported", `On Kubernetes, ${ON_KUBERNETES[action]}.`);
  }

  app.post(
    "/jobs",
    {
      config: { needs: "key" },
      schema: { summary: "Submit a job or an array", body: submission, response: { 201: submitted } },
    },
    async ({ body, caller }, reply) => {
      const { id } = await control("submit").submit(toSubmission(backend, body, caller), caller);
      return reply.status(201).send({ id });
    },
  );

  app.get(
    "/login",
    {
      config: { needs: "key" },
      schema: {
        summary: "A directory and an environment for the caller's jobs, where there is no shell to give them",
        querystring: loginQuery,
        response: { 200: login },
      },
    },
    async ({ caller, query: { cwd } }) => {
      if (cwd !== undefined && (await control("submit").lacksFolder(caller, cwd)))
        throw new InvalidRequest(`cwd: There is no folder ${cwd} that you can reach.`, "cwd");
      const usual = control("submit").loginOf(caller);
      return { ...usual, cwd: cwd ?? usual.cwd };
    },
  );

  app.post(
    "/jobs/preview",
    {
      schema: {
        summary: "When a job would start, if it were submitted now",
        body: rehearsal,
        response: { 200: submissionPreview },
      },
    },
    async ({ body, caller }): Promise<SubmitPreview> => {
      const namespace = body.pod?.namespace ?? "default";
      if (body.after.length > 0 && caller.sees?.has(namespace) === false) {
        throw new HeadwayError("not-found", `There is no job ${body.after[0]}.`);
      }
      const wanted = toSubmission(backend, body, caller);
      const jobs = backend.rehearse?.(wanted) ?? control("submit").rehearse(wanted, caller);
      const waiting = await forecaster.rehearse(jobs);
      const now = backend.now();
      const about = {
        queue: wanted.queue,
        strategy: requireQueue(backend, wanted.queue).strategy,
        jobs: body.array?.indexes.length ?? 1,
      };
      if (!waiting) {
        const end = isoTimeOrNull(body.limit && now + body.limit);
        const start = isoTime(now);
        const estimate = { likelyStart: start, start, end, basis: "now", assumption: STARTS_NOW } as const;
        return { ...about, startsNow: true, position: null, reason: null, estimate };
      }
      const { standing, forecast } = waiting;
      return {
        ...about,
        startsNow: false,
        position: standing.position,
        reason: viewReason(standing.reason),
        estimate: viewEstimate(standing, forecast, now),
      };
    },
  );

  for (const action of ["cancel", "hold", "release"] as const) {
    app.post(
      `/jobs/${action}`,
      {
        schema: {
          summary: `${ACTION_SUMMARIES[action]}, or many in one change`,
          body: jobSelection,
          response: { 200: jobsChanged },
        },
      },
      ({ body, caller }) => control(action)[action](toSelection(backend, body, caller), caller),
    );
    app.post(
      `/jobs/:id/${action}`,
      { schema: { summary: ACTION_SUMMARIES[action], params: idParams, response: noContent } },
      async ({ params, caller }, reply) => {
        await control(action)[action](params.id, caller);
        return reply.status(204).send();
      },
    );
  }

  app.get(
    "/jobs/:id/log",
    {
      schema: {
        summary: "A job's output",
        params: idParams,
        querystring: logQuery,
        response: { 200: streamOf("text/plain") },
      },
    },
    ({ params, query, caller }, reply) => {
      const log = control("log").openLog(params.id, { ...query, signal: holdOpen(reply) }, caller);
      // Headers otherwise wait for the first byte, which a job that has not started may take hours to write.
      reply.raw.once("pipe", () => reply.raw.flushHeaders());
      return reply.type("text/plain; charset=utf-8").send(log);
    },
  );

  app.get(
    "/jobs/:id/log-part",
    {
      schema: {
        summary: "What a job has written since a byte of its log",
        params: idParams,
        querystring: logPartQuery,
        response: { 200: logPart },
      },
    },
    async ({ params, query, caller }) => {
      const { bytes, from, to } = await control("log").readLogPart(params.id, query, caller);
      return { base64: bytes.toString("base64"), from, to };
    },
  );
}
