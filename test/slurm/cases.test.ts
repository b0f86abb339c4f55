import { expect, test } from "vitest";
import { readCases, runCase } from "./cases.js";
import { slurmLab } from "./lab.js";

const { server, env } = slurmLab();

test.each(readCases().map((each) => [each.name, each]))("as in a real Slurm: %s", async (_, session) => {
  const { output, stderr } = await runCase(session, server.dir, env);
  expect(output, stderr).toBe(session.output);
});
