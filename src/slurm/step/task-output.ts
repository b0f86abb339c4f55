/** Where the tasks of a step write. */

import { closeSync, constants, openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { drainPipe, openPipe } from "../../caller/pipes.js";
import { refuse } from "../failure.js";
import { fillFilePattern, NO_INDEX, numberField } from "../options/file-pattern.js";
import type { JobOptions } from "../options/job-options.js";
import { parseOpenMode } from "../options/values.js";

const LONGEST_LINE = 64 * 1024;

export class TaskOutput {
  private readonly files = new Map<string, number>();
  private readonly labelled: (() => Promise<void>)[] = [];

  constructor(
    private readonly options: JobOptions,
    private readonly cwd: string,
  ) {}

  /** Calls `start` with the descriptors for the output and errors of the task that has these variables. */
  connect<T>(env: Readonly<Record<string, string | undefined>>, start: (stdio: number[]) => T): T {
    const output = this.open("output", env);
    const targets = [output ?? 1, this.open("error", env) ?? output ?? 2];
    if (!this.options.has("label")) return start(targets);
    const label = `${env.SLURM_PROCID?.padStart(String(Number(env.SLURM_NTASKS) - 1).length)}: `;
    const pipes = targets.map((target) => this.labelling(label, target));
    try {
      return start(pipes);
    } finally {
      for (const pipe of pipes) closeSync(pipe);
    }
  }

  /** Once the tasks have ended. */
  async flush(): Promise<void> {
    await Promise.all(this.labelled.map((finish) => finish()));
  }

  private open(option: string, env: Readonly<Record<string, string | undefined>>): number | undefined {
    const pattern = this.options.text(option);
    if (!pattern || pattern === "all") return undefined;
    const { SLURM_JOB_ID: id = "", SLURM_STEP_ID: step = "" } = env;
    const name = fillFilePattern(pattern, {
      j: numberField(id),
      J: (width) => `${id.padStart(width, "0")}.${step}`,
      A: numberField(env.SLURM_ARRAY_JOB_ID ?? id),
      a: numberField(env.SLURM_ARRAY_TASK_ID ?? NO_INDEX),
      s: numberField(step),
      t: numberField(env.SLURM_PROCID ?? ""),
      n: numberField("0"),
      N: () => env.SLURMD_NODENAME ?? "",
      u: () => env.SLURM_JOB_USER ?? "",
      x: () => env.SLURM_JOB_NAME ?? "",
    });
    const path = pattern === "none" ? "/dev/null" : resolve(this.cwd, name);
    const appends = (this.options.read("open-mode", parseOpenMode) ?? env.SLURM_OPEN_MODE)?.startsWith("a");
    const { O_WRONLY, O_CREAT, O_APPEND, O_TRUNC } = constants;
    try {
      const file =
        this.files.get(path) ?? openSync(path, O_WRONLY | O_CREAT | O_APPEND | (appends ? 0 : O_TRUNC));
      this.files.set(path, file);
      return file;
    } catch (error) {
      return refuse(`Could not open the file for --${option}: ${(error as Error).message}`);
    }
  }

  private labelling(label: string, target: number): number {
    const { ours, theirs } = openPipe("from-child");
    const stream = [undefined, process.stdout, process.stderr][target];
    const write = (lines: readonly string[]): void => {
      const bytes = Buffer.from(lines.map((line) => `${label}${line}\n`).join(""), "latin1");
      if (stream) stream.write(bytes);
      else writeSync(target, bytes);
    };
    let unfinished = "";
    ours.setEncoding("latin1").on("data", (text: string) => {
      const lines = (unfinished + text).split("\n");
      unfinished = (lines.at(-1)?.length ?? 0) > LONGEST_LINE ? "" : (lines.pop() ?? "");
      write(lines);
    });
    this.labelled.push(async () => {
      await drainPipe(ours);
      if (unfinished) write([unfinished]);
    });
    return theirs;
  }
}
