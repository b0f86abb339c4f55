/** A job as flags. */

import { basename } from "node:path";
import type { Command, Option } from "commander";
import { HeadwayError } from "../backend/errors.js";
import { MAX_NAME_LENGTH, MAX_REPLICAS, MAX_RETRIES } from "../backend/limits.js";
import { checkPattern } from "../backend/patterns.js";
import { parseSignal } from "../backend/signals.js";
import { type ArrayRange, parseArrayRange } from "../caller/array-range.js";
import { readScript, type Script } from "../caller/script.js";
import type { Resources } from "../engine/model.js";
import { CPU, GPU, MEMORY } from "../engine/resources/units.js";
import type { ClaimMount } from "../kubernetes/objects/submission.js";
import { addKubernetesOptions, ON_ONE_MACHINE } from "./client/pick.js";
import { readCommandLines } from "./command-lines.js";
import {
  amountFlag,
  changeResources,
  durationFlag,
  flag,
  integerFlag,
  listFlag,
  priorityFlag,
  type ResourceChanges,
  resourcesFlag,
} from "./flags.js";
import { commander } from "./libraries.js";

type Pairs = Record<string, string>;

/** What only Kubernetes takes. */
interface PodOptions {
  readonly image?: string;
  readonly schedulerName?: string;
  readonly volume?: ClaimMount[];
  readonly nodeSelector?: Pairs;
  readonly topology?: string;
}

export interface JobOptions extends PodOptions {
  readonly queue?: string;
  readonly env?: Pairs;
  readonly priority?: number | string;
  readonly name?: string;
  readonly cpus?: number;
  readonly memory?: number;
  readonly gpus?: number;
  readonly resource?: ResourceChanges;
  readonly replicas: number;
  readonly time?: number;
  readonly retries: number;
  readonly array?: ArrayRange;
  readonly after?: string[];
  readonly afterAny?: string[];
  readonly hold?: true;
  readonly each?: string;
  readonly script?: string;
  readonly log?: string;
  readonly signal?: { readonly name: NodeJS.Signals; readonly before: number };
}

export interface JobRequest
  extends Pick<
    JobOptions,
    | "queue"
    | "env"
    | "priority"
    | "name"
    | "replicas"
    | "retries"
    | "array"
    | "after"
    | "afterAny"
    | "hold"
    | "log"
    | "signal"
  > {
  /** With a script, its arguments. */
  readonly command: string[];
  readonly script?: Script;
  /** In place of the command: a shell command for each index of the array. */
  readonly lines?: readonly string[];
  /** Those that were asked for. */
  readonly resources: Resources;
  readonly limit?: number;
  readonly pod: PodOptions;
}

export function addJobOptions(command: Command): Command {
  command
    .optionsGroup("The job:")
    .option("-q, --queue <name>", "the queue (default: the one that names you, else default)")
    .option("-p, --priority <n>", "a number, higher first, or a priority class (default: 1)", priorityFlag)
    .option("--name <text>", "what to call the job (default: the program's name)", flag(parseName))
    .option("--cpus <n>", "CPUs per replica (default: 1)", amountFlag(CPU))
    .option("--memory <size>", "memory per replica, like 16Gi", amountFlag(MEMORY))
    .option("--gpus <n>", "GPUs per replica", amountFlag(GPU))
    .option("--resource <name=n>", "any other resource per replica", resourcesFlag)
    .option("--replicas <n>", "how many copies start together", integerFlag(1, MAX_REPLICAS), 1)
    .option(
      "--time <limit>",
      "stop it after this long, like 90m or 2h. Forecasts and backfill go by it",
      durationFlag,
    )
    .option("--retries <n>", "how often to run it again if it fails", integerFlag(0, MAX_RETRIES), 0)
    .addOption(envOption())
    .option(
      "--array <range>",
      "one job per index, like 0-99, or 0-99%4 for 4 at a time",
      flag(parseArrayRange),
    )
    .option("--after <id>", "start only after these jobs or arrays succeed", listFlag(String))
    .option("--after-any <id>", "start only after these have ended, in whatever way", listFlag(String))
    .option("--hold", "keep it out of line until 'headway release'")
    .addOption(
      new commander.Option(
        "--each <file>",
        "an array with a job for each line of the file, run by sh",
      ).conflicts("script"),
    )
    .option("--script <file>", "run a copy of this file, as it is now. What follows -- is its arguments")
    .optionsGroup(ON_ONE_MACHINE)
    .option(
      "--log <path>",
      "append its output to this file too. %j is the id, %a the array index, %r the replica",
      flag(parseLog),
    )
    .option(
      "--signal <name@time>",
      "send its command this signal so long before the limit, like USR1@5m",
      flag(parseWarning),
    );
  return addKubernetesOptions(command)
    .option("--image <image>", "the container image")
    .option("-n, --namespace <name>", "the namespace (default: the kubeconfig's)")
    .option(
      "--volume <claim:path>",
      "mount a PersistentVolumeClaim. Add :ro for read-only",
      listFlag(parseMount),
    )
    .option("--node-selector <label=value>", "run only on nodes with this label", pairFlag(parseLabels))
    .option("--topology <label>", "keep the replicas on nodes that share this label's value, like one rack")
    .option("--scheduler-name <name>", "the pods' scheduler (default: the server's)")
    .optionsGroup("Options:");
}

