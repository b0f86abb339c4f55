import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { condaPrefix, provideFromConda } from "../support/conda.js";
import { resultOf } from "../support/server.js";
import { slurmLab } from "./lab.js";

const PREFIX = condaPrefix("slurm-clients");
const missing = () => ["python", "dask"].filter((name) => !existsSync(join(PREFIX, "bin", name)));
const problem = await provideFromConda(PREFIX, ["submitit=1.5", "dask-jobqueue=0.9"], missing);
if (problem && process.env.CI) throw new Error(problem);
if (problem) console.error(`Skipping the tests with submitit and Dask: ${problem}`);

describe.skipIf(problem)("unchanged, from conda-forge", { timeout: 180_000 }, () => {
  const { server, env } = slurmLab();

  async function python(file: string) {
    const script = fileURLToPath(new URL(file, import.meta.url));
    const child = spawn(join(PREFIX, "bin/python"), [script], { cwd: server.dir, env });
    onTestFinished(() => void child.kill());
    const { code, stdout, stderr } = await resultOf(child);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }

  test("submitit gets results, arrays, an exception, several tasks, a cancel, and a requeue at the time limit", async () => {
    expect(await python("with_submitit.py")).toEqual({
      single: [1024, "COMPLETED"],
      array: [
        ["0", 1],
        ["1", 4],
        ["2", 9],
      ],
      exception: [true, "FAILED"],
      tasks: [
        [0, 2, 2],
        [1, 2, 2],
      ],
      cancelled: "CANCELLED",
      requeued: [[1, "1"], true],
    });
  });

  test("dask-jobqueue computes on workers that are jobs, and ends them", async () => {
    const { sum, jobs } = await python("with_dask.py");
    expect([sum, jobs.length]).toEqual([285, 2]);
    for (const id of jobs) {
      expect(await server.api("GET", `/jobs/${id}/wait`)).toMatchObject({ done: true });
      expect(await server.job(id)).toMatchObject({ name: "dask-worker", queue: "other", limit: 1800 });
      expect(readdirSync(join(server.dir, "dask"))).toContain(`dask-worker-${id}.err`);
    }
  });
});
