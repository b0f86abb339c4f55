import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { SESSION_SECONDS, Sessions } from "../../src/server/access/sessions.js";
import { SignOuts } from "../../src/server/access/sign-outs.js";
import { startServer, type TestServer } from "../support/server.js";
import { failureOf, freshServer, MACHINE, statusWithHost, submitGpuJob } from "./scenes.js";

let server: TestServer;
beforeAll(async () => {
  server = await startServer([...MACHINE, "--allow-host", "gpu.example"]);
});
afterAll(() => server.dispose());

function postSecret(secret: string, to = server) {
  return to.request("POST", "/session", { token: null, body: { secret } });
}

async function signIn(secret: string, to = server) {
  const response = await postSecret(secret, to);
  expect(response.status).toBe(204);
  return response.headers.get("set-cookie")?.split(";")[0] ?? "";
}

function asBrowser(cookie: string, body?: unknown) {
  return { token: null, body, headers: { cookie, origin: server.url } };
}

describe("tokens", () => {
  test("only the probes and sign-in answer without one", async () => {
    const { paths } = await server.api("GET", "/openapi.json");
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods as object).map(
        (method) => [method.toUpperCase(), path.replace(/{\w+}/, "1")] as const,
      ),
    );
    const open = [];
    for (const [method, path] of [...routes, ["GET", "/api/v1/openapi.json"]]) {
      const response = await fetch(server.url + path, { method });
      if (response.status !== 401) open.push(`${method} ${path}`);
    }
    expect(routes.length).toBeGreaterThan(30);
    expect(open.sort()).toEqual(["GET /healthz", "GET /readyz", "POST /api/v1/session"]);
    expect((await fetch(`${server.url}/healthz`, { method: "HEAD" })).status).toBe(200);
  });

  test("a wrong one is refused", async () => {
    const failure = await failureOf(server.request("GET", "/info", { token: `${server.token}x` }));
    expect(failure).toMatchObject({ status: 401, kind: "unauthenticated" });
  });

  test("--public-metrics opens /metrics and nothing else", async () => {
    const open = await freshServer("--public-metrics");
    expect((await fetch(`${open.url}/metrics`)).status).toBe(200);
    expect((await open.request("GET", "/jobs", { token: null })).status).toBe(401);
  });
});

