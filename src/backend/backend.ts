/** The one interface that the server needs, which `local/` and `kubernetes/` implement. Times are epoch seconds. */

import type { Readable } from "node:stream";
import type { Engine, JobSpec, PassResult, QueueSpec, Reason, Resources } from "../engine/index.js";
import type { FailureKind } from "./errors.js";
import type { GpuControl, RunUse } from "./gpus.js";
import type {
  Conduct,
  JobChange,
  JobProgram,
  Login,
  Recipe,
  RerunRequest,
  SignalRequest,
} from "./job-options.js";
import type { Ledger } from "./ledger.js";
import type { NodeSurvey } from "./node-survey.js";

export const JOB_STATES = [
  "pending",
  "running",
  "succeeded",
  "failed",
  "cancelled",
  "timeout",
  "lost",
] as const;

export type JobState = (typeof JOB_STATES)[number];

/** The part of pino that drivers use. */
export interface Log {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
  isLevelEnabled(level: string): boolean;
}

export interface Caller {
  readonly name: string;
  readonly admin: boolean;
  /** The users whose jobs they may see. Default: all. */
  readonly sees?: ReadonlySet<string>;
}

/** A queue as users configure it: the engine's spec, and who may use it. */
export interface QueueDefinition extends QueueSpec {
  /** Who may submit to it. Default: everybody. */
  readonly users?: readonly string[];
  /** The highest priority that anybody but an admin may give a job in it. */
  readonly maxPriority?: number;
  /** Seconds: the limit of a job that gives none, here and below. Default: `maxTime`. */
  readonly defaultTime?: number;
  /** Seconds: the longest limit of a job, here and below. */
  readonly maxTime?: number;
  /** On Kubernetes: how many seconds a gang may run below its minimum. Default: its parent's, else 600. */
  readonly gangTimeout?: number | "never";
}

export interface PriorityClass {
  readonly name: string;
  readonly value: number;
  readonly globalDefault: boolean;
  /** False for `preemptionPolicy: Never`. */
  readonly mayPreempt: boolean;
}

export interface JobRecord {
  /** The same id as in the engine. */
  readonly id: string;
  readonly name: string;
  readonly queue: string;
  /** On Kubernetes, the namespace. */
  readonly user: string;
  readonly state: JobState;
  readonly priority: number;
  readonly submittedAt: number;
  readonly startedAt: number | undefined;
  readonly finishedAt: number | undefined;
  readonly exitCode: number | undefined;
  /** Per replica. */
  readonly resources: Resources;
  readonly replicas: number;
  readonly limit: number | undefined;
  readonly command?: readonly string[];
  /** On one machine. */
  readonly program?: JobProgram;
  /** It has been told to stop, and has yet to end. */
  readonly stopping?: boolean;
  /** Of its array. */
  readonly maxRunning?: number;
  readonly array?: { readonly id: string; readonly index: number };
  /** Where its tasks run or ran. `gpus` are device numbers, where the driver hands them out. */
  readonly placement?: readonly { readonly node: string; readonly gpus?: readonly number[] }[];
  /** Why it ended or went back in line, where the state does not say: a failed dependency, a preemption. */
  readonly note?: string;
  readonly preemptedBy?: string;
  /** Of its current or last run, where the driver measures it. */
  readonly use?: RunUse;
  /** On Kubernetes, for a job that has not ended. */
  readonly pods?: PodHealth;
}

export interface PodHealth {
  /** Those without a node. */
  readonly pending: number;
  /** Those that have a node, and cannot start on it. */
  readonly stuck: number;
  /** A running gang is below its minimum. */
  readonly degraded: boolean;
  /** What a running job lacks, in whole sentences. */
  readonly trouble?: string;
}

export interface JobEvent {
  readonly at: number;
  readonly kind: string;
  readonly message: string;
}

export interface JobFilter {
  readonly states?: readonly JobState[];
  readonly queues?: ReadonlySet<string>;
  readonly user?: string;
  /** Leaves out the jobs that had ended before this time. */
  readonly since?: number;
}

export interface JobQuery extends JobFilter {
  /** One job, or the jobs of one array. */
  readonly id?: string;
  /** Whose jobs the caller may see. Only a backend with `identify` is given this. */
  readonly users?: ReadonlySet<string>;
  /** See `job-search.ts`. */
  readonly search?: string;
  /** Leaves out what this would select as `id`. */
  readonly except?: string;
  /** Only the jobs on these nodes, or only degraded gangs. Only a backend with a `survey` is given these. */
  readonly nodes?: ReadonlySet<string>;
  readonly degraded?: true;
  /** Jobs come in submission order unless this is set. */
  readonly newestFirst?: boolean;
  readonly offset?: number;
  readonly limit?: number;
}

