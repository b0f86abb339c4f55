import { afterAll, afterEach, beforeAll } from "vitest";
import { TestServer, until } from "../support/server.js";

/** One server for all the tests of a suite. Each finds it without unfinished jobs, and with `default` alone. */
export function sharedLab(flags = ["--gpus", "8"], env = {}) {
  const server = new TestServer(["--cpus", "16", "--memory", "64Gi", ...flags], env);
  beforeAll(async () => void (await server.start()));
  afterAll(() => server.dispose());
  afterEach(async () => {
    await server.api("POST", "/jobs/cancel", { filter: { user: null } });
    await until(async () => (await server.jobs("state=running&limit=1")).length === 0, "jobs to end");
    const { queues, root } = await server.api("GET", "/queues");
    const names = [...queues.map(({ name }) => name).reverse(), ...(root ? ["root"] : [])];
    for (const name of names) if (name !== "default") await server.api("DELETE", `/queues/${name}`);
  });
  return server;
}
