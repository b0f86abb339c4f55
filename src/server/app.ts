import fastifyCookie from "@fastify/cookie";
import fastifySwagger from "@fastify/swagger";
import fastify from "fastify";
import { jsonSchemaTransform } from "fastify-type-provider-zod";
import type { Backend, Log } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { ownTurn } from "../backend/steps.js";
import { hostAndOriginCheck, SECURITY_HEADERS } from "./access/browser-guards.js";
import { Connections } from "./access/connections.js";
import { Credentials } from "./access/credentials.js";
import { concealFrom } from "./access/visibility.js";
import type { App, AppSettings, Context } from "./context.js";
import { failureHandler } from "./failures.js";
import { Forecaster } from "./forecast/forecaster.js";
import { Hindsight } from "./forecast/hindsight.js";
import { Notices } from "./notices.js";
import { sessionRoutes, userRoutes } from "./routes/access.js";
import { clusterRoutes } from "./routes/cluster.js";
import { compareRoutes } from "./routes/compare.js";
import { consoleRoutes } from "./routes/console.js";
import { gpuRoutes } from "./routes/gpus.js";
import { jobChangeRoutes } from "./routes/job-changes.js";
import { jobControlRoutes } from "./routes/job-control.js";
import { jobRoutes } from "./routes/jobs.js";
import { monitoringRoutes } from "./routes/monitoring.js";
import { queueChangeRoutes, queueRoutes } from "./routes/queues.js";
import { topologyRoutes } from "./routes/topology.js";
import { usageRoutes } from "./routes/usage.js";
import { errorBody } from "./schemas/common.js";
import { requestValidator } from "./validation.js";

/** Room for the largest command line and environment that Linux starts, and the largest array. */
const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** Checking a larger body takes milliseconds, which must not add up when many arrive at once. */
const LARGE_BODY_LENGTH = 32 * 1024;
/** A namespace, a slash and a name on Kubernetes. */
const MAX_ID_LENGTH = 1024;
const UPLOAD_TIMEOUT_MS = 300_000;
const SILENCE_TIMEOUT_MS = 60_000;

const API_ROUTES = [
  sessionRoutes,
  jobRoutes,
  jobControlRoutes,
  jobChangeRoutes,
  queueRoutes,
  queueChangeRoutes,
  clusterRoutes,
  topologyRoutes,
  compareRoutes,
  usageRoutes,
  gpuRoutes,
  userRoutes,
];

export async function createApp(backend: Backend, settings: AppSettings, log: Log): Promise<App> {
  const notices = new Notices();
  backend.subscribe((event) => notices.onBackendEvent(event));
  const hindsight = new Hindsight(backend, settings.trackRecordFile, log);
  const forecaster = new Forecaster(backend, hindsight, log, () => notices.announce("forecast"));
  const credentials = new Credentials(settings, backend);
  const app = createHttpServer(settings, log);
  const connections = new Connections(app.server);
  const context: Context = { backend, settings, log, credentials, connections, forecaster, notices };

  await app.register(fastifyCookie);
  guard(app, context);
  await describeApi(app, settings.version);
  app.register(
    async (api: App) => {
      for (const addRoutes of API_ROUTES) addRoutes(api, context);
    },
    { prefix: "/api/v1" },
  );
  monitoringRoutes(app, context);
  consoleRoutes(app);
  app.addHook("onClose", () => forecaster.close());
  return app;
}

function createHttpServer({ tls }: AppSettings, log: Log): App {
  const onFailure = failureHandler(log);
  const app: App = fastify({
    ...(tls && { https: tls }),
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: UPLOAD_TIMEOUT_MS,
    connectionTimeout: SILENCE_TIMEOUT_MS,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: MAX_ID_LENGTH },
    frameworkErrors: onFailure,
  });
  parseJson(app);
  app.setValidatorCompiler(requestValidator);
  // The compiler checks answers against their schemas, so it is not done again for each one.
  app.setSerializerCompiler(() => (answer) => JSON.stringify(answer));
  app.setErrorHandler(onFailure);
  app.setNotFoundHandler(({ method, url }) => {
    throw new HeadwayError("not-found", `There is no route ${method} ${url}. See /api/v1/openapi.json.`);
  });
  return app;
}

function parseJson(app: App): void {
  const parse = app.getDefaultJsonParser("error", "error");
  app.addContentTypeParser<string>("application/json", { parseAs: "string" }, (request, text, done) => {
    // Many clients name JSON as the type of every request, also of one without a body.
    if (text === "") done(null, undefined);
    else if (text.length < LARGE_BODY_LENGTH) parse(request, text, done);
    else void ownTurn().then(() => parse(request, text, done));
  });
}

/** Runs before a request's body is read. */
function guard(app: App, { backend, settings, credentials, connections }: Context): void {
  const checkHostAndOrigin = hostAndOriginCheck(settings.allowedHosts);
  app.decorateRequest("caller");
  app.addHook("onRequest", async (request, reply) => {
    reply.headers(SECURITY_HEADERS);
    if (!request.routeOptions.config.anyHost) checkHostAndOrigin(request.headers);
    const credential = await credentials.admit(request);
    if (credential) connections.admit(reply.raw, credential);
  });
  app.addHook("onSend", (request, _reply, answer, done) =>
    done(null, typeof answer === "string" ? concealFrom(request.caller, backend, answer) : answer),
  );
}

async function describeApi(app: App, version: string): Promise<void> {
  await app.register(fastifySwagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Headway", version },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
    transform: (route) => {
      const response = { ...(route.schema?.response as object), default: errorBody.describe("A failure") };
      return jsonSchemaTransform({ ...route, schema: { ...route.schema, response } });
    },
  });
  app.get("/api/v1/openapi.json", { schema: { hide: true } }, () => app.swagger());
}