/** The jobs that a command is about. Where it has both ids and a filter, a job must meet both. */
export interface JobSelection {
  /** Of jobs or arrays. */
  readonly ids?: readonly string[];
  readonly filter?: JobFilter;
}

export interface Refusal {
  readonly id: string;
  readonly kind: FailureKind;
  readonly message: string;
}

export interface JobsChanged {
  /** How many were changed. */
  readonly jobs: number;
  /** Of the ids that were given. */
  readonly accepted: readonly string[];
  readonly refused: readonly Refusal[];
}

export interface Submission extends Recipe, Conduct {
  readonly command: readonly string[];
  readonly cwd: string;
  /** May hold secrets: never listed or logged. */
  readonly env: Readonly<Record<string, string>>;
  /** Default: the server's. */
  readonly umask?: number;
  readonly name?: string;
  readonly queue: string;
  /** A number, or the name of a PriorityClass. Default: the global default class, else 1. */
  readonly priority?: number | string;
  readonly resources: Resources;
  readonly replicas: number;
  readonly limit?: number;
  /** Default: as its PriorityClass says. */
  readonly mayPreempt?: boolean;
  readonly hold?: boolean;
  readonly array?: {
    readonly indexes: readonly number[];
    readonly maxRunning?: number;
    /** One for each of the indexes, to follow the command. */
    readonly lastArguments?: readonly string[];
  };
  /** Ids of jobs or arrays that must succeed first. */
  readonly after: readonly string[];
  readonly retries: number;
  /** For a dry run on Kubernetes. */
  readonly pod?: PodPlacement;
}

export interface PodPlacement {
  readonly namespace?: string;
  readonly nodeSelector?: Readonly<Record<string, string>>;
  readonly volume?: readonly { readonly claim: string; readonly path: string; readonly readOnly?: boolean }[];
}

export interface LogRequest {
  readonly replica?: number;
  /** Start this many bytes before the end. */
  readonly tailBytes?: number;
  /** Keep going, also through the wait for a start, until the job has ended. */
  readonly follow: boolean;
  readonly signal: AbortSignal;
}

export interface LogPartRequest {
  readonly replica: number;
  /** The byte to go on from. A log that has become shorter than this is read anew. */
  readonly from: number;
  /** It skips ahead, if more than this has been written since. */
  readonly tailBytes: number;
}

export interface LogPart {
  readonly bytes: Buffer;
  /** Where in the log they begin and end. */
  readonly from: number;
  readonly to: number;
}

export type BackendEvent =
  | { readonly type: "pass"; readonly result: PassResult; readonly durationSeconds: number }
  /** A job was submitted or changed state, priority or hold. An array's own id comes when it begins and ends. */
  | { readonly type: "job"; readonly id: string }
  | { readonly type: "started"; readonly queue: string; readonly waitSeconds: number }
  | { readonly type: "evicted"; readonly queue: string }
  | { readonly type: "queues" };

/** Methods throw `HeadwayError`. A change is durable, and a pass has seen it, when its promise resolves. */
export interface Backend {
  readonly mode: "local" | "kubernetes";
  /** For reading only: standings, queue and node status, snapshots. */
  readonly engine: Engine;
  readonly ledger: Ledger;
  /** The time on the engine's clock. */
  now(): number;
  /** `problem` says why it is not ready. A standby replica is ready but does not lead. */
  health(): { readonly ready: boolean; readonly leading: boolean; readonly problem?: string };
  subscribe(listener: (event: BackendEvent) => void): () => void;

  listJobs(query: JobQuery): { readonly jobs: readonly JobRecord[]; readonly total: number };
  /**
   * As `listJobs`, for a backend where that can take long. Each batch takes a few milliseconds, and may be empty.
   * Returns the total.
   */
  scanJobs?(query: JobQuery): Generator<readonly JobRecord[], number>;
  /**
   * The job with this id. For an array, the job that speaks for it: its first pending one, else its first running one,
   * else the first that did not succeed, else its first.
   */
  findJob(id: string): JobRecord | undefined;
  jobHistory(id: string): readonly JobEvent[];
  listQueues(): readonly QueueDefinition[];
  listPriorityClasses(): readonly PriorityClass[];

