import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HeadwayError } from "../backend/errors.js";
import { stateDirectory } from "../backend/home.js";

export interface ServerAddress {
  readonly url: string;
  readonly token: string;
  /** PEM, for a server whose certificate no authority has signed. */
  readonly certificate?: string;
}

/** Nothing answered, or the connection broke. The server may be restarting. */
export class ServerUnreachable extends HeadwayError {
  constructor(message: string, options?: ErrorOptions) {
    super("unavailable", message, options);
  }
}

export const HOW_TO_START =
  "Start one with 'headway serve', or set HEADWAY_URL and HEADWAY_TOKEN to use another.";

/** From HEADWAY_URL and HEADWAY_TOKEN, and for what they leave out from the running server's own file. */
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

  const file = join(stateDirectory(env), "server.json");
  const own = readServerFile(file);
  // The file's token is never sent to another address than the file's.
  if (url && url !== own?.url) {
    throw new HeadwayError("unauthenticated", "HEADWAY_URL is set, so HEADWAY_TOKEN must be set too.");
  }
  if (!own) throw new ServerUnreachable(`No server is running: there is no ${file}. ${HOW_TO_START}`);
  return token ? { ...own, token } : own;
}

function parseUrl(text: string): string {
  const full = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new HeadwayError("invalid", `HEADWAY_URL must be like http://host:port, not '${text}'.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function readServerFile(file: string): ServerAddress | undefined {
  try {
    const { url, token, certificate } = JSON.parse(readFileSync(file, "utf8"));
    if (typeof token !== "string") throw new Error("it has no token");
    return { url: parseUrl(url), token, certificate };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    if (code === "EACCES") {
      throw new HeadwayError(
        "unauthenticated",
        `${file} belongs to another user. Ask them for a token, and set HEADWAY_URL and HEADWAY_TOKEN.`,
      );
    }
    throw new ServerUnreachable(`${file} is damaged. 'headway serve' writes it anew.`, { cause: error });
  }
}
