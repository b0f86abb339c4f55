/**
 * What a driver tells the engine, and what it gets back. Everything here is plain data, so it can be
 * stored or sent to a worker thread. Times are seconds on the driver's clock, which must not run backwards.
 * The engine keeps the objects that it is given: never change one after handing it in.
 */

import type { StrategyName } from "./strategy-names.js";

/** Amounts by resource name, in everyday units: cores, bytes, GPUs. A node may offer `Infinity`. */
export type Resources = Readonly<Record<string, number>>;

export type Labels = Readonly<Record<string, string>>;

export interface NodeSpec {
  readonly name: string;
  readonly capacity: Resources;
  /** The topology (zone, rack, host) that neighbour rules refer to. */
  readonly labels?: Labels;
  /** A resource whose units are separate devices. A start names them, and a fraction stays on one. */
  readonly devices?: string;
  /** One name for each unit of `devices`. Default: "0", "1" and so on. */
  readonly deviceNames?: readonly string[];
  /** Devices that get no new task. What runs on them runs on. */
  readonly outOfService?: readonly string[];
  /** It gets no new task. What runs on it runs on. */
  readonly cordoned?: boolean;
}

/** A tree of domains, such as racks within rows. */
export interface TopologySpec {
  readonly name: string;
  /** The closest first. The domains of one level share no node. */
  readonly levels: readonly {
    readonly name: string;
    readonly domains: readonly { readonly name: string; readonly nodes: readonly string[] }[];
  }[];
}

/** Keeps tasks in the closest domain of a topology that has room. Those that run pin the domain. */
export interface TopologyRule {
  readonly topology: string;
  /** The widest level that will do. Without it the rule is soft, and keeps no job waiting. */
  readonly within?: string;
}

/** Something that one claim at a time may hold, such as a DRA device or a ready-made volume. */
export interface ClaimableSpec {
  readonly id: string;
  /** From where it can be used: one node, or a pool. With neither, from every node. */
  readonly node?: string;
  readonly pool?: string;
  readonly attributes?: Labels;
}

/** Asks for claimables. Tasks that give the same `id` share one allocation, for as long as any of them runs. */
export interface DeviceClaim {
  /** Leave it out for a claim that is the task's own, so that like tasks stay alike. */
  readonly id?: string;
  /** Each is met by the first of its options that can be. */
  readonly requests: readonly (readonly DeviceOption[])[];
  /** All that the listed requests (by index; default: all) get must have this attribute, with one value. */
  readonly matching?: readonly { readonly attribute: string; readonly requests?: readonly number[] }[];
  /** Names the claim in reasons, such as "2 devices of class gpu.example.com". */
  readonly description?: string;
}

export interface DeviceOption {
  /** The claimables that will do, the best first (see `Engine.setClaimableSet`). */
  readonly set: string;
  /** `all` is every one of the set that the node can use, and at least one. 0 is always met. */
  readonly count: number | "all";
}

/** What a claim holds: for each of its requests, the index of the option that was met and the claimables' ids. */
export type Allocation = readonly { readonly option: number; readonly ids: readonly string[] }[];

export interface QueueSpec {
  readonly name: string;
  /** Default: `root`. A spec named `root` may give the whole tree a capability. */
  readonly parent?: string;
  /** Default: 1. */
  readonly weight?: number;
  /** Default: 0. Higher is served first. */
  readonly priority?: number;
  /** A hard ceiling. Unlisted resources are unlimited; 0 means none. */
  readonly capability?: Resources;
  readonly deserved?: Resources;
  readonly guarantee?: Resources;
  /** Default: true. */
  readonly reclaimable?: boolean;
  readonly closed?: boolean;
  /** Default: `priority-based-traverse`. */
  readonly strategy?: StrategyName;
  /** Seconds. Default: 180. */
  readonly patience?: number;
  /** Seconds. Default: 600. */
  readonly agingInterval?: number;
  /** Default: 7. */
  readonly fifoPriority?: number;
  /** Seconds. By default it follows the run times of finished jobs. */
  readonly reserveAfter?: number;
  /** Default: `all`. */
  readonly block?: "all" | "rivals";
  /** Default: `block`. */
  readonly oversized?: "block" | "skip";
  /** Default: `none`. */
  readonly preemption?: "none" | "priority" | "reclaim" | "all";
  /** Seconds for which its jobs are spared from eviction once they start. Default: 0. */
  readonly minRuntime?: number;
  /** Default: `none`. Orders what is directly below it, users or queues, by how much each has used. */
  readonly fairShare?: "none" | "past-use";
  /** Seconds in which that use fades to half. Default: 7 days. */
  readonly halfLife?: number;
  /** A ceiling for each user, in it and below it. */
  readonly userCapability?: Resources;
  /** The nodes that its jobs may use, on which its guarantee is kept. Default: every node. */
  readonly pool?: string;
  /** Ceilings on what its own tasks hold within pools. Queues below neither inherit them nor count against them. */
  readonly poolLimits?: readonly PoolLimit[];
}

