/** The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a job, -1 for unknown. */

import { HeadwayError } from "../../../backend/errors.js";
import { CPU } from "../../../engine/resources/units.js";
import type { Trace } from "../../trace.js";
import { countOf } from "../../wording.js";
import type { ReadOptions } from "../options.js";
import { LineError, quoted, type TextFile } from "../text-file.js";
import type { JobRow, TraceBuilder } from "../trace-builder.js";

const FIELD_NAMES = [
  "job",
  "submit time",
  "wait",
  "run time",
  "allocated processors",
  "CPU time",
  "used memory",
  "requested processors",
  "requested time",
  "requested memory",
  "status",
  "user",
  "group",
  "executable",
  "queue",
  "partition",
  "preceding job",
  "think time",
];
const JOB = 0;
const SUBMIT = 1;
const RUN_TIME = 3;
const ALLOCATED = 4;
const REQUESTED = 7;
const REQUESTED_TIME = 8;
const STATUS = 10;
const USER = 11;

const USED = {
  id: [JOB],
  submit: [SUBMIT],
  duration: [RUN_TIME],
  cpus: [ALLOCATED, REQUESTED],
  limit: [REQUESTED_TIME],
  state: [STATUS],
  user: [USER],
};
/** A job that was swapped out has a line for each time that it ran. */
const PART_STATUSES = [2, 3, 4];

const QUEUE_FIELDS = ["user", "group", "queue", "partition"];

const SPACE = 0x20;
const NO_BREAK_SPACE = 0xa0;
const ZERO = 0x30;

/** pandas begins a header with a separator, which is no comment. */
export const SWF_COMMENT = /^\s*;(?:\s|[^;]*$)/;
const MAX_PROCS = /^;\s*MaxProcs\s*:\s*(\d+)/i;
const JOB_LINE = /^\s*(?:-?[\d.,]+\s+){9}/;

export function looksLikeSwfJob(text: string): boolean {
  return JOB_LINE.test(text);
}

/** `from` is the line of the first job. Above it, only comments are read. */
export async function readSwf(
  file: TextFile,
  from: number,
  trace: TraceBuilder,
  options: ReadOptions,
): Promise<Trace> {
  const reader = new SwfReader(trace, options);
  for await (const lines of file.lines()) {
    for (const { text, line } of lines) if (line >= from || SWF_COMMENT.test(text)) reader.read(text, line);
  }
  return reader.finish();
}

class SwfReader {
  readonly #fields = new Fields();
  readonly #queueField: number | undefined;
  /** By job, the sum of its parts so far, and the line of the first. */
  readonly #parts = new Map<string | undefined, readonly [JobRow, line: number]>();
  #partCount = 0;

  constructor(
    private readonly trace: TraceBuilder,
    options: ReadOptions,
  ) {
    const { queue = "", ...others } = options.columns ?? {};
    const isKnown = QUEUE_FIELDS.includes(queue.toLowerCase());
    if ((queue !== "" && !isKnown) || Object.keys({ ...others, ...options.units }).length > 0) {
      throw new HeadwayError("invalid", trace.advice.fixedColumns(QUEUE_FIELDS));
    }
    this.#queueField = isKnown ? FIELD_NAMES.indexOf(queue.toLowerCase()) : undefined;
  }

  read(untrimmed: string, line: number): void {
    const text = untrimmed.trim();
    if (text === "" || text[0] === "#") return;
    if (text[0] === ";") this.#readComment(text);
    else this.#readJob(text, line);
  }

