import { createHash, timingSafeEqual } from "node:crypto";
import type { FastifyRequest } from "fastify";
import type { Backend, Caller, SharedText } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { type Session, Sessions } from "./sessions.js";
import { SignOuts } from "./sign-outs.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Default: `user`, anybody with a credential. */
    access?: "public" | "user" | "admin";
    /**
     * What the console's cookie needs beside it. A browser sends the cookie to every port of the host, so alone
     * it must not run commands: that takes its `key`, which only the console's own origin holds. And it is
     * never traded for another credential: that takes a `token`.
     */
    needs?: "key" | "token";
    /** For probes, which may come under any name. */
    anyHost?: boolean;
  }

  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}

/** What a request was let in with. */
export interface Credential {
  readonly caller: Caller;
  readonly token: string;
  /** If the token came in the console's cookie. */
  readonly session?: Session;
}

export const KEY_HEADER = "headway-key";

function digest(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

export function bearerToken(request: FastifyRequest): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

/** Tells who a request comes from, and whether they may use its route. */
export class Credentials {
  readonly sessions: Sessions;
  readonly signOuts: SignOuts;
  private readonly ownDigest: Buffer;
  private readonly owner: Caller;

  constructor(
    server: { readonly token: string; readonly owner: Caller; readonly signOuts: SharedText },
    private readonly backend: Pick<Backend, "accounts" | "identify">,
  ) {
    this.sessions = new Sessions(server.token);
    this.signOuts = new SignOuts(server.signOuts);
    this.ownDigest = digest(server.token);
    this.owner = server.owner;
  }

  async holderOf(token: string): Promise<Caller | undefined> {
    if (timingSafeEqual(digest(token), this.ownDigest)) return this.owner;
    return this.backend.accounts?.authenticate(token) ?? this.backend.identify?.(token);
  }

  /** Returns nothing for a public route. */
  async admit(request: FastifyRequest): Promise<Credential | undefined> {
    const { access = "user", needs } = request.routeOptions.config;
    if (access === "public") return undefined;

    const bearer = bearerToken(request);
    const session = bearer !== undefined || needs === "token" ? undefined : this.sessionOf(request);
    const token = bearer ?? session?.token;
    if (token === undefined) {
      throw new HeadwayError("unauthenticated", 'This needs a token: send "Authorization: Bearer TOKEN".');
    }
    const caller = await this.holderOf(token);
    if (!caller) {
      throw new HeadwayError("unauthenticated", "The token is not valid for this server, or it was revoked.");
    }
    const credential = { caller, token, session };
    if (this.isSignedOut(credential))
      throw new HeadwayError("unauthenticated", "This session was signed out.");
    if (needs === "key" && !this.mayRunCommands(request)) {
      throw new HeadwayError(
        "unauthenticated",
        "The console's cookie alone cannot run commands. Sign in again, or send a token.",
      );
    }
    if (access === "admin" && !caller.admin) {
      throw new HeadwayError("forbidden", `Only an admin may do this, and ${caller.name} is not one.`);
    }
    request.caller = caller;
    return credential;
  }

  /** For a request that has been let in. */
  mayRunCommands(request: FastifyRequest): boolean {
    if (bearerToken(request) !== undefined) return true;
    const session = this.sessionOf(request);
    const key = String(request.headers[KEY_HEADER]);
    return session !== undefined && timingSafeEqual(digest(key), digest(this.sessions.keyOf(session)));
  }

  isSignedOut({ caller, session }: Credential): boolean {
    return session !== undefined && this.signOuts.has(caller.name, session);
  }

  sessionOf(request: FastifyRequest): Session | undefined {
    const cookie = request.cookies[this.sessions.cookieName];
    if (cookie === undefined) return undefined;
    const onlyReads = request.method === "GET" || request.method === "HEAD";
    if (!onlyReads && request.headers.origin === undefined) {
      throw new HeadwayError("forbidden", "A change made with the console's cookie needs an Origin header.");
    }
    return this.sessions.unseal(cookie);
  }
}
