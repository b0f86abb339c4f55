/** Values in Slurm's units. */

import { MAX_DURATION_SECONDS } from "../../backend/limits.js";
import { parseSignal } from "../../backend/signals.js";
import { BadOption, refuse } from "../failure.js";

export const MEBIBYTE = 2 ** 20;
const DEFAULT_WARNING_SECONDS = 60;

export function parseCount(text: string, least = 1): number {
  if (/^\s*[+-]?\d{1,9}\s*$/.test(text) && Number(text) >= least) return Number(text);
  return refuse(`Invalid numeric value: it must be a whole number${least < 0 ? "" : `, ${least} or more`}.`);
}

/** Seconds, rounded up to a minute, from M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. `Infinity` is no limit. */
export function parseTime(text: string): number {
  if (/^(?:unlimited|infinite|-1)$/i.test(text)) return Infinity;
  const [, days, clock] = /^(?:(\d+)-)?(\d+(?::\d+){0,2})$/.exec(text) ?? [];
  if (clock === undefined)
    throw new BadOption("Invalid time specification. Write it like 30 (minutes), 2:30:00 or 1-12.");
  const parts = clock.split(":").map(Number);
  const [hours = 0, minutes = 0, seconds = 0] =
    days !== undefined || parts.length === 3 ? parts : [0, ...parts];
  const total = 60 * ((Number(days ?? 0) * 24 + hours) * 60 + minutes + Math.ceil(seconds / 60));
  if (total > MAX_DURATION_SECONDS) throw new BadOption("It is longer than the limit of 31 years.");
  return total || Infinity;
}

/** Bytes. A bare number is megabytes, and the units are powers of 1024. */
export function parseMemory(text: string): number {
  const [, digits, unit = "M"] = /^(\d{1,12})(?:([KMGT])B?)?$/.exec(text.toUpperCase()) ?? [];
  if (digits === undefined)
    throw new BadOption("Invalid memory specification. Write a whole number, like 1536M or 16G.");
  return Math.ceil(Number(digits) * 1024 ** ("KMGT".indexOf(unit) - 1)) * MEBIBYTE;
}

export interface Gpus {
  readonly count: number;
  readonly model?: string;
}

/** "2" or "a100:2". */
export function parseGpus(text: string): Gpus {
  const [, model, count] = /^(?:([\w.-]+):)?(\d{1,9})$/.exec(text) ?? [];
  if (count === undefined) refuse("Invalid GPU specification. Write it like 2 or a100:2.");
  return { count: Number(count), model };
}

/** "gpu", "gpu:2", "gpu:a100", "gpu:a100:2" or "none". */
export function parseGres(text: string): Gpus {
  if (text.toLowerCase() === "none") return { count: 0 };
  const [whole, rest] = /^(?:gres[:/])?gpu(?::([^,]+))?$/.exec(text) ?? [];
  if (whole === undefined)
    refuse("Invalid generic resource (gres) specification. There is only gpu, as in gpu:2.");
  return rest === undefined ? { count: 1 } : parseGpus(/(?:^|:)\d+$/.test(rest) ? rest : `${rest}:1`);
}

/** "USR1@90", or with "B:" before it for the batch shell alone. */
export function parseWarning(text: string): { name: NodeJS.Signals; before: number; toShell: boolean } {
  const [, flags = "", name = "", seconds] = /^(?:([BR]{1,2}):)?(\w+)(?:@(\d{1,5}))?$/i.exec(text) ?? [];
  try {
    return {
      name: parseSignal(name),
      before: Number(seconds ?? DEFAULT_WARNING_SECONDS),
      toShell: /b/i.test(flags),
    };
  } catch {
    throw new BadOption("Invalid signal specification. Write it like USR1@90 or B:TERM@60.");
  }
}

export function parseOpenMode(text: string): "append" | "truncate" {
  if (/^[at]/i.test(text)) return /^a/i.test(text) ? "append" : "truncate";
  throw new BadOption("It must be append or truncate.");
}