  finish(): Trace {
    const { trace } = this;
    if (this.#partCount > 0) {
      // A job's own line sums up its parts. Where it has none, they are added up here.
      for (const { id } of trace.jobs) this.#parts.delete(id);
      for (const [job, line] of this.#parts.values()) this.#add(job, line);
      trace.notes.push(`Took ${countOf(this.#partCount, "row")} with status 2 to 4 as parts of jobs.`);
    }
    const fields = { ...USED, ...(this.#queueField !== undefined && { queue: [this.#queueField] }) };
    const used = Object.entries(fields).map(([field, places]) => [
      field,
      places.map((at) => FIELD_NAMES[at]),
    ]);
    const leftOut = FIELD_NAMES.filter((_, place) => !Object.values(fields).flat().includes(place));
    trace.mayRepeat = true;
    return trace.finish({ used: Object.fromEntries(used), leftOut });
  }

  #readComment(text: string): void {
    const cpus = Number(MAX_PROCS.exec(text)?.[1]);
    if (cpus > 0 && Number.isSafeInteger(cpus)) this.trace.machine ??= { [CPU]: cpus };
  }

  #readJob(text: string, line: number): void {
    const fields = this.#fields;
    fields.split(text, line);
    const allocated = fields.number(ALLOCATED);
    const limit = fields.number(REQUESTED_TIME);
    const job: JobRow = {
      id: fields.text(JOB),
      submit: fields.number(SUBMIT),
      duration: fields.number(RUN_TIME),
      limit: limit > 0 ? limit : undefined,
      cpus: allocated > 0 ? allocated : fields.number(REQUESTED),
      span: "as-needed",
      queue: this.#queueOf(fields),
      user: fields.text(USER),
    };
    if (PART_STATUSES.includes(fields.number(STATUS))) this.#addPart(job, line);
    else this.#add(job, line);
  }

  #add(job: JobRow, line: number): void {
    if (job.duration > 0 && job.cpus <= 0) this.trace.skip("without a CPU count");
    else if (job.duration > 0 && job.submit < 0) this.trace.skip("without a submit time");
    else this.trace.add(job, line);
  }

  #addPart(part: JobRow, line: number): void {
    const [sum, firstLine] = this.#parts.get(part.id) ?? [{ ...part, duration: 0 }, line];
    this.#parts.set(part.id, [{ ...sum, duration: sum.duration + Math.max(0, part.duration) }, firstLine]);
    this.#partCount += 1;
  }

  #queueOf(fields: Fields): string | undefined {
    if (this.#queueField === undefined) return undefined;
    const number = fields.text(this.#queueField);
    return number && `${FIELD_NAMES[this.#queueField]}-${number}`;
  }
}

/** The fields of one line at a time. Making 18 strings for every job would treble the time to read a log. */
class Fields {
  readonly #starts = new Int32Array(FIELD_NAMES.length);
  readonly #ends = new Int32Array(FIELD_NAMES.length);
  #text = "";
  #line = 0;

  split(text: string, line: number): void {
    this.#text = text;
    this.#line = line;
    let count = 0;
    for (let at = 0; at < text.length && count < FIELD_NAMES.length; count++) {
      this.#starts[count] = at;
      while (at < text.length && !isSpace(text.charCodeAt(at))) at++;
      this.#ends[count] = at;
      while (at < text.length && isSpace(text.charCodeAt(at))) at++;
    }
    if (count === FIELD_NAMES.length) return;
    throw new LineError(line, `an SWF job has ${FIELD_NAMES.length} fields, and this line has ${count}.`);
  }

  /** Undefined for -1. */
  text(field: number): string | undefined {
    const text = this.#text.slice(this.#starts[field], this.#ends[field]);
    return text === "-1" ? undefined : text;
  }

  number(field: number): number {
    let value = 0;
    for (let at = this.#starts[field] as number; at < (this.#ends[field] as number); at++) {
      const digit = this.#text.charCodeAt(at) - ZERO;
      if (digit < 0 || digit > 9) return this.#signedOrDecimal(field);
      value = value * 10 + digit;
    }
    return value;
  }

  #signedOrDecimal(field: number): number {
    const text = this.text(field) ?? "-1";
    if (Number.isFinite(Number(text))) return Number(text);
    const name = `field ${field + 1} (${FIELD_NAMES[field]})`;
    throw new LineError(this.#line, `${name} is ${quoted(text)}, which is not a number.`);
  }
}

function isSpace(code: number): boolean {
  return code <= SPACE || code === NO_BREAK_SPACE;
}
