/** What may come next on a command line, for shell completion. */

import type { Command, Option } from "commander";
import { JOB_STATES } from "../backend/backend.js";
import { call } from "../caller/http.js";
import { STRATEGY_NAMES } from "../engine/strategy-names.js";
import { SETTING_CHOICES } from "../manifest/queue-settings.js";
import { createProgram } from "./program.js";

const MAX_JOBS_SUGGESTED = 200;
/** For flags whose parsers accept more spellings than commander's own choices would. */
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  ...SETTING_CHOICES,
  strategy: STRATEGY_NAMES,
  state: JOB_STATES,
};

/** `words` follow "headway", and the last is being typed. With no suggestions, the shell offers files. */
export async function suggest(words: readonly string[]): Promise<string[]> {
  // "--queue=res" reaches us whole from zsh and fish, and as three words from bash.
  const [, flag, value = ""] = /^(--[\w-]+)=(.*)$/.exec(words.at(-1) ?? "") ?? [];
  if (flag) return (await suggest([...words.slice(0, -1), flag, value])).map((word) => `${flag}=${word}`);
  if (words.at(-1) === "=") return suggest([...words.slice(0, -1), ""]);
  const before = words.slice(0, -1).filter((word) => word !== "=");
  const typed = words.at(-1) ?? "";
  if (before.includes("--")) return [];
  let command = await createProgram((name) => name === before[0]);
  for (const word of before) command = command.commands.find((it) => it.name() === word) ?? command;

  const all = await candidates(command, before.at(-1) ?? "", typed).catch(() => []);
  // A shell would expand any other character in a name that it is handed.
  return all.filter((word) => word.startsWith(typed) && /^[\w./-]+$/.test(word));
}

async function candidates(command: Command, previous: string, typed: string): Promise<readonly string[]> {
  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const option = options.find(({ long, short }) => previous === long || previous === short);
  if (option?.required) return valuesOf(option);
  if (typed.startsWith("-")) return options.flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((it) => it.name());

  const [argument] = command.registeredArguments;
  if (argument?.name() === "id") return jobIds();
  if (command.parent?.name() === "queue" && command.name() !== "create") return queueNames();
  return argument?.argChoices ?? [];
}

async function valuesOf(option: Option): Promise<readonly string[]> {
  const name = option.name();
  if (name === "queue" || name === "parent") return queueNames();
  return name.startsWith("after") ? jobIds() : (CHOICES[name] ?? option.argChoices ?? []);
}

async function queueNames(): Promise<string[]> {
  return (await call("GET /queues")).queues.map(({ name }) => name);
}

async function jobIds(): Promise<string[]> {
  const { jobs } = await call("GET /jobs", { query: { order: "newest", limit: MAX_JOBS_SUGGESTED } });
  return jobs.map(({ id }) => id);
}
