import { Readable } from "node:stream";
import type { Backend, Caller, JobQuery } from "../../backend/backend.js";
import type { Forecast } from "../../engine/index.js";
import { concealFrom, visibleTo } from "../access/visibility.js";
import type { Outcome } from "../api.js";
import type { App, Context } from "../context.js";
import { branchOf, isFinished, matchingJobs, requireJob } from "../job-lookup.js";
import { JobWaits } from "../job-waits.js";
import { idParams, streamOf } from "../schemas/common.js";
import { jobDetail, jobList, jobListQuery, outcome, waitQuery } from "../schemas/jobs.js";
import { holdOpen, inSlices } from "../streaming.js";
import { viewJob, viewJobDetail } from "../views/jobs.js";

/** The total comes last, as it is known only then. */
function* jobListJson(
  backend: Backend,
  query: JobQuery,
  caller: Caller,
  forecast: Forecast | undefined,
): Generator<string> {
  yield '{"jobs":[';
  const matches = matchingJobs(backend, query);
  let next = matches.next();
  for (let separator = ""; !next.done; next = matches.next()) {
    const views = JSON.stringify(next.value.map((job) => viewJob(backend, job, forecast))).slice(1, -1);
    yield views && separator + concealFrom(caller, backend, views);
    if (views) separator = ",";
  }
  yield `],"total":${next.value}}`;
}

/** The routes that read jobs. */
export function jobRoutes(app: App, { backend, forecaster }: Context): void {
  const waits = new JobWaits(backend);

  app.get(
    "/jobs",
    {
      schema: {
        summary: "List jobs",
        querystring: jobListQuery,
        response: { 200: streamOf("application/json", jobList) },
      },
    },
    async ({ query: { state: states, order, queue, ...filter }, caller }, reply) => {
      const visible = visibleTo(caller, backend);
      if (filter.id !== undefined) requireJob(visible, filter.id);
      const mayListWaiting = states?.includes("pending") ?? true;
      const forecast = mayListWaiting ? await forecaster.forList() : undefined;
      const queues = branchOf(backend, queue);
      const query = { ...filter, states, queues, newestFirst: order === "newest" };
      const body = Readable.from(inSlices(jobListJson(visible, query, caller, forecast)), {
        objectMode: false,
      });
      return reply.type("application/json; charset=utf-8").send(body);
    },
  );

  app.get(
    "/jobs/:id",
    {
      schema: {
        summary: "One job, with why it waits and until when",
        params: idParams,
        response: { 200: jobDetail },
      },
    },
    async ({ params: { id }, caller }) => {
      const visible = visibleTo(caller, backend);
      const job = requireJob(visible, id);
      const forecast = job.state === "pending" ? await forecaster.forDetail(job.id) : undefined;
      return viewJobDetail(backend, requireJob(visible, id), forecast, caller);
    },
  );

  app.get(
    "/jobs/:id/wait",
    {
      schema: {
        summary: "Wait for a job, or all the jobs of an array, to end",
        params: idParams,
        querystring: waitQuery,
        response: { 200: outcome },
      },
    },
    async ({ params: { id }, query, caller }, reply): Promise<Outcome> => {
      const visible = visibleTo(caller, backend);
      await waits.untilEnded(visible, id, query.timeout * 1000, holdOpen(reply));
      const job = requireJob(visible, id);
      if (!isFinished(job.state)) return { done: false, failed: null };
      return { done: true, failed: job.state === "succeeded" ? null : viewJob(backend, job, undefined) };
    },
  );
}
