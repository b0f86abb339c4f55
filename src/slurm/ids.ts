/**
 * Slurm gives each job of an array a number of its own, which scripts use in file names and pass to `scontrol`.
 * Ours is the array's id followed by the index in nine digits: 12000000003 for job 12_3.
 */

import { parseArrayRange } from "../caller/array-range.js";
import { refuse } from "./failure.js";

export const INDEX_DIGITS = 9;

export function jobNumber(id: string): string {
  const [array = "", index] = id.split("_");
  return index === undefined ? id : array + index.padStart(INDEX_DIGITS, "0");
}

/** The pattern that the server fills in as `jobNumber` would. */
export function jobNumberPattern(isArray: boolean): string {
  return isArray ? `%i%${INDEX_DIGITS}a` : "%i";
}

/** Headway's ids for a list such as "7,8_1,9_[1-3,5]". A step ("7.batch") stands for its job. */
export function parseIds(list: string): string[] {
  const items = list.match(/(?:\[[^\][]*\]|[^,\s])+/g) ?? [];
  // An unset shell variable must not stand for every job.
  return items.length > 0 ? items.flatMap(parseId) : refuse("Invalid job id: it is empty");
}

function parseId(text: string): string[] {
  const [, number, index, range] = /^0*(\d+)(?:_(?:0*(\d+)|\[(.*)\]|\*))?(?:\.\w+)?$/.exec(text) ?? [];
  if (number === undefined) refuse(`Invalid job id ${text}`);
  if (range !== undefined) return parseArrayRange(range).indexes.map((each) => `${number}_${each}`);
  if (index !== undefined) return [`${number}_${index}`];
  if (number.length <= INDEX_DIGITS) return [number];
  return [`${number.slice(0, -INDEX_DIGITS)}_${Number(number.slice(-INDEX_DIGITS))}`];
}

/** "0-2,4-9", from ascending numbers. */
export function formatRanges(indexes: readonly number[]): string {
  const ranges: [number, number][] = [];
  for (const index of indexes) {
    const last = ranges.at(-1);
    if (last?.[1] === index - 1) last[1] = index;
    else ranges.push([index, index]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/** The hosts of a list such as "gpu[01-03,7],login". */
export function parseHosts(list: string): string[] {
  return (list.match(/(?:\[[^\][]*\]|[^,\s])+/g) ?? []).flatMap((host) => {
    const [, before, ranges, after] = /^([^[]*)\[([^\]]*)\]([^[]*)$/.exec(host) ?? [];
    if (ranges === undefined) return [host];
    return ranges.split(",").flatMap((range) => {
      const digits = range.split("-")[0]?.length ?? 0;
      return parseArrayRange(range).indexes.map(
        (index) => `${before}${String(index).padStart(digits, "0")}${after}`,
      );
    });
  });
}
