/** Turns what was typed into a submission. */

import { MAX_NAME_LENGTH } from "../../../../src/backend/limits";
import { parseArrayRange } from "../../../../src/caller/array-range";
import { requireDuration } from "../../../../src/manifest/duration";
import { doubtAboutUnit, parseAmount } from "../../../../src/manifest/quantity";
import type { SubmitRequest } from "../../../../src/server/api";
import { readField } from "../../ui/form";
import { readEnvironment, readPriority } from "../fields";

export type Terms = Omit<SubmitRequest, "command" | "cwd" | "env" | "name">;

export function resourceField(resource: string): string {
  return `resources.${resource}`;
}

function readAmount(resource: string, text: string): number {
  const doubt = doubtAboutUnit(resource, text);
  if (doubt) throw new Error(doubt);
  return parseAmount(resource, text);
}

/** All that decides when the job starts. */
export function readTerms(form: FormData, resources: readonly string[]): Terms {
  const amounts = resources.flatMap((resource) => {
    const amount = readField(form, resourceField(resource), (text) => readAmount(resource, text));
    return amount === undefined ? [] : [[resource, amount]];
  });
  return {
    queue: readField(form, "queue", String),
    resources: Object.fromEntries(amounts),
    limit: readField(form, "limit", requireDuration),
    priority: readPriority(form),
    replicas: readField(form, "replicas", Number),
    retries: readField(form, "retries", Number),
    array: readField(form, "array", parseArrayRange),
    after: readField(form, "after", (text) => text.split(/[\s,#]+/).filter(Boolean)),
  };
}

export function readSubmission(form: FormData, resources: readonly string[]): SubmitRequest {
  const script = String(form.get("command")).replaceAll("\r\n", "\n").trim();
  // The server would name it after the shell.
  const program = script.split(/\s/, 1)[0]?.split("/").at(-1)?.slice(0, MAX_NAME_LENGTH) || undefined;
  return {
    ...readTerms(form, resources),
    command: script ? ["/bin/sh", "-c", script] : [],
    name: readField(form, "name", String) ?? program,
    cwd: readField(form, "cwd", String) ?? "",
    env: readEnvironment(form),
  };
}
