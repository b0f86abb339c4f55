/** The fields that submitting, rerunning and changing a job have in common. */

import type { ReactNode } from "react";
import { requireDuration } from "../../../src/manifest/duration";
import { typedTime } from "../../../src/manifest/typed";
import { useQueues } from "../api/queries";
import { SelectField, TextField } from "../ui/Field";
import { readField } from "../ui/form";

export function readLimit(form: FormData): number | undefined {
  return readField(form, "limit", typedTime(requireDuration));
}

export function readPriority(form: FormData): number | string | undefined {
  return readField(form, "priority", (text) => (/^[+-]?\d+$/.test(text) ? Number(text) : text));
}

/** An empty `chosen` leaves the choice to the server. */
export function QueueField({ chosen, hint }: { chosen: string; hint?: string }): ReactNode {
  const leaves = useQueues().data?.queues.filter(({ children }) => children.length === 0) ?? [];
  const names = new Set([chosen, ...leaves.map(({ name }) => name)]);
  return (
    <SelectField label="Queue" name="queue" defaultValue={chosen} hint={hint}>
      {[...names].map((name) => (
        <option key={name} value={name}>
          {name || "Your usual one"}
        </option>
      ))}
    </SelectField>
  );
}

export function EnvironmentField({ env }: { env: Readonly<Record<string, string>> }): ReactNode {
  const lines = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return (
    <TextField
      label="Environment"
      name="env"
      rows={lines.length + 1}
      wrap="off"
      defaultValue={lines.join("\n")}
      hint="One NAME=value on each line, taken as written. No profile is read. Headway adds its own, such as CUDA_VISIBLE_DEVICES."
    />
  );
}

export function readEnvironment(form: FormData): Record<string, string> {
  const lines = (text: string): string[] => text.split(/\r?\n/).filter((line) => line.trim());
  return Object.fromEntries(readField(form, "env", (text) => lines(text).map(parseVariable)) ?? []);
}

function parseVariable(line: string): [string, string] {
  const [, name, value = ""] = /^\s*([^\s=]+)=(.*)$/.exec(line) ?? [];
  if (name === undefined) throw new Error(`'${line}' is not written as NAME=value.`);
  return [name, value];
}
