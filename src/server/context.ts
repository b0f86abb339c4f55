import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Backend, Caller, Log, SharedText } from "../backend/backend.js";
import type { Connections } from "./access/connections.js";
import type { Credentials } from "./access/credentials.js";
import type { Forecaster } from "./forecast/forecaster.js";
import type { Notices } from "./notices.js";

export interface AppSettings {
  readonly version: string;
  /** The server's own token, which belongs to `owner`. */
  readonly token: string;
  readonly owner: Caller;
  readonly signOuts: SharedText;
  /** Where it keeps how its forecasts turned out. */
  readonly trackRecordFile: string;
  readonly allowedHosts: readonly string[];
  readonly tls: { readonly cert: string; readonly key: string } | undefined;
  readonly publicMetrics: boolean;
  readonly legacyBlocking: boolean;
  readonly schedulerNames: readonly string[];
  readonly notice: string | undefined;
}

/** What routes work with. */
export interface Context {
  readonly backend: Backend;
  readonly settings: AppSettings;
  readonly log: Log;
  readonly credentials: Credentials;
  readonly connections: Connections;
  readonly forecaster: Forecaster;
  readonly notices: Notices;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;
