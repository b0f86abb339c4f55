/** Slurm's options as a submission to Headway. */

import { basename, resolve } from "node:path";
import { MAX_NAME_LENGTH } from "../../backend/limits.js";
import { literalPattern } from "../../backend/patterns.js";
import { type ArrayRange, parseArrayRange } from "../../caller/array-range.js";
import { surroundings } from "../../caller/surroundings.js";
import { CPU, GPU, MEMORY } from "../../engine/resources/units.js";
import type { SubmitRequest } from "../../server/api.js";
import { refuse } from "../failure.js";
import { INDEX_DIGITS, jobNumberPattern } from "../ids.js";
import { exportedVariables } from "../options/export.js";
import { type Fields, fillFilePattern, NO_INDEX, numberField } from "../options/file-pattern.js";
import type { JobOptions } from "../options/job-options.js";
import { parseCount, parseOpenMode, parseTime, parseWarning } from "../options/values.js";
import { checkGpuBinding } from "../step/gpus.js";
import { namesakesOf, parseDependencies } from "./dependencies.js";
import { fitToMachine } from "./machine.js";
import { type Shape, shapeOf } from "./shape.js";
import { slurmVariables } from "./variables.js";

/** Only the tasks that srun starts have it. */
export const STEP_VARIABLE = "SLURM_STEP_ID";
const DEFAULT_PRIORITY = 1;
const DEFAULT_NICE = "100";

export type Request = Omit<SubmitRequest, "command">;

/** What `headway submit` was told with its own flags, which beat the directives. */
export interface Overrides extends Pick<SubmitRequest, "name" | "resources"> {
  readonly array?: ArrayRange;
}

export async function requestOf(
  options: JobOptions,
  program: string,
  overrides: Overrides = {},
): Promise<Request> {
  refuseWhatCannotBe(options);
  const shape = withResources(await fitToMachine(options, shapeOf(options)), overrides.resources);
  const name = overrides.name ?? (options.text("job-name") || basename(program)).slice(0, MAX_NAME_LENGTH);
  const array = overrides.array ?? options.read("array", parseArray);
  const { singleton, ...conditions } = options.read("dependency", parseDependencies) ?? parseDependencies("");
  const limit = options.read("time", parseTime);
  const warning = options.read("signal", parseWarning);
  const { cwd, env, umask } = surroundings();
  return {
    name,
    queue: options.text("partition") || undefined,
    priority:
      options.read("priority", (text) => parseCount(text, 0)) ??
      options.read("nice", (text) => DEFAULT_PRIORITY - parseCount(text || DEFAULT_NICE, -Infinity)),
    resources: {
      [CPU]: shape.cpus,
      ...(shape.gpus && { [GPU]: shape.gpus }),
      ...(shape.memory && { [MEMORY]: shape.memory }),
    },
    limit: limit === Infinity ? undefined : limit,
    array,
    ...conditions,
    afterAny: singleton ? [...conditions.afterAny, ...(await namesakesOf(name))] : conditions.afterAny,
    hold: options.has("hold"),
    requeue: !options.has("no-requeue"),
    signal: warning && {
      name: warning.name,
      before: warning.before,
      to: warning.toShell ? "command" : { variable: STEP_VARIABLE },
    },
    cwd: resolve(cwd, options.text("chdir") ?? ""),
    env: options.read("export", (text) => exportedVariables(text, env)) ?? env,
    umask,
    variables: slurmVariables(options, shape, { name, submitDirectory: cwd, indexes: array?.indexes }),
  };
}

function refuseWhatCannotBe(options: JobOptions): void {
  options.refuseUnknown();
  options.refuse("begin", "Headway cannot put off a start.", (text) => /^now(?:\+0+)?$/i.test(text));
  options.refuse("partition", "A job waits in one queue.", (text) => !text.includes(","));
  options.refuse("input", "A job has no input. Redirect it in the script.", (text) =>
    /^(?:\/dev\/null|none)$/.test(text),
  );
  options.refuse(
    "kill-on-invalid-dep",
    "A job is always cancelled once its dependency cannot be met.",
    (text) => text === "yes",
  );
  options.read("gpu-bind", checkGpuBinding);
}

function parseArray(text: string): ArrayRange {
  const array = parseArrayRange(text);
  return (array.indexes.at(-1) ?? 0) < 10 ** INDEX_DIGITS
    ? array
    : refuse(`An index may have at most ${INDEX_DIGITS} digits.`);
}

function withResources(shape: Shape, resources: Overrides["resources"] = {}): Shape {
  const { [CPU]: cpus = shape.cpus, [GPU]: gpus = shape.gpus, [MEMORY]: memory = shape.memory } = resources;
  const share = Math.max(1, Math.floor(cpus / (shape.tasks ?? 1)));
  const cpusPerTask = shape.cpusPerTask && (CPU in resources ? share : shape.cpusPerTask);
  return { ...shape, cpus: Math.ceil(cpus), gpus: Math.ceil(gpus), memory, cpusPerTask };
}

/** Where `--output` and `--error` send a batch job's output, with Slurm's defaults. */
export function logOf(options: JobOptions, { name = "", array }: Request): NonNullable<SubmitRequest["log"]> {
  const number = (width: number): string => (array ? jobNumberPattern(true) : `%${width || ""}i`);
  const fields: Fields = {
    j: number,
    J: number,
    A: (width) => `%${width || ""}i`,
    a: (width) => (array ? `%${width || ""}a` : NO_INDEX),
    N: () => "%h",
    u: () => "%u",
    x: () => literalPattern(name),
    s: () => "batch",
    n: numberField("0"),
    t: numberField("0"),
  };
  const translate = (text: string): string =>
    text === "none" ? "/dev/null" : fillFilePattern(text, fields, literalPattern);
  return {
    path: options.read("output", translate) || (array ? "slurm-%i_%a.out" : "slurm-%i.out"),
    errorPath: options.read("error", translate) || undefined,
    truncate: options.read("open-mode", parseOpenMode) !== "append",
  };
}
