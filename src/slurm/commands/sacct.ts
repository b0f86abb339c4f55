import { call } from "../../caller/http.js";
import { refuse } from "../failure.js";
import { parseIds } from "../ids.js";
import { ACCOUNTING_TITLES, accountingLines, parseAccountingFormat } from "../listing/accounting.js";
import { parseMoment } from "../listing/moments.js";
import { findJobs, toRows } from "../listing/rows.js";
import { parseState } from "../listing/wording.js";
import { Grammar, type Parsed } from "../options/getopt.js";
import { printLines } from "../output.js";

const GRAMMAR =
  new Grammar(`j,jobs= u,user= uid= a,allusers r,partition= name= s,state= S,starttime= E,endtime=
  o,format= fields= b,brief e,helpformat n,noheader p,parsable P,parsable2 delimiter= X,allocations array
  M,clusters= L,allclusters local D,duplicates noconvert`);

const USUAL_FORMAT = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
const BRIEF_FORMAT = "JobID,State,ExitCode";

export function usage(): string {
  return `Usage: sacct [OPTIONS]\n${GRAMMAR.describe()}`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = GRAMMAR.parse(args);
  if (flags.operands.length > 0) refuse(`Unknown arguments: ${flags.operands.join(" ")}`);
  if (flags.has("helpformat")) {
    printLines(ACCOUNTING_TITLES);
    return 0;
  }
  const preset = flags.has("brief") ? BRIEF_FORMAT : (process.env.SACCT_FORMAT ?? USUAL_FORMAT);
  const columns = parseAccountingFormat((flags.list("format") ?? flags.list("fields"))?.join() ?? preset);

  const ids = flags.has("jobs") ? parseIds(flags.list("jobs")?.join() ?? "") : undefined;
  const start = flags.value("starttime") ?? (ids ? undefined : "today");
  const end = flags.value("endtime");
  // Slurm's times are whole seconds.
  const endMs = end === undefined ? Infinity : parseMoment(end).getTime() + 1000;
  const states = flags
    .list("state")
    ?.map(parseState)
    .flatMap((state) => (state === "RUNNING" ? [state, "COMPLETING" as const] : [state]));
  const jobs = await findJobs(
    { ids, users: await usersOf(flags), queues: flags.list("partition"), names: flags.list("name"), states },
    { since: start === undefined ? undefined : parseMoment(start).toISOString() },
  );

  const rows = await toRows(
    jobs.filter(({ submittedAt }) => Date.parse(submittedAt) < endMs),
    { folds: !flags.has("array"), withDetail: columns.some(({ field }) => field.needsDetail) },
  );
  const isParsable = flags.has("parsable") || flags.has("parsable2");
  printLines(
    accountingLines(columns, rows, {
      hasHeader: !flags.has("noheader"),
      delimiter: isParsable ? (flags.value("delimiter") ?? "|") : undefined,
      endsWithDelimiter: !flags.has("parsable2"),
    }),
  );
  return 0;
}

/** By default a user sees their own jobs, and an admin everybody's. */
async function usersOf(flags: Parsed): Promise<string[] | undefined> {
  const named = flags.list("user") ?? flags.list("uid");
  if (named || flags.has("allusers") || flags.has("jobs")) return named;
  const { user } = await call("GET /info");
  return user.admin ? undefined : [user.name];
}