export interface PoolLimit {
  readonly pool: string;
  readonly limit: Resources;
  /** Names the pool in reasons, such as "node group a100". */
  readonly description: string;
}

export interface LabelTest {
  readonly key: string;
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist";
  readonly values?: readonly string[];
}

/**
 * Keeps a task near to, or apart from, the running tasks whose labels pass every test. `apart` binds both
 * ways. The first task of a group that wants to be `near` its own kind may go on any node in the topology.
 */
export interface NeighbourRule {
  readonly kind: "near" | "apart";
  /** The node label whose value makes two nodes neighbours. Without it, only the same node counts. */
  readonly topology?: string;
  readonly match: readonly LabelTest[];
  /** Names the rule in reasons, such as "host port 8080". */
  readonly description?: string;
}

/** Keeps the running tasks whose labels pass every test spread evenly over the values of a node label. */
export interface SpreadRule {
  readonly topology: string;
  readonly match: readonly LabelTest[];
  /** By how many tasks the chosen domain may then exceed the emptiest. */
  readonly maxSkew: number;
  /** With fewer domains than this, the emptiest counts as having none. */
  readonly minDomains?: number;
  /** The nodes whose domains and tasks count. Default: every node that has the label. */
  readonly pool?: string;
}

/**
 * A node scores the sum of a task's preferences, and the highest wins. A pool gives its nodes `weight`, which may be
 * negative. A neighbour rule adds (`near`) or takes (`apart`) `weight` for each matching task in the node's domain.
 */
export type Preference =
  | { readonly weight: number; readonly pool: string }
  | { readonly weight: number; readonly rule: NeighbourRule };

export interface TaskSpec {
  /** Unique within its job. */
  readonly name: string;
  readonly request: Resources;
  /** The pool of nodes that it may use (see `Engine.setPool`). Default: every node. */
  readonly pool?: string;
  readonly role?: string;
  readonly labels?: Labels;
  readonly rules?: readonly NeighbourRule[];
  readonly spread?: readonly SpreadRule[];
  readonly preferences?: readonly Preference[];
  readonly claims?: readonly DeviceClaim[];
  /** The name of one of its job's `subgroups`. */
  readonly subgroup?: string;
  /** Default: true. A gang with one protected task is protected whole. */
  readonly preemptible?: boolean;
  /** Where it already runs. Leaving this out never takes back a start: `Engine.requeue` does. */
  readonly node?: string;
  /** With `node`: when it started. Default: the time of the last pass, or the job's submission if later. */
  readonly startedAt?: number;
  /** With `node`: the node's devices that it holds. Default: the engine chooses. */
  readonly devices?: readonly string[];
  /** With `node`: what each of its `claims` holds. */
  readonly allocations?: readonly Allocation[];
  /** With `node`: it is shutting down, so its room will come free without an eviction. */
  readonly leaving?: boolean;
}

export interface JobSpec {
  readonly id: string;
  /** Shown beside the id in other jobs' reasons. */
  readonly name?: string;
  readonly queue: string;
  readonly user?: string;
  readonly priority: number;
  /** Equal times keep the order in which the jobs were first given to the engine. */
  readonly submittedAt: number;
  /** The longest that it may run, in seconds. The driver enforces it. */
  readonly limit?: number;
  /** Its unfinished tasks, most important first. Jobs may share one array. */
  readonly tasks: readonly TaskSpec[];
  /**
   * The gang: how many of `tasks` must run at once. The rest are elastic. Default: all of them.
   * With fewer tasks than this, the job keeps its place in line and fails with `GangIncomplete`.
   */
  readonly minTasks?: number;
  readonly minTasksByRole?: Readonly<Record<string, number>>;
  /** Its tasks declared no gang, so each one beyond `minTasks` may preempt as a job of one task would. */
  readonly independent?: boolean;
  readonly topology?: TopologyRule;
  readonly subgroups?: readonly SubgroupSpec[];
  /** By kind, how many subgroups belong to the gang. The others are elastic, each as a whole. */
  readonly minSubgroups?: Readonly<Record<string, number>>;
  /** It starts only if this much fits. What its tasks don't use yet is kept for its later ones. */
  readonly minResources?: Resources;
  /** Seconds from its start for which the rest of `minResources` is kept. Default: 300. */
  readonly promiseFor?: number;
  /** When it first failed to start, as a `Standing` gave it before a restart. */
  readonly failingSince?: number;
  /** Takes its waiting tasks out of line, with this as their reason. */
  readonly ineligible?: Reason;
  /** What its driver keeps it out of line for, as a `Dependency`. Only forecasts read this. */
  readonly prerequisites?: Prerequisites;
  /** Default: true. False means that it never evicts another job. */
  readonly mayPreempt?: boolean;
}

