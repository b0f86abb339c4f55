import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../support/server.js";
import { failureOf, MACHINE } from "./scenes.js";

const JOB = { command: ["true"], cwd: "/" };
const indexes = (count: number) => Array.from({ length: count }, (_, index) => index);
const fields = (count: number) => Object.fromEntries(indexes(count).map((index) => [`r${index}`, 0]));

test("requests past a limit are refused briefly by a server that has 256 MB, and it serves on", async () => {
  const server = await startServer(MACHINE, { NODE_OPTIONS: "--max-old-space-size=256" });
  onTestFinished(() => server.dispose());
  const gangs = { ...JOB, replicas: 1000, resources: { cpu: 0.001 }, array: { indexes: indexes(100_000) } };

  for (const [path, body, cause] of [
    ["/jobs", { ...JOB, env: { BIG: "x".repeat(20 << 20) } }, "limit of 4MiB"],
    ["/jobs", { ...JOB, command: Array(2_000_000).fill(1) }, "limit of 250000 values"],
    ["/jobs", { ...JOB, command: Array(199_000).fill(1) }, "command.0: "],
    ["/jobs", { ...JOB, ...fields(50_000) }, "body: has no field named "],
    ["/jobs", { ...JOB, resources: fields(101) }, "at most 100 resources"],
    ["/jobs", { ...JOB, array: { indexes: indexes(100_001) } }, "100000"],
    ["/jobs", gangs, "times their replicas may be at most 1000000"],
    ["/jobs/preview", gangs, "times their replicas"],
  ] as const) {
    const { kind, message } = await failureOf(server.request("POST", path, { body }));
    expect({ kind, message }).toEqual({ kind: "invalid", message: expect.stringContaining(cause) });
    expect(message.length).toBeLessThan(2000);
  }
  await server.untilState(await server.submit("true"), "succeeded");
});

test("a client that is still sending gets to read why it was refused", async () => {
  const server = await startServer(MACHINE);
  onTestFinished(() => server.dispose());
  const body = { ...JOB, env: { BIG: "x".repeat(20 << 20) } };

  expect(await failureOf(server.request("POST", "/jobs", { body, token: "wrong" }))).toMatchObject({
    status: 401,
  });
});
