import TinyQueue from "tinyqueue";
import { CPU, GPU, type Reason } from "../../engine/index.js";
import type { Job, Template } from "./job.js";

/** With less than this of both a CPU and a GPU, the machine's size is no bound on how many run. */
const LIGHT_BELOW = 0.1;
const MAX_LIGHT_REPLICAS = 512;

export const TOO_MANY_LIGHT_JOBS: Reason = {
  code: "Dependency",
  message:
    `It waits for its turn: of jobs that ask for less than ${LIGHT_BELOW} CPUs, a user runs at most ` +
    `${MAX_LIGHT_REPLICAS} at a time in a queue. Ask for more with --cpus.`,
};

interface Entry {
  readonly job: Job;
  readonly priority: number;
}

interface Allowance {
  readonly inLine: Set<Job>;
  replicas: number;
  /** With the priority under which each is in `order`. Other entries there are stale. */
  readonly waiting: Map<Job, number>;
  readonly order: TinyQueue<Entry>;
}

/** Bounds how many jobs that ask for next to nothing each user has running or in line. */
export class LightJobs {
  private readonly allowances = new Map<string, Allowance>();

  /** For a job that nothing else keeps out of line. False if it must wait until `admitNext` gives it. */
  enter(job: Job): boolean {
    if (!isLight(job.template)) return true;
    const allowance = this.allowances.get(keyOf(job)) ?? this.open(job);
    const { inLine, waiting, order } = allowance;
    if (inLine.has(job)) return true;
    if (job.state === "running" || (waiting.size === 0 && hasRoom(allowance, job))) {
      admit(allowance, job);
      return true;
    }
    if (waiting.get(job) !== job.priority) order.push({ job, priority: job.priority });
    waiting.set(job, job.priority);
    return false;
  }

  /** For a job that has ended or is out of line. True if that may let others in. */
  leave(job: Job): boolean {
    const allowance = isLight(job.template) ? this.allowances.get(keyOf(job)) : undefined;
    if (allowance === undefined) return false;
    const wasNext = allowance.waiting.delete(job) && allowance.order.peek()?.job === job;
    const wasInLine = allowance.inLine.delete(job);
    if (wasInLine) allowance.replicas -= job.template.replicas;
    if (allowance.inLine.size + allowance.waiting.size === 0) this.allowances.delete(keyOf(job));
    return wasInLine || wasNext;
  }

  /** The jobs for which there is room now that `left` has. It also pauses at stale entries, which may be many. */
  *admitNext(left: Job): Generator<Job | undefined> {
    const allowance = this.allowances.get(keyOf(left));
    for (let next = allowance?.order.peek(); allowance && next; next = allowance.order.peek()) {
      const isStale = allowance.waiting.get(next.job) !== next.priority;
      if (!isStale && !hasRoom(allowance, next.job)) return;
      allowance.order.pop();
      if (!isStale) admit(allowance, next.job);
      yield isStale ? undefined : next.job;
    }
  }

  private open(job: Job): Allowance {
    const allowance: Allowance = {
      inLine: new Set(),
      replicas: 0,
      waiting: new Map(),
      order: new TinyQueue<Entry>(
        [],
        (a, b) =>
          b.priority - a.priority ||
          a.job.template.id - b.job.template.id ||
          (a.job.index ?? 0) - (b.job.index ?? 0),
      ),
    };
    this.allowances.set(keyOf(job), allowance);
    return allowance;
  }
}

function isLight({ resources }: Template): boolean {
  return (resources[CPU] ?? 0) < LIGHT_BELOW && (resources[GPU] ?? 0) < LIGHT_BELOW;
}

/** By queue too, so that jobs which one queue keeps waiting hold up none in another. */
function keyOf({ queue, template }: Job): string {
  return `${queue} ${template.user}`;
}

/** A gang that is larger than the bound runs alone. */
function hasRoom({ replicas }: Allowance, job: Job): boolean {
  return replicas === 0 || replicas + job.template.replicas <= MAX_LIGHT_REPLICAS;
}

function admit(allowance: Allowance, job: Job): void {
  allowance.waiting.delete(job);
  allowance.inLine.add(job);
  allowance.replicas += job.template.replicas;
}