// Only root may serve other users.
describe.runIf(process.getuid?.() === 0)("a user who is not an admin", () => {
  const issueToken = async () => (await server.api("POST", "/users", { name: "nobody" })).token;

  test("may read, but not change queues, users or the jobs of others", async () => {
    const token = await issueToken();
    const id = await submitGpuJob(server, 1);
    for (const [method, path, body] of [
      ["POST", "/queues", { name: "mine" }],
      ["PATCH", "/queues/default", { weight: 9 }],
      ["DELETE", "/queues/default"],
      ["POST", "/apply", {}],
      ["GET", "/users"],
      ["POST", "/users", { name: "nobody", admin: true }],
      ["DELETE", "/users/nobody"],
      ["POST", `/jobs/${id}/cancel`],
      ["POST", `/jobs/${id}/priority`, { priority: 0 }],
      ["GET", `/jobs/${id}/log`],
    ] as const) {
      expect(await failureOf(server.request(method, path, { token, body })), path).toMatchObject({
        status: 403,
      });
    }
    const seen = await (await server.request("GET", `/jobs/${id}`, { token })).json();
    expect(seen).toMatchObject({ id, state: "running", command: null });
    expect((await server.job(id)).command).toEqual(["sleep", "600"]);
  });

  test("is signed out everywhere when their token is revoked", async () => {
    const token = await issueToken();
    const cookie = await signIn(token);
    const info = await (await server.request("GET", "/info", asBrowser(cookie))).json();
    expect(info).toMatchObject({ user: { name: "nobody", admin: false } });

    await server.api("DELETE", "/users/nobody");
    expect((await server.request("GET", "/info", { token })).status).toBe(401);
    expect((await server.request("GET", "/info", asBrowser(cookie))).status).toBe(401);
  });

  test.each([
    ["revoked", () => server.api("DELETE", "/users/nobody")],
    ["replaced", issueToken],
  ])("loses their open logs, events and waits when their token is %s", async (_, endToken) => {
    const token = await issueToken();
    const body = { command: ["sleep", "600"], cwd: "/", resources: { cpu: 0 } };
    const { id } = await (await server.request("POST", "/jobs", { token, body })).json();
    const waiting = server.request("GET", `/jobs/${id}/wait?timeout=300`, { token }).catch(() => "broken");
    const streams = [
      await server.request("GET", `/jobs/${id}/log?follow=true`, { token }),
      await server.request("GET", "/events", asBrowser(await signIn(token))),
    ].map((stream) => stream.text().catch(() => "broken"));
    const ofAdmin = await server.request("GET", `/jobs/${id}/log?follow=true`);

    await endToken();
    expect(await Promise.all([waiting, ...streams])).toEqual(["broken", "broken", "broken"]);
    await server.api("POST", `/jobs/${id}/cancel`);
    expect(await ofAdmin.text()).toBe("");
  });

  test("changes only their own jobs with a filter", async () => {
    const token = await issueToken();
    const theirs = await server.submit("sleep 600", { resources: { cpu: 0 } });
    await server.request("POST", "/jobs", { token, body: { command: ["true"], cwd: "/", after: [theirs] } });
    const cancel = (filter: object) => server.request("POST", "/jobs/cancel", { token, body: { filter } });

    expect((await cancel({ user: null })).status).toBe(403);
    expect(await (await cancel({ queue: "default" })).json()).toMatchObject({ jobs: 1 });
    expect((await server.job(theirs)).state).toBe("running");
  });
});

