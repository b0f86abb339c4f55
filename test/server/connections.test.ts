import { once } from "node:events";
import { createServer, get, type IncomingMessage } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Connections } from "../../src/server/access/connections.js";
import { until } from "../support/server.js";

/** A request's path is its user. One that is let in stays open. */
async function smallServer() {
  const server = createServer((request, response) => {
    const name = request.url?.slice(1) ?? "";
    try {
      connections.admit(response, { caller: { name, admin: name === "admin" }, token: name });
      response.flushHeaders();
    } catch {
      response.writeHead(503).end();
    }
  });
  const limits = { connections: 8, requests: 4, requestsOfUsers: 3, requestsOfAUser: 2 };
  const connections = new Connections(server, limits);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const open = (name: string) =>
    new Promise<IncomingMessage>((resolve) =>
      get(`http://127.0.0.1:${port}/${name}`, { agent: false }, resolve),
    );
  return { port, open };
}

test("one user cannot take all requests, nor all users together those of an admin", async () => {
  const { open } = await smallServer();
  const answers = [];
  for (const name of ["analyst", "analyst", "analyst", "intern", "intern", "admin"])
    answers.push(await open(name));
  expect(answers.map((it) => it.statusCode)).toEqual([200, 200, 503, 200, 503, 200]);

  answers[0]?.destroy();
  answers[5]?.destroy();
  await until(async () => (await open("analyst")).statusCode === 200);
});

test("silent connections make way for new ones, and push out no request", async () => {
  const { port, open } = await smallServer();
  const working = await open("analyst");
  const silent = Array.from({ length: 20 }, () =>
    connect(port, "127.0.0.1")
      .on("error", () => {})
      .resume(),
  );
  await until(() => silent.filter((socket) => socket.destroyed).length === 13);

  expect((await open("admin")).statusCode).toBe(200);
  expect(working.destroyed).toBe(false);
});
