import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HeadwayError } from "../backend/errors.js";
import { MACHINE_STATE_DIRECTORY, stateDirectory } from "../backend/home.js";
import type { ServerAddress } from "../server/api.js";
import { findMachineServers } from "./machine-server.js";

/** Nothing answered, or the connection broke. The server may be restarting. */
export class ServerUnreachable extends HeadwayError {
  constructor(message: string, options?: ErrorOptions) {
    super("unavailable", message, options);
  }
}

export const HOW_TO_START =
  "Start one with 'headway serve', or set HEADWAY_URL and HEADWAY_TOKEN to use another.";

/** From HEADWAY_URL and HEADWAY_TOKEN, and for what they leave out from the running server's own files. */
export function findServer(env: NodeJS.ProcessEnv): ServerAddress {
  const url = env.HEADWAY_URL?.trim() ? parseUrl(env.HEADWAY_URL.trim()) : undefined;
  const token = env.HEADWAY_TOKEN?.trim();
  if (token && !/^[!-~]+$/.test(token)) {
    throw new HeadwayError(
      "invalid",
      "HEADWAY_TOKEN is not a token: it has spaces or other stray characters.",
    );
  }
  if (url && token) return { url, token };

  const own = findOnThisMachine(env, token);
  // A file's token is never sent to another address than the file's.
  if (url && (own instanceof HeadwayError || url !== own.url)) {
    throw new HeadwayError("unauthenticated", "HEADWAY_URL is set, so HEADWAY_TOKEN must be set too.");
  }
  if (own instanceof HeadwayError) throw own;
  return token ? { ...own, token } : own;
}

/** The caller's own server, else one that root runs for them, else why there is none. */
function findOnThisMachine(
  env: NodeJS.ProcessEnv,
  givenToken: string | undefined,
): ServerAddress | HeadwayError {
  const file = join(stateDirectory(env), "server.json");
  const own = readServerFile(file);
  if (typeof own === "object") return own;
  const machines = findMachineServers(env);
  for (const { address, token = givenToken } of machines) if (address && token) return { ...address, token };
  const service = env.HEADWAY_HOME ? own : readServerFile(join(MACHINE_STATE_DIRECTORY, "server.json"));
  if (typeof service === "object") return service;

  if (machines.some(({ token }) => token !== undefined)) {
    return new ServerUnreachable("This machine's server is not running. Ask an admin to start it.");
  }
  if (machines.length > 0 || service === "private") {
    const name = env.USER ?? "YOUR_NAME";
    return new HeadwayError(
      "unauthenticated",
      `This machine's server belongs to another user, and has no token for you. Ask an admin to run: headway user add ${name}`,
    );
  }
  return new ServerUnreachable(`No server is running: there is no ${file}. ${HOW_TO_START}`);
}

function parseUrl(text: string): string {
  const full = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new HeadwayError("invalid", `HEADWAY_URL must be like http://host:port, not '${text}'.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function readServerFile(file: string): ServerAddress | "absent" | "private" {
  try {
    const { url, token, certificate } = JSON.parse(readFileSync(file, "utf8"));
    if (typeof token !== "string") throw new Error("it has no token");
    return { url: parseUrl(url), token, certificate };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return "absent";
    if (code === "EACCES") return "private";
    throw new ServerUnreachable(`${file} is damaged. 'headway serve' writes it anew.`, { cause: error });
  }
}
