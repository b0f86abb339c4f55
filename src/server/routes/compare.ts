import { PassThrough, type Readable } from "node:stream";
import { z } from "zod";
import type { Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { Comparison } from "../../replay/comparison.js";
import { visibleTo } from "../access/visibility.js";
import type { CompareNews } from "../api.js";
import { type CompareRequest, Comparer } from "../compare/comparer.js";
import type { App, Context } from "../context.js";
import { compareQuery } from "../schemas/compare.js";
import { holdOpen } from "../streaming.js";

const MAX_UPLOAD_BYTES = 64 * 1024 * 1024;

type Replay = (onNews?: CompareRequest["onNews"]) => Promise<Comparison>;

/** In a scope of its own, since it takes a body of any type. */
export function compareRoutes(app: App, context: Context): void {
  app.register(async (scope: App) => compareRoute(scope, context));
}

function compareRoute(app: App, { backend, settings, log }: Context): void {
  const comparer = new Comparer(settings.legacyBlocking);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));

  app.post(
    "/compare",
    {
      bodyLimit: MAX_UPLOAD_BYTES,
      // Before the upload is read, so that only one is ever in memory.
      onRequest: async (_request, reply) => {
        reply.raw.once("close", comparer.takeTurn());
      },
      schema: {
        summary: "Replay a trace under every strategy",
        description:
          "The body is a trace file in any format that `headway simulate` reads. Without one, this server's history is replayed. Closing the connection ends the work.",
        querystring: compareQuery,
        response: { 200: z.unknown().describe("As `headway simulate -o json` prints it") },
      },
    },
    ({ body, query, caller }, reply) => {
      const signal = holdOpen(reply);
      const upload = Buffer.isBuffer(body) ? body : undefined;
      if (query.nodesBytes > (upload?.length ?? 0))
        throw new HeadwayError("invalid", "nodesBytes: the body is shorter than that.");
      const nodesFile = query.nodesBytes > 0 ? upload?.subarray(0, query.nodesBytes) : undefined;
      const trace = upload?.subarray(query.nodesBytes);

      const replay: Replay = (onNews) => {
        const request = { settings: query, nodesFile, signal, onNews };
        return trace && (trace.length > 0 || query.name !== undefined)
          ? comparer.compareUpload(trace, request)
          : comparer.compareHistory(visibleTo(caller, backend), request);
      };
      if (!query.progress) return replay();
      return reply.type("application/x-ndjson").header("x-accel-buffering", "no").send(newsOf(replay, log));
    },
  );
}

function newsOf(replay: Replay, log: Log): Readable {
  const lines = new PassThrough();
  const lineOf = (news: CompareNews): string => `${JSON.stringify(news)}\n`;
  replay((news) => lines.write(lineOf(news))).then(
    (comparison) => lines.end(lineOf({ comparison })),
    (error: Error) => {
      if (error instanceof HeadwayError) return lines.end(lineOf({ refusal: error.message }));
      log.error(`A comparison failed: ${error.stack}`);
      return lines.end(lineOf({ refusal: "The server failed at this comparison. Its log says why." }));
    },
  );
  return lines;
}