export interface SubgroupSpec {
  readonly name: string;
  readonly kind: string;
  /** How many of its unfinished tasks must run for any to start. */
  readonly minTasks: number;
  readonly topology?: TopologyRule;
}

export interface Prerequisites {
  /** Ids of the jobs and arrays that must end first. Those that are gone have ended. */
  readonly after: readonly string[];
  /** The id of its array. All the jobs of an array have the same prerequisites. */
  readonly array?: string;
  /** How many of the array's jobs may be in line or running at once. */
  readonly maxRunning?: number;
}

/** Work that takes up room on a node but belongs to no queue, such as another scheduler's pod. */
export interface ForeignTaskSpec {
  readonly id: string;
  readonly node: string;
  readonly request: Resources;
  readonly labels?: Labels;
  readonly rules?: readonly NeighbourRule[];
  /** The ids of the claimables that it holds. */
  readonly holds?: readonly string[];
  /** It is about to go, so its room will come free without an eviction. */
  readonly leaving?: boolean;
}

/** Resources that were held for a while, in a run that has ended. */
export interface PastRun {
  readonly queue: string;
  readonly user?: string;
  readonly resources: Resources;
  readonly from: number;
  readonly until: number;
}

export interface EngineOptions {
  /** Both `creationtime-*` strategies block, and neither `priority-*` one does. */
  readonly legacyBlocking?: boolean;
}

export const REASON_CODES = [
  "Resources",
  "Capability",
  "Overused",
  "Blocked",
  "Reserved",
  "Oversized",
  "Preempting",
  "Held",
  "Dependency",
  "QueueClosed",
  "QueueNotFound",
  "GangIncomplete",
  "Unsupported",
  "Forbidden",
] as const;

export type ReasonCode = (typeof REASON_CODES)[number];

export interface Reason {
  readonly code: ReasonCode;
  /** Whole sentences. They name no clock time, since only the reader knows the time zone: see `until`. */
  readonly message: string;
  readonly blockedBy?: string;
  /** For `Blocked`, these three describe what the job that holds the line lacks. */
  readonly resource?: string;
  readonly needed?: number;
  readonly available?: number;
  readonly until?: number;
}

/** A job's whole gang, or one elastic task. The engine counts it as running at once. */
export interface Start {
  readonly job: string;
  readonly tasks: readonly StartedTask[];
  /** The jobs whose reservations it passed only because its limit ends before they fall due. */
  readonly overtook?: readonly string[];
}

export interface StartedTask {
  readonly name: string;
  readonly node: string;
  /** Where it asked for some of the node's `devices`. */
  readonly devices?: readonly string[];
  /** One for each of its `claims`. */
  readonly allocations?: readonly Allocation[];
}

/** The tasks keep their room until the driver reports them gone, with `requeue` or `setJob`. */
export interface Eviction {
  readonly job: string;
  readonly tasks: readonly string[];
  /** False when only elastic tasks go and the gang runs on. */
  readonly wholeJob: boolean;
  readonly preemptor: string;
  readonly cause: "priority" | "reclaim";
}

export interface Attempt {
  readonly job: string;
  readonly queue: string;
  readonly strategy: StrategyName;
  readonly taskCount: number;
  readonly started: boolean;
}

export interface PassResult {
  readonly starts: readonly Start[];
  readonly evictions: readonly Eviction[];
  /** When to pass again even if nothing changes. Always later than this pass. */
  readonly wakeAt: number | undefined;
  /** Only when asked for. */
  readonly tried?: readonly Attempt[];
}

