import { Readable } from "node:stream";
import type { Backend, Caller } from "../../backend/backend.js";
import type { Ledger } from "../../backend/ledger.js";
import { historyCsv } from "../../replay/history.js";
import { concealFrom, visibleTo } from "../access/visibility.js";
import type { Run, Usage } from "../api.js";
import type { App, Context } from "../context.js";
import { streamOf } from "../schemas/common.js";
import { historyQuery, runList, seriesQuery, usage, usageQuery, usageSeries } from "../schemas/usage.js";
import { viewJob } from "../views/jobs.js";
import { groupUse, viewSeries } from "../views/usage.js";
import { isoTimeOrNull } from "../views/values.js";

/** The routes that read the ledger. */
export function usageRoutes(app: App, { backend }: Context): void {
  const ledgerOf = (caller: Caller): Ledger => visibleTo(caller, backend).ledger;

  app.get(
    "/usage",
    { schema: { summary: "Who used what", querystring: usageQuery, response: { 200: usage } } },
    async ({ query: { since = 0, until = backend.now(), by }, caller }): Promise<Usage> => ({
      knownSince: isoTimeOrNull(backend.ledger.knownSince?.use),
      usage: groupUse(by, await ledgerOf(caller).use({ since, until })),
    }),
  );

  app.get(
    "/usage/series",
    {
      schema: {
        summary: "Who used what, over time",
        querystring: seriesQuery,
        response: { 200: usageSeries },
      },
    },
    ({ query, caller }) => viewSeries(ledgerOf(caller), query),
  );

  app.get(
    "/history",
    {
      schema: {
        summary: "Every run that has ended, as a trace",
        querystring: historyQuery,
        response: { 200: streamOf("text/csv") },
      },
    },
    ({ query: { since = 0 }, caller }, reply) =>
      reply
        .type("text/csv; charset=utf-8")
        .send(Readable.from(historyCsv(ledgerOf(caller).runs(since)), { objectMode: false })),
  );

  app.get(
    "/runs",
    {
      schema: {
        summary: "Every run that has ended",
        querystring: historyQuery,
        response: { 200: streamOf("application/json", runList) },
      },
    },
    ({ query: { since = 0 }, caller }, reply) =>
      reply
        .type("application/json; charset=utf-8")
        .send(Readable.from(runListJson(backend, caller, since), { objectMode: false })),
  );
}

async function* runListJson(backend: Backend, caller: Caller, since: number): AsyncGenerator<string> {
  yield '{"runs":[';
  let separator = "";
  for await (const batch of visibleTo(caller, backend).ledger.runs(since)) {
    if (batch.length === 0) continue;
    // To a view, one ended job is like another.
    const runs = batch.map(
      (run): Run => ({ ...viewJob(backend, { ...run, state: "lost" }, undefined), state: run.state }),
    );
    yield separator + concealFrom(caller, backend, JSON.stringify(runs).slice(1, -1));
    separator = ",";
  }
  yield "]}";
}
