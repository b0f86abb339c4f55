import { DEFAULT_STRATEGY, ROOT_QUEUE, STRATEGY_NAMES, STRATEGY_SUMMARIES } from "../../engine/index.js";
import { visibleTo } from "../access/visibility.js";
import type { Line, LineEntry, QueueList } from "../api.js";
import type { App, Context } from "../context.js";
import { QueueEditor } from "../queue-editor.js";
import { nameParams } from "../schemas/common.js";
import * as schemas from "../schemas/queues.js";
import { viewJob } from "../views/jobs.js";
import { definitionsByName, requireQueue, viewPastUse, viewQueue } from "../views/queues.js";
import { finiteAmounts, sumAmounts } from "../views/values.js";

export function queueRoutes(app: App, { backend, forecaster }: Context): void {
  app.get(
    "/queues",
    { schema: { summary: "The queue tree", response: { 200: schemas.queueList } } },
    ({ caller }): QueueList => {
      const definitions = definitionsByName(backend);
      const nodes = backend.engine.nodes();
      return {
        queues: backend.engine
          .queues()
          .map((status) => viewQueue(visibleTo(caller, backend), status, definitions)),
        root: definitions.get(ROOT_QUEUE) ?? null,
        capacity: sumAmounts(nodes.map(({ capacity }) => capacity)),
        used: sumAmounts(nodes.map(({ used }) => used)),
        free: finiteAmounts(backend.engine.freeRoom()),
      };
    },
  );

  app.get(
    "/queues/:name",
    { schema: { summary: "One queue", params: nameParams, response: { 200: schemas.queue } } },
    ({ params, caller }) => viewQueue(visibleTo(caller, backend), requireQueue(backend, params.name)),
  );

  app.get(
    "/queues/:name/line",
    {
      schema: {
        summary: "A queue's waiting jobs, in the order in which they are tried",
        params: nameParams,
        querystring: schemas.lineQuery,
        response: { 200: schemas.line },
      },
    },
    async ({ params: { name }, query, caller }): Promise<Line> => {
      const forecast = await forecaster.forLine();
      const status = requireQueue(backend, name);
      const visible = visibleTo(caller, backend);
      const jobs = backend.engine.line(name, query, backend.now()).flatMap((standing): LineEntry | [] => {
        const job = visible.findJob(standing.job);
        const { inLine, effectivePriority } = standing;
        return job ? { ...viewJob(backend, job, forecast, standing), inLine, effectivePriority } : [];
      });
      const holder = status.holder && backend.engine.standing(status.holder.job, backend.now());
      const tried = holder?.position ?? status.lineLength;
      return { queue: viewQueue(visible, status), total: status.waitingJobs, tried, jobs };
    },
  );

  app.get(
    "/queues/:name/past-use",
    {
      schema: {
        summary: "What a queue's users, or the queues below it, have used, where that orders them",
        params: nameParams,
        response: { 200: schemas.pastUse },
      },
    },
    ({ params, caller }) => viewPastUse(backend, params.name, caller),
  );

  app.get(
    "/priority-classes",
    { schema: { summary: "Named priorities", response: { 200: schemas.priorityClassList } } },
    () => ({ priorityClasses: [...backend.listPriorityClasses()] }),
  );

  app.get(
    "/strategies",
    { schema: { summary: "The dequeue strategies", response: { 200: schemas.strategyList } } },
    () => ({
      strategies: STRATEGY_NAMES.map((name) => ({
        name,
        description: STRATEGY_SUMMARIES[name],
        isDefault: name === DEFAULT_STRATEGY,
      })),
    }),
  );
}

export function queueChangeRoutes(app: App, context: Context): void {
  const editor = new QueueEditor(context);
  const config = { access: "admin" } as const;
  const change = { querystring: schemas.dryRunQuery, response: { 200: schemas.changeResult } };

  app.post(
    "/queues",
    { config, schema: { ...change, summary: "Create a queue", body: schemas.queueDefinition } },
    ({ body, query, caller }) => editor.create(body, { ...query, caller }),
  );

  app.patch(
    "/queues/:name",
    {
      config,
      schema: {
        ...change,
        summary: "Change a queue",
        params: nameParams,
        querystring: schemas.changeQuery,
        body: schemas.queueChange,
      },
    },
    ({ params, body, query, caller }) => editor.change(params.name, body, { ...query, caller }),
  );

  app.delete(
    "/queues/:name",
    { config, schema: { ...change, summary: "Delete a queue", params: nameParams } },
    ({ params, query, caller }) => editor.delete(params.name, { ...query, caller }),
  );

  app.post(
    "/apply",
    {
      config,
      schema: {
        ...change,
        summary: "Create or replace queues and priority classes, all or none",
        body: schemas.application,
      },
    },
    ({ body, query, caller }) => editor.apply(body, { ...query, caller }),
  );
}
