/** Collects the jobs that a reader finds, and applies the rules and limits that all formats share. */

import { HeadwayError } from "../../backend/errors.js";
import type { Resources } from "../../engine/model.js";
import { CPU, GPU, MEMORY } from "../../engine/resources/units.js";
import type { Advice } from "../advice.js";
import { HEAP_BYTES, heapBudget, MORE_HEAP_ADVICE } from "../heap.js";
import type { ColumnUse, Demand, Trace, TraceJob } from "../trace.js";
import { countOf, describeSkipped, formatCount } from "../wording.js";
import { LineError, quoted } from "./text-file.js";

const MAX_QUEUES = 10_000;
const MAX_TASKS = 200_000;
const MAX_NAME_LENGTH = 512;
/** Three centuries. Sums of times that are far beyond it no longer count whole seconds. */
const MAX_SECONDS = 1e10;
const MAX_AMOUNT = 1e18;
/** V8 copies slices up to this length by itself. */
const LONGEST_COPIED_SLICE = 12;

export const NO_DURATION = "without a positive duration";
const REPEATED = "repeated";

/** One job as a reader found it. Amounts are per replica. */
export interface JobRow extends Partial<Pick<Demand, "replicas" | "span" | "gpuModels">> {
  /** Default: the row's number among the jobs. */
  readonly id: string | undefined;
  readonly submit: number;
  /** Differs between two runs or tasks of one job, and not between two listings of one. */
  readonly mark?: number | undefined;
  readonly duration: number;
  readonly limit: number | undefined;
  readonly cpus: number;
  readonly memory?: number | undefined;
  readonly gpus?: number | undefined;
  readonly priority?: number | undefined;
  readonly queue: string | undefined;
  readonly user: string | undefined;
}

export class TraceBuilder {
  /** The size of the machine, where the trace states it. */
  machine: Resources | undefined;
  /** Whether rows with the same id and times are one job, as in exports whose periods overlap. */
  mayRepeat = false;
  readonly notes: string[] = [];
  readonly #jobs: TraceJob[] = [];
  readonly #marks: number[] = [];
  readonly #skipped: Record<string, number> = {};
  readonly #demands = new Map<string | number, Demand>();
  readonly #queues = new Map<string, string>();
  readonly #users = new Map<string, string>();
  #rows = 0;
  #raisedLimits = 0;
  #damagedName: string | undefined;
  #bytesLeft = heapBudget();

  constructor(
    private readonly name: string,
    readonly advice: Advice,
  ) {}

  get jobs(): readonly TraceJob[] {
    return this.#jobs;
  }

  /** `cause` follows a count: "9 without a positive duration". */
  skip(cause: string): void {
    this.#rows += 1;
    this.#skipped[cause] = (this.#skipped[cause] ?? 0) + 1;
  }

