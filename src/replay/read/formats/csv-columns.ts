/** Which column of a CSV holds what: by its name, unless its values say otherwise. */

import { likelyName } from "../../../manifest/likely-name.js";
import { adviceOf } from "../../advice.js";
import { TRACE_FIELDS, type TraceField } from "../options.js";
import { type Column, type Header, keyOf, type Suits, wordsOf } from "../table/header.js";
import type { Row } from "../table/row.js";
import { LineError, quoted } from "../text-file.js";

export type Columns = Readonly<Record<TraceField, Column | undefined>>;

const RESOURCE_NOUNS = {
  cpus: "cpus cpu cores cpucores procs processors",
  memory: "memory mem ram",
  gpus: "gpus gpu",
};
/** What stands before and after a resource's noun, best first: what a job was given, then what it asked for. */
const QUALIFIERS = (
  "* num* n* *num *count total* *total alloc* allocated* *alloc *allocated *request *requests *requested *req " +
  "request* requested* req* num*requested *perworker *perreplica *pernode"
).split(" ");

/** The keys of the names that a resource's column goes by. */
export function resourceNames(field: keyof typeof RESOURCE_NOUNS, more: readonly string[] = []): string[] {
  const nouns = RESOURCE_NOUNS[field].split(" ");
  return [...QUALIFIERS, ...more].flatMap((qualifier) => nouns.map((noun) => qualifier.replace("*", noun)));
}

/** The keys of the names that each field goes by, best first. */
const NAMES: Readonly<Record<TraceField, readonly string[]>> = {
  id: keys("id jobid job jobnumber instancesn instanceid jobname name"),
  submit: keys(
    "submit submittime submitted submittedat submittedtime submitdate submission submissiontime " +
      "arrival arrivaltime queuedat created createdat creationtime timestamp",
  ),
  duration: keys("duration runtime elapsed elapsedtime executiontime"),
  start: keys("start starttime started startedat scheduledtime"),
  end: keys("end endtime ended endedat finish finishtime finished finishedat completiontime deletiontime"),
  cpus: resourceNames("cpus"),
  memory: resourceNames("memory"),
  gpus: resourceNames("gpus"),
  replicas: keys("replicas numreplicas replicanum workers numworkers workernum workercount instnum"),
  nodes: keys("nodes numnodes nodenum nodecount nnodes"),
  model: keys("gpumodel gputype gpuspec"),
  priority: keys("priority prio"),
  queue: keys("queue queuename partition team vc"),
  user: keys("user username userid owner"),
  limit: keys("limit timelimit requestedtime walltimelimit maxruntime"),
  state: keys("state status jobstate"),
};

/** Words that make a column a measurement, and no request. */
const MEASURED = /^(?:time|hours?|seconds?|util|utili[sz]ation|usage|used|avg|max|model|type|spec|ids?)$/;
/** Seconds in the units that a duration is found in. */
const TIME_UNITS = [0.000001, 0.001, 60, 3600, 86_400];
/** More queues than this in the first rows, all of them numbers, are a measurement. */
const MOST_NUMBERED_QUEUES = 50;

function keys(text: string): string[] {
  return text.split(" ");
}

export function hasJobColumns(header: Header): boolean {
  return TRACE_FIELDS.filter((field) => header.knows(field, NAMES[field])).length >= 2;
}

export function isPerNode(column: Column | undefined): boolean {
  return keyOf(column?.title ?? "").includes("pernode");
}

/** `notes` is told of each column that was passed over though it may have been meant. */
export function findColumns(header: Header, sample: readonly Row[], notes: string[]): Columns {
  const find = (field: TraceField, suits?: Suits): Column | undefined =>
    header.find(field, NAMES[field], suits);
  const times = { submit: find("submit"), start: find("start"), end: find("end") };
  const values = new Values(sample, times);
  const unless =
    (objection: (column: Column) => string | undefined): Suits =>
    (column) => {
      const found = objection(column);
      if (found) notes.push(`Column ${quoted(column.title)} was left out: ${found}.`);
      return !found;
    };
  const numeric = unless((column) => (values.areWords(column) ? "it holds no numbers" : undefined));

  const columns: Columns = {
    ...times,
    id: find("id"),
    duration: find(
      "duration",
      unless((column) => values.objectionAsDuration(column)),
    ),
    cpus: find("cpus", numeric),
    memory: find("memory", numeric),
    gpus: find("gpus", numeric),
    replicas: find("replicas"),
    nodes: find("nodes", (column) => !values.areWords(column)),
    model: find("model"),
    priority: find("priority", numeric),
    // In Philly a "cluster" is a team's share.
    queue: header.find(
      "queue",
      isPhilly(header) ? ["cluster"] : NAMES.queue,
      unless((column) => values.objectionAsQueue(column)),
    ),
    user: find("user"),
    limit: find("limit"),
    state: find("state"),
  };
  notes.push(...doubtsAbout(header, columns));
  return columns;
}

