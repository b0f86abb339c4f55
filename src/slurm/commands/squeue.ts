import { refuse } from "../failure.js";
import { parseIds } from "../ids.js";
import { fieldsIn, formatLines, parseFormat, parseLongFormat, parseSort } from "../listing/format.js";
import { DETAIL_FIELDS, QUEUE_FIELDS } from "../listing/queue-fields.js";
import { callersName, findJobs, type Row, toRows, UNFINISHED } from "../listing/rows.js";
import { parseState, type SlurmState } from "../listing/wording.js";
import { Grammar, type Parsed } from "../options/getopt.js";
import { printLines } from "../output.js";

/** For how long an ended job is still listed. */
export const MIN_JOB_AGE_SECONDS = 300;

const GRAMMAR =
  new Grammar(`j,jobs? job? u,user= users= me p,partition= partitions= n,name= t,states= o,format= O,Format=
  h,noheader l,long start r,array S,sort= a,all M,clusters= local only-job-state noconvert`);

const FORMATS = {
  usual: "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R",
  long: "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R",
  start: "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R",
};

export function usage(): string {
  return `Usage: squeue [OPTIONS]\n${GRAMMAR.describe()}`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = GRAMMAR.parse(args);
  const longFormat = flags.value("Format");
  const preset = flags.has("start")
    ? FORMATS.start
    : flags.has("long")
      ? FORMATS.long
      : (process.env.SQUEUE_FORMAT ?? FORMATS.usual);
  const format =
    longFormat === undefined
      ? parseFormat(flags.value("format") ?? preset, QUEUE_FIELDS)
      : parseLongFormat(longFormat, QUEUE_FIELDS);
  const sort = flags.value("sort") ?? (flags.has("start") ? "S" : undefined);
  const order = sort === undefined ? inLineOrder : parseSort(sort, QUEUE_FIELDS);

  const ids = idsOf(flags);
  const states = statesOf(flags);
  const listsEnded = states?.some((state) => !["PENDING", "RUNNING", "COMPLETING"].includes(state)) ?? true;
  const since = new Date(Date.now() - MIN_JOB_AGE_SECONDS * 1000).toISOString();
  const users = flags.has("me") ? [await callersName()] : (flags.list("user") ?? flags.list("users"));
  const selection = {
    ids,
    users,
    queues: flags.list("partition") ?? flags.list("partitions"),
    names: flags.list("name"),
    states,
  };
  const jobs = await findJobs(
    selection,
    listsEnded ? { since: ids ? undefined : since } : { state: UNFINISHED },
  );
  if (jobs.length === 0 && ids?.length === 1 && (await findJobs({ ids }, { limit: 1 })).length === 0) {
    refuse("Invalid job id specified");
  }

  const withDetail = fieldsIn(format).some((field) => DETAIL_FIELDS.includes(field));
  const rows = await toRows(jobs, { folds: !flags.has("array"), withDetail });
  printLines(formatLines(format, rows.sort(order), !flags.has("noheader")));
  return 0;
}

/** The list may follow `-j` as a word of its own. */
function idsOf(flags: Parsed): string[] | undefined {
  const attached = flags.options.filter(({ name, value }) => name.startsWith("job") && value !== "");
  const lists = [...attached.map(({ value }) => value), ...flags.operands];
  return lists.length > 0 ? lists.flatMap(parseIds) : undefined;
}

/** Undefined is all of them. */
function statesOf(flags: Parsed): SlurmState[] | undefined {
  const given = flags.list("states");
  if (given) return given.some((state) => state.toLowerCase() === "all") ? undefined : given.map(parseState);
  return flags.has("start") ? ["PENDING"] : ["PENDING", "RUNNING", "COMPLETING"];
}

/** By queue, and in each the line before the running jobs. */
function inLineOrder({ job: a }: Row, { job: b }: Row): number {
  if (a.queue !== b.queue) return a.queue < b.queue ? -1 : 1;
  return (a.position ?? Number.MAX_SAFE_INTEGER) - (b.position ?? Number.MAX_SAFE_INTEGER);
}
