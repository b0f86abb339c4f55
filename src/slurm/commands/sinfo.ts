import { refuse } from "../failure.js";
import { formatLines, parseFormat, parseLongFormat } from "../listing/format.js";
import { listPartitions, PARTITION_FIELDS } from "../listing/partitions.js";
import { Grammar } from "../options/getopt.js";
import { printLines } from "../output.js";

const GRAMMAR = new Grammar(
  "p,partition= o,format= O,Format= h,noheader N,Node s,summarize l,long a,all e,exact M,clusters=",
);

export function usage(): string {
  return `Usage: sinfo [OPTIONS]\n${GRAMMAR.describe()}`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = GRAMMAR.parse(args);
  if (flags.operands.length > 0) refuse(`Unknown arguments: ${flags.operands.join(" ")}`);
  const partitions = (await listPartitions()).filter(
    ({ queue }) => flags.list("partition")?.includes(queue.name) ?? true,
  );
  const names = Math.max(9, ...partitions.map(({ queue }) => queue.name.length + 1));
  const nodes = Math.max(9, ...partitions.map(({ node }) => node.name.length));
  const state = flags.has("long") ? "%.11T %.4c %.8m %.8G" : "%.6t";
  const preset = flags.has("Node")
    ? `%${nodes}N %.6D %.${names}P ${state}`
    : `%${names}P %.5a %.10l ${flags.has("summarize") ? "%.16F" : `%.6D ${state}`} %N`;
  const longFormat = flags.value("Format");
  const format =
    longFormat === undefined
      ? parseFormat(flags.value("format") ?? preset, PARTITION_FIELDS)
      : parseLongFormat(longFormat, PARTITION_FIELDS);
  // Rows that show the same are one.
  printLines([...new Set(formatLines(format, partitions, !flags.has("noheader")))]);
  return 0;
}
