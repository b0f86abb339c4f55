import type { Health } from "../api.js";
import type { App, Context } from "../context.js";
import { createMetrics } from "../metrics.js";
import { health } from "../schemas/access.js";
import { streamOf } from "../schemas/common.js";

export function monitoringRoutes(app: App, { backend, settings }: Context): void {
  const metrics = createMetrics(backend, settings.publicMetrics);
  const config = { access: "public", anyHost: true } as const;

  function currentHealth(): Health {
    const { ready, leading, problem } = backend.health();
    return { ready, leading, problem: problem ?? null };
  }

  app.get(
    "/healthz",
    {
      config,
      exposeHeadRoute: true,
      schema: { summary: "Answers while the server lives", security: [], response: { 200: health } },
    },
    currentHealth,
  );

  app.get(
    "/readyz",
    {
      config,
      exposeHeadRoute: true,
      schema: {
        summary: "Fails while the server cannot do its work",
        security: [],
        response: { 200: health, 503: health },
      },
    },
    async (_request, reply) => {
      const state = currentHealth();
      return reply.status(state.ready ? 200 : 503).send(state);
    },
  );

  app.get(
    "/metrics",
    {
      config: { access: settings.publicMetrics ? "public" : "user" },
      schema: { summary: "Prometheus metrics", response: { 200: streamOf("text/plain") } },
    },
    async (_request, reply) => reply.type(metrics.contentType).send(await metrics.render()),
  );
}
