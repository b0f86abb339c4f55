import { HeadwayError } from "../backend/errors.js";
import { MAX_ARRAY_JOBS } from "../backend/limits.js";
import { INT32_MAX } from "../manifest/values.js";

export interface ArrayRange {
  readonly indexes: number[];
  readonly maxRunning?: number;
}

/** Slurm's notation: "0-99", "1,3,5-7", "0-15:4" (every fourth), "0-99%4" (four at a time). */
export function parseArrayRange(text: string): ArrayRange {
  const [list = "", throttle, ...extra] = text.split("%").map((part) => part.trim());
  if (extra.length > 0 || (throttle !== undefined && !/^0*[1-9]\d{0,8}$/.test(throttle))) {
    refuse("After '%' comes how many may run at once: 1 or more.");
  }
  const indexes = new Set<number>();
  let listed = 0;
  for (const part of list.split(",")) {
    const { first, last, step } = parsePart(part.trim());
    listed += Math.floor((last - first) / step) + 1;
    if (listed > MAX_ARRAY_JOBS) refuse(`An array may have at most ${MAX_ARRAY_JOBS} jobs.`);
    for (let index = first; index <= last; index += step) indexes.add(index);
  }
  return {
    indexes: [...indexes].sort((a, b) => a - b),
    maxRunning: throttle === undefined ? undefined : Number(throttle),
  };
}

function parsePart(part: string): { first: number; last: number; step: number } {
  const match = /^(\d+)(?:\s*-\s*(\d+)(?::(\d+))?)?$/.exec(part);
  if (!match) refuse(`'${part}' is not an index or a range. Write it like 0-99, 1,3,5-7, 0-15:4 or 0-99%4.`);
  const first = Number(match[1]);
  const last = Number(match[2] ?? first);
  const step = Number(match[3] ?? 1);
  if (Math.max(last, step) > INT32_MAX) refuse(`'${part}' goes past the highest index, ${INT32_MAX}.`);
  if (last < first) refuse(`'${part}' runs backwards.`);
  if (step === 0) refuse(`'${part}' has a step of 0.`);
  return { first, last, step };
}

function refuse(message: string): never {
  throw new HeadwayError("invalid", message);
}
