/** Headway as a Kubernetes scheduler. */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  Backend,
  BackendEvent,
  Caller,
  JobEvent,
  JobQuery,
  JobRecord,
  Log,
  PriorityClass,
  QueueDefinition,
  Submission,
} from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { withDefaultQueue } from "../backend/queue-tree.js";
import type { Engine, JobSpec, Reason } from "../engine/index.js";
import { checkChange, checkIsEmpty } from "../manifest/queue-changes.js";
import { checkTakesJobs } from "../manifest/queue-rules.js";
import { ApiClient, hasStatus } from "./api/client.js";
import { Identities } from "./api/identities.js";
import { defaultLeaseNamespace } from "./api/lease.js";
import { checkMayDelete, QueueEditor } from "./api/queue-editor.js";
import { ConfigMapText } from "./api/shared-text.js";
import { refineReason } from "./cluster/reasons.js";
import { JobRecords } from "./driver/job-records.js";
import { ClusterSurvey } from "./driver/node-survey.js";
import { rehearseSubmission } from "./driver/rehearsal.js";
import { Scheduler, type SchedulerOptions } from "./driver/scheduler.js";
import { ClusterLedger } from "./ledger/ledger.js";
import { RunFiles } from "./ledger/run-files.js";

const DEFAULT_LEASE_SECONDS = 15;
const DEFAULT_VOLUME_SECONDS = 60;
const WAIT_FOR_WATCH_MS = 5000;

export interface KubernetesOptions {
  readonly log: Log;
  /** The state folder, for the record of runs. */
  readonly home: string;
  readonly legacyBlocking?: boolean;
  /** Default: as for kubectl, or else the pod's service account. */
  readonly kubeconfig?: string;
  /** Default: `headway`. */
  readonly schedulerNames?: readonly string[];
  /** Default: true. */
  readonly leaderElection?: boolean;
  /** Answers questions, and never leads or writes. */
  readonly standby?: boolean;
  /** Default: the namespace of the service account that it runs as, or else kube-system. */
  readonly leaseNamespace?: string;
  readonly leaseSeconds?: number;
  /** How long a gang keeps its room while none of its volumes comes. */
  readonly volumeSeconds?: number;
}

/** Resolves once the cluster has been read. Throws if it cannot be reached, or may not be read. */
export async function openKubernetesBackend(options: KubernetesOptions): Promise<Backend> {
  const {
    log,
    legacyBlocking,
    leaderElection = true,
    standby = false,
    leaseSeconds: seconds = DEFAULT_LEASE_SECONDS,
    volumeSeconds = DEFAULT_VOLUME_SECONDS,
  } = options;
  const schedulerNames = options.schedulerNames?.length ? options.schedulerNames : ["headway"];
  const client = await ApiClient.connect(options.kubeconfig);
  let backend: KubernetesBackend | undefined;
  try {
    const namespace = options.leaseNamespace ?? (await defaultLeaseNamespace(client));
    const lease = leaderElection && !standby ? { namespace, seconds } : undefined;
    backend = new KubernetesBackend(
      client,
      { namespace, home: options.home },
      {
        log,
        legacyBlocking,
        schedulerNames,
        standby,
        lease,
        volumeSeconds,
      },
    );
    await backend.start();
    log.info(`Scheduling the pods whose schedulerName is ${schedulerNames.join(" or ")}.`);
    return backend;
  } catch (error) {
    await (backend ?? client).close();
    if (!hasStatus(error, 403, 404)) throw error;
    const message = `${(error as Error).message}. The Helm chart's RBAC rules list what the scheduler needs.`;
    throw new HeadwayError("forbidden", message, { cause: error });
  }
}

class KubernetesBackend implements Backend {
  readonly mode = "kubernetes";
  readonly engine: Engine;
  readonly ledger: ClusterLedger;
  readonly signOuts: ConfigMapText;
  readonly survey: ClusterSurvey;
  private readonly listeners = new Set<(event: BackendEvent) => void>();
  private readonly scheduler: Scheduler;
  private readonly records: JobRecords;
  private readonly editor: QueueEditor;
  private readonly identities: Identities;

