import type { FastifyReply } from "fastify";
import type { Accounts, Caller } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { bearerToken, KEY_HEADER } from "../access/credentials.js";
import { SESSION_SECONDS } from "../access/sessions.js";
import type { IssuedToken, ServerInfo } from "../api.js";
import type { App, Context } from "../context.js";
import {
  addedGroup,
  issuedToken,
  newUser,
  serverInfo,
  signIn,
  signInLink,
  userList,
} from "../schemas/access.js";
import { nameParams, noContent } from "../schemas/common.js";
import { isoTime, isoTimeOrNull } from "../views/values.js";

const MAX_SIGN_IN_BYTES = 16_384;
/** Sealed, it must fit in the 4,096 bytes that a browser keeps of a cookie. */
const MAX_SESSION_TOKEN_LENGTH = 2800;

export function sessionRoutes(app: App, context: Context): void {
  const { backend, settings, credentials, connections, notices } = context;
  const { sessions } = credentials;
  const cookieOptions = { httpOnly: true, sameSite: "strict", path: "/api" } as const;
  settings.signOuts.onChange?.(() => connections.end((it) => credentials.isSignedOut(it)));

  app.get(
    "/info",
    { schema: { summary: "The server, and who is asking", response: { 200: serverInfo } } },
    (request): ServerInfo => ({
      version: settings.version,
      mode: backend.mode,
      now: isoTime(backend.now()),
      revision: notices.revision,
      user: { name: request.caller.name, admin: request.caller.admin },
      mayRunCommands: credentials.mayRunCommands(request),
      leading: backend.health().leading,
      legacyBlocking: settings.legacyBlocking,
      schedulerNames: [...settings.schedulerNames],
      notice: settings.notice ?? null,
      runsKnownSince: isoTimeOrNull(backend.ledger.knownSince?.runs),
      canControlJobs: backend.control !== undefined,
      hasAccounts: backend.accounts !== undefined,
    }),
  );

  app.post(
    "/sign-in-links",
    {
      config: { needs: "token" },
      schema: { summary: "A link that signs a browser in, once", response: { 200: signInLink } },
    },
    (request) => {
      const { code, expiresAtMs } = sessions.issueCode(bearerToken(request) ?? "");
      return { path: `/#code=${code}`, expiresAt: isoTime(expiresAtMs / 1000) };
    },
  );

  app.post(
    "/session",
    {
      config: { access: "public" },
      bodyLimit: MAX_SIGN_IN_BYTES,
      schema: {
        summary: "Trade a link's code or a token for the console's cookie",
        security: [],
        body: signIn,
        response: noContent,
      },
    },
    async ({ body, headers }, reply) => {
      const secret = body.secret.trim();
      const token = sessions.redeemCode(secret) ?? secret;
      if (!(await credentials.holderOf(token))) {
        throw new HeadwayError(
          "unauthenticated",
          'That link or token is not valid. A link works once: "headway console" makes a new one.',
        );
      }
      if (token.length > MAX_SESSION_TOKEN_LENGTH) {
        const message = `A token of over ${MAX_SESSION_TOKEN_LENGTH} characters does not fit in a cookie. Use a shorter one, such as a ServiceAccount's.`;
        throw new HeadwayError("invalid", message);
      }
      // Behind a proxy that ends TLS, only the page's origin tells that the browser uses it.
      const secure = settings.tls !== undefined || headers.origin?.startsWith("https:");
      const { cookie, key } = sessions.seal(token);
      reply.setCookie(sessions.cookieName, cookie, { ...cookieOptions, secure, maxAge: SESSION_SECONDS });
      return reply.status(204).header(KEY_HEADER, key).send();
    },
  );

  app.delete(
    "/session",
    { schema: { summary: "Sign the console out", response: noContent } },
    async (request, reply) => {
      const session = credentials.sessionOf(request);
      reply.clearCookie(sessions.cookieName, cookieOptions);
      if (session) {
        connections.spare(reply.raw);
        const stored = credentials.signOuts.add(request.caller.name, session);
        connections.end((it) => credentials.isSignedOut(it));
        await stored;
      }
      return reply.status(204).send();
    },
  );
}

export function userRoutes(app: App, { backend, settings, connections, log }: Context): void {
  function accounts(): Accounts {
    if (backend.accounts) return backend.accounts;
    throw new HeadwayError("unsupported", "This server has one token, and no accounts for users.");
  }

  /** For a user whose token has just been replaced or revoked. The server's own token is not theirs to lose. */
  function endRequestsOf(name: string, reply: FastifyReply): void {
    connections.spare(reply.raw);
    connections.end(({ caller, token }) => caller.name === name && token !== settings.token);
  }

  async function issue(user: Caller, reply: FastifyReply): Promise<IssuedToken> {
    const issued = await accounts().issue(user);
    endRequestsOf(user.name, reply);
    log.info(
      `Token for ${user.admin ? "admin" : "user"} '${user.name}' issued by ${reply.request.caller.name}`,
    );
    return { ...user, ...issued };
  }

  app.get(
    "/users",
    {
      config: { access: "admin" },
      schema: { summary: "The users who have a token", response: { 200: userList } },
    },
    () => ({
      users: accounts()
        .list()
        .map(({ name, admin, createdAt }) => ({ name, admin, createdAt: isoTime(createdAt) })),
    }),
  );

  app.post(
    "/users",
    {
      config: { access: "admin", needs: "token" },
      schema: {
        summary: "Give a Unix user a token, in place of any earlier one",
        body: newUser,
        response: { 201: issuedToken },
      },
    },
    async ({ body }, reply) => reply.status(201).send(await issue(body, reply)),
  );

  app.post(
    "/user-groups",
    {
      config: { access: "admin", needs: "token" },
      schema: {
        summary: "Give a token to each member of a Unix group who has none",
        body: newUser,
        response: { 200: addedGroup },
      },
    },
    async ({ body }, reply) => {
      const members = await accounts().membersOf(body.name);
      const known = new Set(
        accounts()
          .list()
          .map(({ name }) => name),
      );
      const added: IssuedToken[] = [];
      for (const name of members) if (!known.has(name)) added.push(await issue({ ...body, name }, reply));
      return { added, kept: members.filter((name) => known.has(name)) };
    },
  );

  app.delete(
    "/users/:name",
    {
      config: { access: "admin" },
      schema: { summary: "Revoke a user's token", params: nameParams, response: noContent },
    },
    async ({ params, caller }, reply) => {
      await accounts().revoke(params.name);
      endRequestsOf(params.name, reply);
      log.info(`Token of '${params.name}' revoked by ${caller.name}`);
      return reply.status(204).send();
    },
  );
}
