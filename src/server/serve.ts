import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { type AddressInfo, isIPv6 } from "node:net";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import type { Backend, Caller, Log } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import type { openKubernetesBackend } from "../kubernetes/index.js";
import type { LocalOptions } from "../local/index.js";
import { createApp } from "./app.js";
import type { App, AppSettings } from "./context.js";
import { ownToken, publishAddress, readSettingFile, readToken, signOutFile } from "./state-files.js";

type KubernetesOptions = Parameters<typeof openKubernetesBackend>[0];
type Shared = "home" | "log" | "legacyBlocking";

export type DriverOptions =
  | ({ readonly mode: "local" } & Omit<LocalOptions, Shared>)
  | ({ readonly mode: "kubernetes"; readonly schedulerNames: readonly string[] } & Omit<
      KubernetesOptions,
      Shared
    >);

export interface ServeOptions {
  readonly home: string;
  readonly driver: DriverOptions;
  readonly legacyBlocking: boolean;
  readonly host: string;
  readonly port: number;
  readonly allowedHosts: readonly string[];
  readonly tlsFiles: { readonly cert: string; readonly key: string } | undefined;
  readonly tokenFile: string | undefined;
  readonly publicMetrics: boolean;
  readonly notice: string | undefined;
}

export interface RunningServer {
  /** Running jobs go on. */
  stop(): Promise<void>;
}

/** One file may hold the key too, which is no business of clients. */
const CERTIFICATES = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

const LOOPBACK_OF_WILDCARD = new Map([
  ["0.0.0.0", "127.0.0.1"],
  ["::", "::1"],
]);

/** Resolves once clients can find the server and use it. */
export async function startServer(options: ServeOptions, log: Log): Promise<RunningServer> {
  const { home, driver, host } = options;
  const tls = options.tlsFiles && readTls(options.tlsFiles);
  const givenToken = options.tokenFile === undefined ? undefined : readToken(options.tokenFile);

  // This refuses a second server on the same state, so nothing there is touched before it.
  const { backend, owner } = await openBackend(options, log);
  let app: App | undefined;
  try {
    const token = givenToken ?? ownToken(home);
    const settings: AppSettings = {
      version: readVersion(),
      token,
      owner,
      signOuts: backend.signOuts ?? signOutFile(home),
      trackRecordFile: join(home, "forecasts.json"),
      tls,
      allowedHosts: [host, ...options.allowedHosts],
      publicMetrics: options.publicMetrics,
      legacyBlocking: options.legacyBlocking,
      schedulerNames: driver.mode === "kubernetes" ? driver.schedulerNames : [],
      notice: options.notice,
    };
    app = await createApp(backend, settings, log);
    const { address, port } = await listen(app, options);
    if (!tls && !/^(127\.|::1$)/.test(address)) {
      log.warn(`Listening on ${address} without TLS: tokens cross the network in the clear. See --tls-cert.`);
    }

    const name = LOOPBACK_OF_WILDCARD.get(host) ?? host;
    const url = `${tls ? "https" : "http"}://${isIPv6(name) ? `[${name}]` : name}:${port}`;
    const certificate = tls?.cert.match(CERTIFICATES)?.join("\n");
    backend.accounts?.setAddress({ url, certificate });
    const unpublish = publishAddress(home, { url, token, certificate });
    log.info(`Headway ${settings.version} is ready at ${url}, with its state in ${home}`);
    return {
      stop: async () => {
        unpublish();
        backend.accounts?.setAddress(undefined);
        await app?.close();
        await backend.close();
      },
    };
  } catch (error) {
    await app?.close();
    await backend.close();
    throw error;
  }
}

/** Only the driver in use is loaded: each takes time and memory. */
async function openBackend(
  { driver, home, legacyBlocking }: ServeOptions,
  log: Log,
): Promise<{ backend: Backend; owner: Caller }> {
  if (driver.mode === "kubernetes") {
    const { openKubernetesBackend } = await import("../kubernetes/index.js");
    const backend = await openKubernetesBackend({ ...driver, home, legacyBlocking, log });
    return { backend, owner: { name: "admin", admin: true } };
  }
  const { openLocalBackend, serverOwner } = await import("../local/index.js");
  return { backend: await openLocalBackend({ ...driver, home, legacyBlocking, log }), owner: serverOwner() };
}

async function listen(app: App, { host, port }: ServeOptions): Promise<AddressInfo> {
  await app.ready();
  try {
    await app.listen({ host, port });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "EADDRINUSE")
      throw new HeadwayError("invalid", `Cannot listen on ${host}, port ${port}: ${message}`);
    throw new HeadwayError(
      "conflict",
      `Port ${port} on ${host} is in use. Choose another with --port; 0 picks a free one.`,
    );
  }
  return app.server.address() as AddressInfo;
}

function readTls(files: NonNullable<ServeOptions["tlsFiles"]>): AppSettings["tls"] {
  const tls = {
    cert: readSettingFile(files.cert, "TLS certificate"),
    key: readSettingFile(files.key, "TLS key"),
  };
  try {
    new X509Certificate(tls.cert);
    createSecureContext(tls);
  } catch (error) {
    const cause = (error as Error).message;
    throw new HeadwayError(
      "invalid",
      `${files.cert} and ${files.key} are not a PEM certificate and its key: ${cause}`,
    );
  }
  return tls;
}

function readVersion(): string {
  return JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version;
}