  constructor(
    private readonly client: ApiClient,
    { namespace, home }: { readonly namespace: string; readonly home: string },
    options: Omit<SchedulerOptions, "emit" | "onDropped" | "onSynced">,
  ) {
    const { log } = options;
    this.signOuts = new ConfigMapText(client, { namespace, name: "headway-sign-outs" }, log);
    this.ledger = new ClusterLedger({
      stored: new ConfigMapText(client, { namespace, name: "headway-usage" }, log),
      files: new RunFiles(join(home, "runs"), log),
      log,
      now: () => this.now(),
      mayCount: () => this.scheduler.isInCharge,
    });
    this.scheduler = new Scheduler(client, {
      ...options,
      onSynced: (group, now) => this.ledger.meter.note(group, now),
      onDropped: (group) => this.records.noteDropped(group),
      emit: (event) => {
        for (const listener of this.listeners) listener(event);
      },
    });
    this.engine = this.scheduler.engine;
    this.records = new JobRecords(this.scheduler.cluster, () => this.now());
    this.survey = new ClusterSurvey(this.scheduler.cluster.placement);
    this.editor = new QueueEditor(client);
    this.identities = new Identities(client, this.scheduler.cluster.jobs.namespaces);
  }

  async start(): Promise<void> {
    await Promise.all([this.ledger.start(), this.signOuts.start()]);
    await this.scheduler.start(() => this.ledger.pastUse());
  }

  now(): number {
    return this.scheduler.now();
  }

  health(): ReturnType<Backend["health"]> {
    const { problem, leads } = this.scheduler;
    return { ready: problem === undefined, leading: leads, problem };
  }

  subscribe(listener: (event: BackendEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  listJobs(query: JobQuery): ReturnType<Backend["listJobs"]> {
    return this.records.list(query);
  }

  findJob(id: string): JobRecord | undefined {
    return this.records.find(id)[0];
  }

  refineReason(id: string, reason: Reason): Reason {
    const { cluster } = this.scheduler;
    const group = cluster.jobs.byId.get(id);
    return group ? refineReason(cluster, group, reason) : reason;
  }

  identify(token: string): Promise<Caller | undefined> {
    return this.identities.identify(token);
  }

  conceal(text: string, seen: ReadonlySet<string>): string {
    return this.scheduler.cluster.conceal(text, seen);
  }

  homeQueue({ pod }: Pick<Submission, "pod">): string {
    return this.scheduler.cluster.policies.homeOf(pod?.namespace ?? "default");
  }

  jobHistory(id: string): readonly JobEvent[] {
    return this.records.history(id);
  }

  listQueues(): readonly QueueDefinition[] {
    return withDefaultQueue(
      [...this.scheduler.cluster.policies.queues.values()].map(({ definition }) => definition),
    );
  }

  listPriorityClasses(): readonly PriorityClass[] {
    return [...this.scheduler.cluster.policies.classes.values()];
  }

  checkApply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): void {
    if (classes.length > 0) {
      throw new HeadwayError(
        "unsupported",
        "On Kubernetes, apply a PriorityClass with `headway apply` or kubectl.",
      );
    }
    checkChange(this.listQueues(), queues);
  }

  async apply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): Promise<void> {
    this.checkApply(queues, classes);
    for (const queue of queues) await this.editor.save(queue, { dryRun: true }).catch(explainRefusal);
    for (const queue of queues) {
      const { metadata } = await this.editor.save(queue).catch(explainRefusal);
      await this.catchUp(queue.name, (version) => Number(version) >= Number(metadata.resourceVersion));
    }
  }

  checkDeleteQueue(name: string): void {
    checkMayDelete(this.listQueues(), name);
    const { total } = this.records.list({
      queues: new Set([name]),
      states: ["pending", "running"],
      limit: 0,
    });
    checkIsEmpty(name, total);
  }

  async deleteQueue(name: string): Promise<void> {
    this.checkDeleteQueue(name);
    await this.editor.delete(name).catch(explainRefusal);
    await this.catchUp(name, (version) => version === undefined);
  }

  rehearse(submission: Submission): readonly JobSpec[] {
    checkTakesJobs(this.listQueues(), submission.queue);
    return [rehearseSubmission(this.scheduler.cluster, submission, this.now())];
  }

  async close(): Promise<void> {
    await this.ledger.stop();
    this.signOuts.stop();
    await this.scheduler.stop();
    await this.client.close();
  }

  /** Waits for the watch to bring our own change, and for a pass to see it. */
  private async catchUp(queue: string, hasArrived: (version: string | undefined) => boolean): Promise<void> {
    const { queues } = this.scheduler.cluster.policies;
    const deadline = performance.now() + WAIT_FOR_WATCH_MS;
    while (!hasArrived(queues.get(queue)?.version) && performance.now() < deadline) await sleep(10);
    this.scheduler.cycle();
  }
}

function explainRefusal(error: unknown): never {
  if (!hasStatus(error, 403) || !(error as Error).message.includes("cannot")) throw error;
  const message =
    "The scheduler may not change queues. Use `headway queue` or kubectl with your own credentials, " +
    "or install the Helm chart with rbac.editQueues=true.";
  throw new HeadwayError("forbidden", message, { cause: error });
}