describe("the console's sign-in", () => {
  test("a link works once, and gives a cookie that scripts and other sites cannot use", async () => {
    const code = (await server.api("POST", "/sign-in-links")).path.replace("/#code=", "");
    const cookie = (await postSecret(code)).headers.get("set-cookie");
    expect(cookie).toMatch(/; HttpOnly/);
    expect(cookie).toMatch(/; SameSite=Strict/);
    expect(cookie).not.toContain(server.token);
    expect((await postSecret(code)).status).toBe(401);
  });

  test("the cookie changes queues, but neither runs commands nor gets tokens", async () => {
    const cookie = await signIn(server.token);
    const status = async (path: string, body?: unknown) =>
      (await server.request("POST", path, asBrowser(cookie, body))).status;
    expect(await status("/queues", { name: "from-console" })).toBe(200);
    expect(await status("/jobs", { command: ["true"], cwd: "/" })).toBe(401);
    expect(await status("/users", { name: "nobody" })).toBe(401);
    expect(await status("/sign-in-links")).toBe(401);
  });

  test("the cookie runs commands only with its own key, and even then gets no tokens", async () => {
    async function newSession() {
      const { headers } = await postSecret(server.token);
      return { cookie: headers.get("set-cookie")?.split(";")[0], "headway-key": headers.get("headway-key") };
    }
    const [own, other] = [await newSession(), await newSession()];
    const job = { command: ["true"], cwd: "/" };
    const ended = await server.untilState(await server.submit("true"), "succeeded");
    const send = (session, method: string, path: string, body?: unknown) =>
      server.request(method, path, { token: null, body, headers: { ...session, origin: server.url } });
    const statuses = async (session) => [
      (await send(session, "POST", "/jobs", job)).status,
      (await send(session, "POST", `/jobs/${ended.id}/rerun`, {})).status,
      (await send(session, "GET", "/login")).status,
    ];

    expect(await statuses(own)).toEqual([201, 201, 200]);
    expect(await statuses({ cookie: own.cookie })).toEqual([401, 401, 401]);
    expect(await statuses({ ...other, cookie: own.cookie })).toEqual([401, 401, 401]);
    expect(await statuses({ "headway-key": own["headway-key"] })).toEqual([401, 401, 401]);
    expect((await send(own, "POST", "/sign-in-links")).status).toBe(401);
    expect((await send({ cookie: own.cookie }, "GET", `/jobs/${ended.id}/log`)).status).toBe(200);

    await send(own, "DELETE", "/session");
    expect(await statuses(own)).toEqual([401, 401, 401]);
  });

  test("a change by cookie must come from the console's own origin", async () => {
    const cookie = await signIn(server.token);
    for (const origin of [undefined, "null", "http://other.example", "http://127.0.0.1:1"]) {
      const headers = { cookie, ...(origin && { origin }) };
      const response = await server.request("POST", "/queues", { token: null, headers, body: { name: "x" } });
      expect(response.status, origin).toBe(403);
    }
  });

  test("a session outlives a restart, and so does its sign-out, which ends its streams and no other session", async () => {
    const own = await freshServer();
    const [kept, ended] = [await signIn(own.token, own), await signIn(own.token, own)];
    const send = (cookie: string, method: string, path: string) =>
      own.request(method, path, { token: null, headers: { cookie, origin: own.url } });
    const statuses = () =>
      Promise.all([kept, ended].map(async (it) => (await send(it, "GET", "/info")).status));
    const events = (await send(ended, "GET", "/events")).text().catch(() => "broken");

    expect((await send(ended, "DELETE", "/session")).status).toBe(204);
    expect([await events, await statuses()]).toEqual(["broken", [200, 401]]);
    await own.restart();
    expect(await statuses()).toEqual([200, 401]);
  });

  test("the list of sign-outs stays short, and forgets none of them", async () => {
    const stored = {
      text: "",
      async update(change) {
        stored.text = change(stored.text);
      },
    };
    const sessions = Array.from({ length: 250 }, (_, id) => ({
      id: `${id}`,
      token: "",
      expiresAtMs: 1e13 + id,
    }));
    for (const session of sessions) await new SignOuts(stored).add("analyst", session);

    const signOuts = new SignOuts(stored);
    expect(JSON.parse(stored.text).length).toBeLessThanOrEqual(100);
    expect(sessions.filter((session) => !signOuts.has("analyst", session))).toEqual([]);
    expect(signOuts.has("intern", { id: "other", token: "", expiresAtMs: 1e13 })).toBe(false);
  });

  test("links and sessions expire, and another server's session is worthless", ({ onTestFinished }) => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const sessions = new Sessions("the server's token");
    const { code } = sessions.issueCode("analyst's token");
    const { cookie } = sessions.seal("analyst's token");

    expect(new Sessions("another server's token").unseal(cookie)).toBeUndefined();
    expect(sessions.unseal("")).toBeUndefined();
    vi.advanceTimersByTime(11 * 60_000);
    expect(sessions.redeemCode(code)).toBeUndefined();
    expect(sessions.unseal(cookie)?.token).toBe("analyst's token");
    vi.advanceTimersByTime(SESSION_SECONDS * 1000);
    expect(sessions.unseal(cookie)).toBeUndefined();
  });
});

test.each([
  ["localhost:9000", 200],
  ["[::1]:9000", 200],
  ["GPU.example", 200],
  ["rebound.example", 403],
  ["localhost.rebound.example", 403],
  ["127.0.0.1.rebound.example", 403],
])("a request for the host %s gets %i", async (host, status) => {
  expect(await statusWithHost(server, "/api/v1/info", host)).toBe(status);
  expect(await statusWithHost(server, "/healthz", host)).toBe(200);
});

test("pages and answers carry a policy that allows no inline or foreign code", async () => {
  for (const response of [await fetch(server.url), await server.request("GET", "/jobs")]) {
    const policy = response.headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'self';.*frame-ancestors 'none'/);
    expect(policy).not.toContain("unsafe");
    expect(response.headers.get("x-content-type-options")).toBe("nosniff");
  }
});
