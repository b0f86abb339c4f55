import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gpus, lab, UNTIL_FINISHED } from "./support.js";

test("cancelling running and waiting jobs together starts none of the waiting ones", async () => {
  const { server, ok } = await lab();
  const ids = [];
  for (let count = 0; count < 4; count++) ids.push(await server.submit(UNTIL_FINISHED, gpus(1)));
  for (let count = 0; count < 36; count++) ids.push(await server.submit("touch overwritten", gpus(1)));

  await ok("cancel", ...ids);
  await server.untilState("4", "cancelled");
  expect((await server.jobs()).filter((job) => job.startedAt !== null)).toHaveLength(4);
  expect(existsSync(join(server.dir, "overwritten"))).toBe(false);
});

test("filters pick jobs by queue and state, and a command needs an id or a filter", async () => {
  const { server, run, ok, refused, finish } = await lab();
  await server.api("POST", "/queues", { name: "team" });
  await server.api("POST", "/queues", { name: "vision", parent: "team" });
  await server.submit(`${UNTIL_FINISHED}; exit 3`, { ...gpus(4), queue: "vision" });
  await server.submit("true", { ...gpus(1), queue: "vision", array: { indexes: [0, 1] } });
  await server.submit("true", gpus(1));
  const states = async () => (await server.jobs()).map((job) => job.reason?.code ?? job.state);

  expect(await refused("cancel")).toContain("Say which jobs");
  expect(await refused("cancel -q taem")).toContain("no queue taem");
  expect(await refused("cancel -q", "")).toContain("empty");
  expect((await run("cancel -u somebody")).stderr).toBe("No job to cancel.\n");
  expect((await run("hold --mine")).stderr).toBe("Held 3 jobs.\n");
  await ok("release -q default");
  expect(await states()).toEqual(["running", "Held", "Held", "Resources"]);
  expect((await run("cancel -q team --state pending")).stderr).toBe("Cancelled 2 jobs.\n");
  expect(await states()).toEqual(["running", "cancelled", "cancelled", "Resources"]);

  finish();
  await ok("wait -q default");
  expect(await states()).toEqual(["failed", "cancelled", "cancelled", "succeeded"]);
  expect((await run("wait --state failed")).code).toBe(3);
});
