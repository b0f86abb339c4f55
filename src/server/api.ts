/**
 * The HTTP API as types, for clients. Import it with `import type`: it has no code.
 * Times are ISO 8601 and durations are seconds. A path's `:id` and `:name` must be URL-encoded, since ids
 * on Kubernetes hold a slash. A failure has an HTTP error status and an `ErrorBody`.
 */

import type { z } from "zod";
import type { PublicAddress } from "../backend/backend.js";
import type { Comparison } from "../replay/comparison.js";
import type { ColumnUse } from "../replay/trace.js";
import type * as access from "./schemas/access.js";
import type * as cluster from "./schemas/cluster.js";
import type * as common from "./schemas/common.js";
import type * as compare from "./schemas/compare.js";
import type * as gpus from "./schemas/gpus.js";
import type * as jobOptions from "./schemas/job-options.js";
import type * as jobs from "./schemas/jobs.js";
import type * as queues from "./schemas/queues.js";
import type * as topology from "./schemas/topology.js";
import type * as usage from "./schemas/usage.js";

/** What a running server writes to `server.json`. */
export interface ServerAddress extends PublicAddress {
  readonly token: string;
}

export type ErrorBody = z.output<typeof common.errorBody>;

export type ServerInfo = z.output<typeof access.serverInfo>;
export type UserList = z.output<typeof access.userList>;
export type NewUser = z.input<typeof access.newUser>;
export type IssuedToken = z.output<typeof access.issuedToken>;
export type AddedGroup = z.output<typeof access.addedGroup>;
export type SignInLink = z.output<typeof access.signInLink>;
export type SignIn = z.input<typeof access.signIn>;
export type Health = z.output<typeof access.health>;

export type Job = z.output<typeof jobs.job>;
export type JobReason = z.output<typeof jobs.reason>;
export type JobDetail = z.output<typeof jobs.jobDetail>;
export type JobList = z.output<typeof jobs.jobList>;
export type JobListQuery = z.input<typeof jobs.jobListQuery>;
export type Estimate = z.output<typeof jobs.estimate>;
export type SubmitRequest = z.input<typeof jobs.submission>;
export type Submitted = z.output<typeof jobs.submitted>;
export type SubmitPreview = z.output<typeof jobs.submissionPreview>;
export type JobSelection = z.input<typeof jobs.jobSelection>;
export type JobsChanged = z.output<typeof jobs.jobsChanged>;
export type PriorityChange = z.input<typeof jobs.priorityChange>;
export type JobChange = z.input<typeof jobOptions.jobChange>;
export type RerunRequest = z.input<typeof jobOptions.rerunRequest>;
export type SignalRequest = z.input<typeof jobOptions.signalRequest>;
export type Login = z.output<typeof jobs.login>;
export type LogPart = z.output<typeof jobs.logPart>;
export type Outcome = z.output<typeof jobs.outcome>;

export type Queue = z.output<typeof queues.queue>;
export type QueueList = z.output<typeof queues.queueList>;
export type NewQueue = z.input<typeof queues.queueDefinition>;
export type QueueChange = z.input<typeof queues.queueChange>;
export type Line = z.output<typeof queues.line>;
export type LineEntry = z.output<typeof queues.lineEntry>;
export type PastUse = z.output<typeof queues.pastUse>;
export type MovedJob = z.output<typeof queues.movedJob>;
export type Preview = z.output<typeof queues.preview>;
export type ChangeResult = z.output<typeof queues.changeResult>;
export type ApplyRequest = z.input<typeof queues.application>;
export type PriorityClassList = z.output<typeof queues.priorityClassList>;
export type StrategyList = z.output<typeof queues.strategyList>;

export type Node = z.output<typeof cluster.node>;
export type NodeList = z.output<typeof cluster.nodeList>;
export type Gpu = z.output<typeof gpus.gpu>;
export type GpuList = z.output<typeof gpus.gpuList>;
export type GpuSelection = z.input<typeof gpus.gpuSelection>;
export type Timeline = z.output<typeof cluster.timeline>;
export type TimelineJob = z.output<typeof cluster.timelineJob>;
export type ChangeNotice = z.output<typeof cluster.changeNotice>;

export type Topology = z.output<typeof topology.topology>;
export type Domain = z.output<typeof topology.domain>;
export type PlacedNode = z.output<typeof topology.placedNode>;
export type PlacedNodes = z.output<typeof topology.placedNodes>;

/** A line of a comparison's answer with `progress`. The last has the comparison, or a refusal. */
export type CompareNews =
  | { readonly columns: ColumnUse }
  | { readonly progress: number }
  | { readonly comparison: Comparison }
  | { readonly refusal: string };

export type Usage = z.output<typeof usage.usage>;
export type UsageSeries = z.output<typeof usage.usageSeries>;
export type Run = z.output<typeof usage.run>;

type DryRun = { dryRun?: boolean };
type Page = { offset?: number; limit?: number };

