import { delimiter, join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { TestServer } from "../support/server.js";

/** One server for a whole file, like the real Slurm of bench/slurm-cases.js, with the commands installed. */
export function slurmLab() {
  const server = new TestServer(["--cpus", "8", "--gpus", "4", "--memory", "8Gi", "--grace", "2s"]);
  const bin = join(server.dir, "bin");
  const env = { PATH: bin + delimiter + process.env.PATH, HOME: server.dir, HEADWAY_HOME: server.home };
  beforeAll(async () => {
    await server.start();
    await server.api("POST", "/queues", { name: "other" });
    await server.cli(["slurm", "install", bin]);
  });
  afterAll(() => server.dispose());
  return { server, bin, env };
}