/** Where a waiting job stands, as of the last pass. */
export interface Standing {
  readonly job: string;
  /** From 1. Jobs that are out of line (held, say) are numbered after those in it. */
  readonly position: number;
  readonly inLine: boolean;
  readonly reason: Reason;
  /** The priority that orders it: aged under `intelligent`, else its own. */
  readonly effectivePriority: number;
  /** Whole sentences on what has set its place, where that is past use or ageing. */
  readonly placedBy?: string;
  /** False for a job that runs its gang and waits only for elastic tasks. */
  readonly gangWaits: boolean;
  /** When it first failed to start. The clocks of `balance` and `reserve-after` run from then. */
  readonly failingSince?: number;
  /** Set when only nodes are lacking: no job ahead and no quota would keep it out if there were more. */
  readonly lacksNodes?: boolean;
}

export interface QueueStatus {
  readonly name: string;
  /** Absent for the children of the root. */
  readonly parent: string | undefined;
  readonly children: readonly string[];
  readonly spec: QueueSpec;
  readonly strategy: StrategyName;
  /** Also true below a closed parent. */
  readonly closed: boolean;
  /** Why this branch of the tree is stopped, if it is. */
  readonly problem: string | undefined;
  /** Counts and amounts include the queues below. */
  readonly runningJobs: number;
  readonly waitingJobs: number;
  /** How many places its own line has. Jobs that are held or wait for others have none. */
  readonly lineLength: number;
  readonly allocated: Resources;
  readonly deserved: Resources;
  readonly borrowed: Resources;
  readonly share: number;
  /** The submission time of the oldest job in line. */
  readonly oldestWaiting: number | undefined;
  /** The value in force, given or worked out. */
  readonly reserveAfter: number;
  /** The job that holds the line. `until` is absent when it holds it until it starts. */
  readonly holder: { readonly job: string; readonly since: number; readonly until?: number } | undefined;
  /** `at` is absent when running jobs without limits make it unknown. */
  readonly reservation: { readonly job: string; readonly at?: number } | undefined;
}

/** A user or a queue among those that share by past use. */
export interface Sharer {
  readonly name: string;
  readonly weight: number;
  /** It has a job in line. */
  readonly waits: boolean;
  /** That of which it has used the largest part of the cluster, if it has used any. */
  readonly resource: string | undefined;
  /** Of that resource, in its units times seconds, after fading. */
  readonly seconds: number;
  /** What orders it: that use in seconds of the whole cluster, over its weight. */
  readonly use: number;
}

export interface PastUseStatus {
  readonly halfLife: number;
  /** A leaf's users or a parent's children, the least use first. */
  readonly sharers: readonly Sharer[];
  /** Whose turn it is. A higher priority outranks use, and so does a job that keeps its place in a leaf. */
  readonly next: string | undefined;
}

export interface NodeStatus {
  readonly name: string;
  readonly capacity: Resources;
  readonly used: Resources;
}

export interface TreeProblem {
  readonly queue: string;
  /** The field of the spec that is at fault. */
  readonly field: "parent" | "guarantee" | "deserved";
  readonly message: string;
}

export interface ForecastOptions {
  readonly now: number;
  /** Asked between passes. Jobs that have not started when it returns true are left out of the result. */
  readonly shouldStop?: () => boolean;
  /** A job after whose start it need go no further. */
  readonly until?: string;
}

/** What run times a forecast had to rely on: `limits` alone, or also `history` (finished jobs like these). */
export type ForecastBasis = "now" | "limits" | "history";

export interface ForecastEntry {
  readonly start: number;
  /** Absent when nothing tells how long the job will run. */
  readonly end: number | undefined;
  readonly basis: ForecastBasis;
}

/** A gang or some elastic tasks, from their start until they end or are evicted. */
export interface ForecastRun {
  readonly job: string;
  readonly start: number;
  readonly end: number | undefined;
  readonly tasks: readonly StartedTask[];
  /** It follows an earlier run of the job, which is evicted. */
  readonly isRerun: boolean;
}

export interface Forecast {
  /** By job id, for jobs that wait now. A job that is missing has an unknown start. */
  readonly starts: ReadonlyMap<string, ForecastEntry>;
  /** Every start, the soonest first. */
  readonly runs: readonly ForecastRun[];
  /** The jobs that it evicts, and for which it found no second start. */
  readonly rerunsUnknown: ReadonlySet<string>;
  /** The best guesses, where they were asked for: see `likelyStarts`. */
  readonly likelyStarts?: ReadonlyMap<string, number>;
  /** By job id, for jobs that run now and whose end can be told. */
  readonly ends: ReadonlyMap<string, number>;
  /** A job whose end can't be told because it has outstayed its limit. */
  readonly overrun?: string;
  /** Why it went no further: nothing left to tell, a job of unknown length is in the way, or `shouldStop`. */
  readonly stoppedBy: "done" | "unknown-run-time" | "budget";
}
