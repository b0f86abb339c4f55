import { Readable } from "node:stream";
import type { JobControl } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { App, Context } from "../context.js";
import { requireJob } from "../job-lookup.js";
import { JobWaits } from "../job-waits.js";
import { idParams, noContent, streamOf } from "../schemas/common.js";
import { jobChange, rerunRequest, signalRequest } from "../schemas/job-options.js";
import { job, priorityChange, submitted } from "../schemas/jobs.js";
import { holdOpen } from "../streaming.js";
import { viewJob } from "../views/jobs.js";

const ON_KUBERNETES = {
  change: "a job's queue, priority and limit are in its pods, which cannot change: submit it again",
  rerun: "a job is made with your own kubeconfig: use `headway rerun`",
  requeue: "a job cannot be requeued: delete its pods with kubectl",
  signal: "a job cannot be signalled: use `kubectl exec`",
  attach: "a job has no terminal here: use `kubectl exec`",
} as const;

/** The routes that change one job or array, or run it again. The backend checks the caller's rights. */
export function jobChangeRoutes(app: App, { backend }: Context): void {
  const waits = new JobWaits(backend);
  function control(action: keyof typeof ON_KUBERNETES): JobControl {
    if (backend.control) return backend.control;
    throw new HeadwayError("unsupported", `On Kubernetes, ${ON_KUBERNETES[action]}.`);
  }
  const about = { params: idParams, response: noContent };

  app.patch(
    "/jobs/:id",
    { schema: { ...about, summary: "Change a job's time limit, queue or priority", body: jobChange } },
    async ({ params, body, caller }, reply) => {
      await control("change").change(params.id, body, caller);
      return reply.status(204).send();
    },
  );

  app.post(
    "/jobs/:id/priority",
    { schema: { ...about, summary: "Change a job's priority", body: priorityChange } },
    async ({ params, body, caller }, reply) => {
      await control("change").change(params.id, body, caller);
      return reply.status(204).send();
    },
  );

  app.post(
    "/jobs/:id/requeue",
    { schema: { ...about, summary: "Stop a running job, and put it at the back of its line" } },
    async ({ params, caller }, reply) => {
      await control("requeue").requeue(params.id, caller);
      return reply.status(204).send();
    },
  );

  app.post(
    "/jobs/:id/signal",
    { schema: { ...about, summary: "Send a signal to a running job", body: signalRequest } },
    async ({ params, body, caller }, reply) => {
      await control("signal").signal(params.id, body, caller);
      return reply.status(204).send();
    },
  );

  app.post(
    "/jobs/:id/rerun",
    {
      config: { needs: "key" },
      schema: {
        summary: "Submit an ended job or array again",
        params: idParams,
        body: rerunRequest,
        response: { 201: submitted },
      },
    },
    async ({ params, body, caller }, reply) =>
      reply.status(201).send(await control("rerun").rerun(params.id, body, caller)),
  );

  app.post(
    "/jobs/:id/attach",
    {
      schema: {
        summary: "Keep an attached job alive, and get it once it has ended",
        params: idParams,
        response: { 200: streamOf("application/json", job) },
      },
    },
    ({ params: { id }, caller }, reply) => {
      const gone = holdOpen(reply);
      control("attach").attach(id, gone, caller);
      async function* answer(): AsyncGenerator<string> {
        // The headers go with the first byte.
        yield " ";
        await waits.untilEnded(backend, id, Infinity, gone);
        if (!gone.aborted) yield JSON.stringify(viewJob(backend, requireJob(backend, id), undefined));
      }
      return reply
        .type("application/json; charset=utf-8")
        .send(Readable.from(answer(), { objectMode: false }));
    },
  );
}