export function isPhilly(header: Header): boolean {
  return header.has("timestamp", "numgpus", "cluster");
}

/** Unused columns that look like a field that is missing. */
function doubtsAbout(header: Header, columns: Columns): string[] {
  const absent = TRACE_FIELDS.filter(
    (field) => !columns[field] && !header.isChosen(field) && !header.knows(field, NAMES[field]),
  );
  const misspelt = absent.filter((field) => !["start", "end", "state", "nodes", "model"].includes(field));
  return header.use.leftOut.flatMap((title) => {
    const words = wordsOf(title);
    const resource = Object.entries(RESOURCE_NOUNS).find(
      ([field, nouns]) =>
        absent.includes(field as TraceField) && keys(nouns).some((noun) => words.includes(noun)),
    );
    const meant = words.some((word) => MEASURED.test(word))
      ? undefined
      : (resource?.[0] ?? likelyName(title, misspelt));
    return meant
      ? [`Column ${quoted(title)} was ignored. ${adviceOf(header.options).useColumn(meant, title)}`]
      : [];
  });
}

/** What the first rows of a table show about its columns. */
class Values {
  constructor(
    private readonly rows: readonly Row[],
    private readonly times: Pick<Columns, "submit" | "start" | "end">,
  ) {}

  /** Such as GPU models, node names or "high". */
  areWords(column: Column): boolean {
    const texts = this.#texts(column);
    return texts.length > 0 && texts.every((text) => /^\p{L}/u.test(text));
  }

  /** In Helios and Acme, `queue` is how long a job waited. */
  objectionAsQueue(column: Column): string | undefined {
    const all = this.#texts(column);
    const texts = all.filter((text) => /^-?[\d.,\s'’]+$/.test(text));
    if (texts.length <= all.length / 2) return undefined;
    const isWait = this.#matches({ ...column, scale: 1 }, this.times.submit, this.times.start, 1);
    const isMeasured = new Set(texts).size > MOST_NUMBERED_QUEUES || texts.some((text) => /[.,]/.test(text));
    return isWait || isMeasured ? "it holds waiting times, not queues" : undefined;
  }

  /** Where `start` and `end` show that it is something else, they give the run time. */
  objectionAsDuration(column: Column): string | undefined {
    const { submit, start, end } = this.times;
    if (this.#matches(column, start, end, 1) !== false) return undefined;
    if (this.#matches(column, submit, end, 1)) return "it counts the wait too, so start and end were used";
    const isInOtherUnit =
      column.scale === undefined && TIME_UNITS.some((unit) => this.#matches(column, start, end, unit));
    return isInOtherUnit ? "it is not in seconds, so start and end were used" : undefined;
  }

  #texts(column: Column): string[] {
    return this.rows.flatMap((row) => row.text(column) ?? []);
  }

  /** Whether `column` is the time between two others in nearly all rows. Undefined where no row shows it. */
  #matches(
    column: Column,
    from: Column | undefined,
    to: Column | undefined,
    unit: number,
  ): boolean | undefined {
    const errors = this.rows.flatMap((row) => {
      try {
        const between = (row.time(to) ?? Number.NaN) - (row.time(from) ?? Number.NaN);
        const error = Math.abs((row.duration(column) ?? Number.NaN) * unit - between) - between / 100;
        return Number.isNaN(error) ? [] : [error];
      } catch (error) {
        if (error instanceof LineError) return [];
        throw error;
      }
    });
    const rounding = Math.min(Math.max(unit, 1), 60);
    return errors.length > 0
      ? errors.filter((error) => error <= rounding).length >= 0.95 * errors.length
      : undefined;
  }
}