  add(row: JobRow, line: number): void {
    const { submit, duration, limit } = row;
    if (!(duration > 0)) {
      this.skip(NO_DURATION);
      return;
    }
    this.#bytesLeft -= HEAP_BYTES.job;
    if (this.#bytesLeft < 0) {
      const most = countOf(this.#jobs.length, "job");
      throw new LineError(line, `there is memory for only ${most} like these. ${MORE_HEAP_ADVICE}`);
    }
    if (Math.abs(submit) > MAX_SECONDS || duration > MAX_SECONDS) {
      throw new LineError(line, "this job's times are centuries long. Are they in seconds?");
    }
    this.#rows += 1;
    if (limit !== undefined && limit < duration) this.#raisedLimits += 1;
    this.#marks.push(row.mark ?? 0);
    this.#jobs.push({
      id: this.#keep(row.id ?? String(this.#rows), line),
      submit,
      duration,
      limit: limit === undefined || limit > MAX_SECONDS ? undefined : Math.max(limit, duration),
      demand: this.#demandOf(row, line),
      priority: row.priority ?? 1,
      queue: row.queue === undefined ? "default" : this.#queueOf(row.queue, line),
      user: row.user === undefined ? undefined : this.#share(this.#users, row.user, line),
    });
  }

  finish(columns: ColumnUse): Trace {
    if (this.#jobs.length === 0) {
      const left = this.#rows > 0 ? `: all rows were left out (${describeSkipped(this.#skipped)})` : "";
      throw new HeadwayError(
        "invalid",
        [`${this.name} has no jobs to replay${left}.`, ...this.notes].join(" "),
      );
    }
    const { name, notes, machine } = this;
    if (this.#raisedLimits > this.#jobs.length / 2) {
      notes.push(
        `Most limits are below their job's run time, and were raised to it. ${this.advice.setUnit("limit", "min")}`,
      );
    }
    if (this.#damagedName) {
      const advice = "names that differ only in such letters count as one. Save the file as UTF-8.";
      notes.push(`${this.#damagedName} is not UTF-8, and ${advice}`);
    }
    const listed = this.mayRepeat ? this.#withoutRepeats() : this.#jobs;
    const jobs = listed.sort((a, b) => a.submit - b.submit);
    return { name, jobs, skipped: this.#skipped, columns, notes, machine };
  }

  /** Only jobs that arrive together can be the same, so only they are remembered. */
  #withoutRepeats(): TraceJob[] {
    const jobs = this.#jobs;
    const submitOf = (index: number | undefined): number | undefined => jobs[index ?? -1]?.submit;
    const order = [...jobs.keys()].sort((a, b) => (submitOf(a) as number) - (submitOf(b) as number));
    const seen = new Set<string>();
    const unique = order.filter((index, place) => {
      const { id, submit, queue, user, duration } = jobs[index] as TraceJob;
      const isFirst = submit !== submitOf(order[place - 1]);
      if (isFirst && submit !== submitOf(order[place + 1])) return true;
      if (isFirst) seen.clear();
      const isNew = seen.size < seen.add([id, queue, user, duration, this.#marks[index]].join("\0")).size;
      if (!isNew) this.skip(REPEATED);
      return isNew;
    });
    return unique.map((index) => jobs[index] as TraceJob);
  }

  #queueOf(name: string, line: number): string {
    // The top of the queue tree holds no jobs, but in a trace "root" is a user or an account like any other.
    const queue = this.#share(this.#queues, name === "root" ? "root-jobs" : name, line);
    if (this.#queues.size <= MAX_QUEUES) return queue;
    const most = formatCount(MAX_QUEUES);
    throw new LineError(line, `the limit is ${most} queues. ${this.advice.checkColumn("queue")}`);
  }

  #demandOf(row: JobRow, line: number): Demand {
    const { cpus, memory = 0, gpus = 0, replicas = 1, span, gpuModels } = row;
    const onlyCpus = memory === 0 && gpus === 0 && replicas === 1 && span === "as-needed";
    const key = onlyCpus ? cpus : `${cpus} ${memory} ${gpus} ${replicas} ${span} ${gpuModels}`;
    const known = this.#demands.get(key);
    if (known) return known;

    if (Math.max(replicas, Number(span) || 1) > MAX_TASKS) {
      throw new LineError(line, `the limit is ${formatCount(MAX_TASKS)} replicas or nodes for one job.`);
    }
    if (Math.max(cpus, memory, gpus) > MAX_AMOUNT) {
      throw new LineError(line, "this job asks for more than any machine has. Check the columns' units.");
    }
    const amounts = Object.entries({ [CPU]: cpus, [MEMORY]: Math.ceil(memory), [GPU]: gpus });
    const request = Object.fromEntries(amounts.filter(([, amount]) => amount > 0));
    const demand = { request, replicas, span, gpuModels };
    this.#demands.set(key, demand);
    this.#bytesLeft -= HEAP_BYTES.demand;
    return demand;
  }

  /** One string for all the jobs that have this name, however its accents were encoded. */
  #share(names: Map<string, string>, name: string, line: number): string {
    let shared = names.get(name);
    if (shared === undefined) {
      const kept = this.#keep(name, line);
      if (kept.includes("\ufffd")) this.#damagedName ??= `${quoted(kept)} in line ${line}`;
      shared = kept.normalize();
      names.set(kept, shared);
      this.#bytesLeft -= HEAP_BYTES.user;
    }
    return shared;
  }

  #keep(name: string, line: number): string {
    if (name.length > MAX_NAME_LENGTH) {
      throw new LineError(line, `${quoted(name)} is longer than the limit of ${MAX_NAME_LENGTH} characters.`);
    }
    this.#bytesLeft -= name.length * HEAP_BYTES.character;
    return detach(name);
  }
}

/** A copy, since a piece of a longer string keeps the whole of that in memory. */
function detach(text: string): string {
  return text.length > LONGEST_COPIED_SLICE ? Buffer.from(text).toString() : text;
}
