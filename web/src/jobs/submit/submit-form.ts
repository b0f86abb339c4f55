/** Turns what was typed into a submission. */

import { MAX_NAME_LENGTH } from "../../../../src/backend/limits";
import { parseArrayRange } from "../../../../src/caller/array-range";
import { typedAmount } from "../../../../src/manifest/typed";
import type { SubmitRequest } from "../../../../src/server/api";
import { readField } from "../../ui/form";
import { readEnvironment, readLimit, readPriority } from "../fields";

export type Terms = Omit<SubmitRequest, "command" | "cwd" | "env" | "name">;

export function resourceField(resource: string): string {
  return `resources.${resource}`;
}

/** All that decides when the job starts. */
export function readTerms(form: FormData, resources: readonly string[]): Terms {
  const amounts = resources.flatMap((resource) => {
    const amount = readField(form, resourceField(resource), (text) => typedAmount(resource, text));
    return amount === undefined ? [] : [[resource, amount]];
  });
  return {
    queue: readField(form, "queue", String),
    resources: Object.fromEntries(amounts),
    limit: readLimit(form),
    priority: readPriority(form),
    replicas: readField(form, "replicas", Number),
    retries: readField(form, "retries", Number),
    array: readField(form, "array", parseArrayRange),
    after: readField(form, "after", (text) => text.split(/[\s,#]+/).filter(Boolean)),
  };
}

/** Everybody sees a job's name, so no part of `TOKEN=secret program` but the last may become one. */
function programOf(script: string): string | undefined {
  const path = /^(?:\w+=[\w./:,@+-]*\s+)*([\w./~+-]+)(?:\s|$)/.exec(script)?.[1];
  return path?.split("/").at(-1)?.slice(0, MAX_NAME_LENGTH) || undefined;
}

export function readSubmission(form: FormData, resources: readonly string[], home: string): SubmitRequest {
  const script = String(form.get("command")).replaceAll("\r\n", "\n").trim();
  return {
    ...readTerms(form, resources),
    command: script ? ["/bin/sh", "-c", script] : [],
    // The server would name it after the shell.
    name: readField(form, "name", String) ?? programOf(script),
    cwd: readField(form, "cwd", (path) => path.replace(/^~(?=\/|$)/, () => home)) ?? "",
    env: readEnvironment(form),
  };
}