/** The routes under `/api/v1`. A `response` of `undefined` is status 204. */
export interface Routes {
  "GET /info": { response: ServerInfo };

  /** Without `limit`, every match is streamed. */
  "GET /jobs": { query: JobListQuery; response: JobList };
  /** For an array's id: its first pending job, else its first running one, else the first that did not succeed. */
  "GET /jobs/:id": { response: JobDetail };
  "POST /jobs": { body: SubmitRequest; response: Submitted };
  "GET /login": { query: { cwd?: string }; response: Login };
  "POST /jobs/preview": { body: z.input<typeof jobs.rehearsal>; response: SubmitPreview };
  /** These three are one change and one pass, however many jobs they are about. */
  "POST /jobs/cancel": { body: JobSelection; response: JobsChanged };
  "POST /jobs/hold": { body: JobSelection; response: JobsChanged };
  "POST /jobs/release": { body: JobSelection; response: JobsChanged };
  "POST /jobs/:id/cancel": { response: undefined };
  "POST /jobs/:id/hold": { response: undefined };
  "POST /jobs/:id/release": { response: undefined };
  "PATCH /jobs/:id": { body: JobChange; response: undefined };
  "POST /jobs/:id/requeue": { response: undefined };
  "POST /jobs/:id/signal": { body: SignalRequest; response: undefined };
  "POST /jobs/:id/rerun": { body: RerunRequest; response: Submitted };
  /** Answers when the job has ended. An `attached` job is cancelled if this request ends first. */
  "POST /jobs/:id/attach": { response: Job };
  "POST /jobs/:id/priority": { body: PriorityChange; response: undefined };
  /** Answers when the job, or every job of the array, has ended, or after `timeout` seconds. */
  "GET /jobs/:id/wait": { query: { timeout?: number }; response: Outcome };
  /** The log's own bytes. With `follow`, the stream ends when the job has. */
  "GET /jobs/:id/log": {
    query: { follow?: boolean; replica?: number; tailBytes?: number };
    response: string;
  };
  /** For following a log without holding a connection. */
  "GET /jobs/:id/log-part": { query: z.input<typeof jobs.logPartQuery>; response: LogPart };
  /** Every run that has ended, as a trace CSV or as JSON. */
  "GET /history": { query: z.input<typeof usage.historyQuery>; response: string };
  "GET /runs": { query: z.input<typeof usage.historyQuery>; response: { runs: Run[] } };
  "GET /usage": { query: z.input<typeof usage.usageQuery>; response: Usage };
  "GET /usage/series": { query: z.input<typeof usage.seriesQuery>; response: UsageSeries };

  "GET /queues": { response: QueueList };
  "GET /queues/:name": { response: Queue };
  "GET /queues/:name/line": { query: Page; response: Line };
  "GET /queues/:name/past-use": { response: PastUse };
  "POST /queues": { query: DryRun; body: NewQueue; response: ChangeResult };
  "PATCH /queues/:name": { query: DryRun & { merge?: boolean }; body: QueueChange; response: ChangeResult };
  "DELETE /queues/:name": { query: DryRun; response: ChangeResult };
  /** Creates or replaces all of them, or none. */
  "POST /apply": { query: DryRun; body: ApplyRequest; response: ChangeResult };
  "GET /priority-classes": { response: PriorityClassList };
  "GET /strategies": { response: StrategyList };

  "GET /nodes": { response: NodeList };
  "GET /topology": { query: z.input<typeof topology.topologyQuery>; response: Topology };
  "GET /topology/nodes": { query: z.input<typeof topology.placedNodesQuery>; response: PlacedNodes };
  "GET /gpus": { response: GpuList };
  /** These two answer with the GPUs that were named. */
  "POST /gpus/drain": { body: GpuSelection; response: GpuList };
  "POST /gpus/resume": { body: GpuSelection; response: GpuList };
  "GET /timeline": { query: { queue?: string; limit?: number }; response: Timeline };
  /**
   * Replays the body (a trace file as `application/octet-stream`), or without one this server's history,
   * under every strategy.
   */
  "POST /compare": { query: z.input<typeof compare.compareQuery>; response: Comparison };
  /** Server-sent events: unnamed messages whose data is a `ChangeNotice`, at most two a second. */
  "GET /events": { response: ChangeNotice };

  "GET /users": { response: UserList };
  /** Replaces any earlier token of that user. */
  "POST /users": { body: NewUser; response: IssuedToken };
  /** `name` is a Unix group's. Members who have a token keep it. */
  "POST /user-groups": { body: NewUser; response: AddedGroup };
  "DELETE /users/:name": { response: undefined };

  /** The link is `/#code=CODE`: the console posts the code to `/session`. */
  "POST /sign-in-links": { response: SignInLink };
  /** Sets the console's cookie, and gives its key in the header `Headway-Key`. */
  "POST /session": { body: SignIn; response: undefined };
  "DELETE /session": { response: undefined };
}