  /** Creates or replaces all of them, or none. Refuses a broken tree. */
  apply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): Promise<void>;
  deleteQueue(name: string): Promise<void>;
  /** For dry runs: these throw what `apply` and `deleteQueue` would, and change nothing. */
  checkApply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): void;
  checkDeleteQueue(name: string): void;

  /** Adds what only the driver knows, such as a taint's name, to the engine's reason for this job. */
  refineReason?(id: string, reason: Reason): Reason;

  /** For a driver whose tokens are issued elsewhere. Undefined for one that is not valid. */
  identify?(token: string): Promise<Caller | undefined>;
  /** Takes the ids of jobs that are not `seen` users' out of a text. */
  conceal?(text: string, seen: ReadonlySet<string>): string;

  /** Where the driver knows more than the queues do about where a job goes that names none. */
  homeQueue?(submission: Pick<Submission, "pod">): string;

  /** In place of `control.rehearse`, for a backend without `control`. */
  rehearse?(submission: Submission): readonly JobSpec[];

  /** Absent on Kubernetes, where callers do these with their own credentials. */
  readonly control?: JobControl;
  /** Absent where the server's own token is the only one. */
  readonly accounts?: Accounts;
  /** Absent where the driver does not watch GPUs. */
  readonly gpus?: GpuControl;
  /** Absent on one machine. */
  readonly survey?: NodeSurvey;

  /** Where there are replicas: the place for the console's sign-outs. */
  readonly signOuts?: SharedText;

  /** Stops scheduling. Running jobs go on. */
  close(): Promise<void>;
}

/**
 * These check the caller's rights. An id may be an array's. A command on several jobs is one change and one pass.
 * Given an id alone, it throws its refusal.
 */
export interface JobControl {
  submit(submission: Submission, caller: Caller): Promise<{ readonly id: string }>;
  /** Checks a submission as `submit` does, and gives what the engine would be told of its first jobs. Changes nothing. */
  rehearse(submission: Submission, caller: Caller): readonly JobSpec[];
  cancel(jobs: string | JobSelection, caller: Caller): Promise<JobsChanged>;
  hold(jobs: string | JobSelection, caller: Caller): Promise<JobsChanged>;
  release(jobs: string | JobSelection, caller: Caller): Promise<JobsChanged>;
  /** A change of queue is for waiting jobs, and leaves an array's running ones as they are. */
  change(id: string, change: JobChange, caller: Caller): Promise<void>;
  /** Stops a running job, and puts it at the back of its line. */
  requeue(id: string, caller: Caller): Promise<void>;
  signal(id: string, request: SignalRequest, caller: Caller): Promise<void>;
  rerun(id: string, request: RerunRequest, caller: Caller): Promise<{ readonly id: string }>;
  /** Keeps an `attached` job from being cancelled, until `gone` fires. */
  attach(id: string, gone: AbortSignal, caller: Caller): void;
  openLog(id: string, request: LogRequest, caller: Caller): Readable;
  /** Of one job, not of an array. */
  readLogPart(id: string, request: LogPartRequest, caller: Caller): Promise<LogPart>;
  loginOf(caller: Caller): Login;
  /** True if there is no such folder, or the caller cannot reach it. */
  lacksFolder(caller: Caller, path: string): Promise<boolean>;
}

export interface Accounts {
  authenticate(token: string): Caller | undefined;
  list(): readonly (Caller & { readonly createdAt: number })[];
  /** Gives a Unix user a new token, which replaces any earlier one. It is `delivered` if their commands will find it. */
  issue(user: Caller): Promise<{ readonly token: string; readonly delivered: boolean }>;
  revoke(name: string): Promise<void>;
  /** Warns of the names in `users` that are nobody's. */
  checkUsersOf(queues: readonly QueueDefinition[]): Promise<string[]>;
  membersOf(group: string): Promise<readonly string[]>;
  /** Tells the machine's users where the server listens, or that it no longer does. */
  setAddress(address: PublicAddress | undefined): void;
}

export interface PublicAddress {
  readonly url: string;
  /** With TLS: the server's certificate, as PEM. */
  readonly certificate?: string;
}

/** A small text that outlives the server, and that all its replicas see. It is empty at first. */
export interface SharedText {
  readonly text: string;
  /** `change` may be called again, if another replica came first. */
  update(change: (text: string) => string): Promise<void>;
  /** For changes by other replicas. */
  onChange?(listener: () => void): void;
}
