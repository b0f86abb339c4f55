import { PassThrough } from "node:stream";
import { z } from "zod";
import { visibleTo } from "../access/visibility.js";
import { Comparer } from "../compare/comparer.js";
import type { App, Context } from "../context.js";
import { compareQuery, nodeList, timeline, timelineQuery } from "../schemas/cluster.js";
import { streamOf } from "../schemas/common.js";
import { holdOpen } from "../streaming.js";
import { viewNodes } from "../views/cluster.js";
import { viewTimeline } from "../views/timeline.js";

const MAX_TRACE_BYTES = 64 * 1024 * 1024;

export function clusterRoutes(app: App, context: Context): void {
  const { backend, forecaster, notices } = context;

  app.get("/nodes", { schema: { summary: "Nodes and their use", response: { 200: nodeList } } }, () => ({
    nodes: viewNodes(backend),
  }));

  app.get(
    "/timeline",
    {
      schema: {
        summary: "Running and forecast jobs on their nodes",
        querystring: timelineQuery,
        response: { 200: timeline },
      },
    },
    async ({ query, caller }) =>
      viewTimeline(visibleTo(caller, backend), await forecaster.forDetail(), query),
  );

  app.get(
    "/events",
    {
      schema: {
        summary: "Notices of change, as server-sent events",
        response: { 200: streamOf("text/event-stream") },
      },
    },
    (_request, reply) => {
      const stream = new PassThrough();
      holdOpen(reply);
      notices.add(stream);
      return reply.type("text/event-stream").header("x-accel-buffering", "no").send(stream);
    },
  );

  app.register(async (scope: App) => compareRoute(scope, context));
}

function compareRoute(app: App, context: Context): void {
  const comparer = new Comparer(context);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));

  app.post(
    "/compare",
    {
      bodyLimit: MAX_TRACE_BYTES,
      // Before the upload is read, so that only one is ever in memory.
      onRequest: async (_request, reply) => {
        reply.raw.once("close", comparer.takeTurn());
      },
      schema: {
        summary: "Replay a trace under every strategy",
        description:
          "The body is a trace file in any format that `headway simulate` reads. Without one, this server's history is replayed.",
        querystring: compareQuery,
        response: { 200: z.unknown().describe("As `headway simulate -o json` prints it") },
      },
    },
    ({ body, query, caller }, reply) => {
      const signal = holdOpen(reply);
      const hasUpload = Buffer.isBuffer(body) && (body.length > 0 || query.name !== undefined);
      return hasUpload
        ? comparer.compareUpload(body, query, signal)
        : comparer.compareHistory(visibleTo(caller, context.backend), query, signal);
    },
  );
}