export function envOption(): Option {
  return new commander.Option("--env <name=value>", "set a variable. A name alone passes yours on").argParser(
    pairFlag(parseVariable),
  );
}

function parseLog(text: string): string {
  return text === "" ? refuse("It is empty.") : checkPattern(text);
}

function parseWarning(text: string): JobOptions["signal"] {
  const [, name = "", before] = /^(\w+)@(.+)$/.exec(text) ?? [];
  if (before === undefined) refuse("Give a signal and a time, like USR1@5m.");
  return { name: parseSignal(name), before: durationFlag(before) };
}

function refuse(message: string): never {
  throw new HeadwayError("invalid", message);
}

function parseName(text: string): string {
  if (text.length > 0 && text.length <= MAX_NAME_LENGTH) return text;
  throw new HeadwayError("invalid", `A name has 1 to ${MAX_NAME_LENGTH} characters.`);
}

/** For a flag that may be repeated. */
function pairFlag(parse: (text: string) => Pairs): (text: string, earlier?: Pairs) => Pairs {
  return (text, earlier) => ({ ...earlier, ...flag(parse)(text) });
}

function parseVariable(text: string): Pairs {
  const [, name, given] = /^([^=\s]+)(?:=(.*))?$/s.exec(text) ?? [];
  if (name === undefined) throw new HeadwayError("invalid", "Write it like WANDB_PROJECT=demo.");
  const value = given ?? process.env[name];
  if (value === undefined) throw new HeadwayError("invalid", `${name} is not set here. Write ${name}=VALUE.`);
  return { [name]: value };
}

function parseLabels(text: string): Pairs {
  const entries = text.split(",").map((item) => /^\s*([\w./-]+)=([\w.-]*)\s*$/.exec(item)?.slice(1));
  if (entries.includes(undefined))
    throw new HeadwayError("invalid", "Write it like nvidia.com/gpu.product=NVIDIA-A100.");
  return Object.fromEntries(entries as [string, string][]);
}

function parseMount(text: string): ClaimMount {
  const [, claim, path, mode] = /^([a-z0-9][a-z0-9.-]*):(\/[^:]*)(?::(ro|rw))?$/.exec(text) ?? [];
  if (claim && path) return { claim, path, readOnly: mode === "ro" };
  throw new HeadwayError(
    "invalid",
    "Give a PersistentVolumeClaim's name and an absolute path, like datasets:/data.",
  );
}

export async function jobRequestOf(command: string[], options: JobOptions): Promise<JobRequest> {
  const { queue, priority, name, replicas, time: limit, retries, env } = options;
  const { array, after, afterAny, hold, log, signal } = options;
  const { image, schedulerName, volume, nodeSelector, topology } = options;
  if (!command[0] && [image, options.each, options.script].every((it) => it === undefined)) {
    refuse("Name the command to run, as in: headway submit --gpus 1 -- python train.py");
  }
  if (signal && signal.before >= (limit ?? 0))
    refuse("--signal comes before the time limit, so it needs a longer --time.");
  return {
    command,
    queue,
    priority,
    name,
    replicas,
    limit,
    retries,
    env,
    array,
    after,
    afterAny,
    hold,
    log,
    signal,
    resources: resourcesOf(options),
    pod: { image, schedulerName, volume, nodeSelector, topology },
    ...(options.each !== undefined && (await arrayOfLines(options.each, command, options))),
    script: options.script === undefined ? undefined : await readScript(options.script),
  };
}

/** `--array` picks among the lines, and may throttle them. */
async function arrayOfLines(
  file: string,
  command: readonly string[],
  options: JobOptions,
): Promise<Pick<JobRequest, "lines" | "array" | "name">> {
  if (command.length > 0) refuse("With --each the commands come from the file, so give none after it.");
  const lines = await readCommandLines(file);
  const {
    array = { indexes: [...lines.keys()] },
    name = file === "-" ? "stdin" : basename(file).slice(0, MAX_NAME_LENGTH),
  } = options;
  if ((array.indexes.at(-1) ?? 0) >= lines.length)
    refuse(`--array goes past the file's commands, which are 0 to ${lines.length - 1}.`);
  return { lines, array, name };
}

function resourcesOf({ cpus, memory, gpus, resource }: JobOptions): Resources {
  const given = Object.entries({ [CPU]: cpus, [MEMORY]: memory, [GPU]: gpus });
  const named = Object.fromEntries(given.flatMap(([name, it]) => (it === undefined ? [] : [[name, it]])));
  return changeResources({}, { ...resource, ...named });
}
