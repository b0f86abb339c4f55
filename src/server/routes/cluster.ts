import { PassThrough } from "node:stream";
import { visibleTo } from "../access/visibility.js";
import type { App, Context } from "../context.js";
import { nodeList, timeline, timelineQuery } from "../schemas/cluster.js";
import { streamOf } from "../schemas/common.js";
import { holdOpen } from "../streaming.js";
import { viewNodes } from "../views/cluster.js";
import { viewTimeline } from "../views/timeline.js";

export function clusterRoutes(app: App, { backend, forecaster, notices }: Context): void {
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
}
