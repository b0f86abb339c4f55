/** The live loop: watches feed the cluster model, a pass follows each change, and the leader acts on it. */

import { setTimeout as sleep } from "node:timers/promises";
import type { BackendEvent, Log } from "../../backend/backend.js";
import type { PastUse } from "../../backend/ledger.js";
import { describeAttempt, Engine, type PassResult } from "../../engine/index.js";
import { noStrategyMessage } from "../../manifest/queue.js";
import type { ApiClient, RawObject } from "../api/client.js";
import { Lease } from "../api/lease.js";
import { Watch } from "../api/watch.js";
import { Cluster } from "../cluster/cluster.js";
import type { Group } from "../cluster/group.js";
import { isOperatorKind, KINDS, type Kind, keyOf } from "../objects/kinds.js";
import { AdmissionGate } from "./admission-gate.js";
import { Binder } from "./binder.js";
import { Events } from "./events.js";
import { Evictor } from "./evictor.js";
import { OwnerLookup } from "./owner-lookup.js";
import { Reporter } from "./reporter.js";

/** Changes that come within this time share a pass. */
const GATHER_SECONDS = { leader: 0.002, standby: 0.5 };
const MIN_REVIEW_GAP_SECONDS = 0.2;
/** A review looks at every job, so it may take only this part of the time. */
const REVIEW_SHARE = 0.1;
const MAX_TIMER_SECONDS = 3600;
const FINISH_BINDING_MS = 10_000;

export interface SchedulerOptions {
  readonly log: Log;
  readonly schedulerNames: readonly string[];
  readonly legacyBlocking: boolean | undefined;
  readonly lease: { readonly namespace: string; readonly seconds: number } | undefined;
  /** It never leads. */
  readonly standby: boolean;
  readonly volumeSeconds: number;
  readonly emit: (event: BackendEvent) => void;
  readonly onDropped: (group: Group) => void;
  readonly onSynced: (group: Group, now: number) => void;
}

export class Scheduler {
  readonly engine: Engine;
  readonly cluster: Cluster;
  private readonly watches: readonly Watch[];
  private readonly lease: Lease | undefined;
  private readonly events: Events;
  private readonly gate: AdmissionGate;
  private readonly binder: Binder;
  private readonly evictor: Evictor;
  private readonly reporter: Reporter;

  private clock = 0;
  private stage: "starting" | "listing" | "running" | "stopping" | "stopped" = "starting";
  private timer: { readonly at: number; readonly handle: NodeJS.Timeout } | undefined;
  private passAt = 0;
  private reviewAt = 0;
  private reviewNotBefore = 0;
  private cycleNotBefore = 0;
  /** A standby passes too, so that it can answer `why`. This is what it would have done. */
  private rehearsed: PassResult | undefined;

  constructor(
    client: ApiClient,
    private readonly options: SchedulerOptions,
  ) {
    const { log, schedulerNames, legacyBlocking, lease, emit, onDropped } = options;
    const now = (): number => this.now();
    const leads = (): boolean => this.leads;
    const wake = (): void => this.noteChange();
    const owners = new OwnerLookup(client, {
      gone: (owner) => {
        this.cluster.jobs.ownerIsGone(owner);
        wake();
      },
      exists: (kind) => this.watches.find((watch) => watch.kind === kind)?.lookForCrd(),
    });

    const engine = new Engine({ legacyBlocking });
    engine.observe(() => {
      this.passAt = 0;
    });
    const cluster = new Cluster({
      engine,
      schedulerNames,
      now,
      watchingSince: now(),
      jobListener: {
        changed: ({ id }) => emit({ type: "job", id }),
        dropped: onDropped,
        synced: options.onSynced,
        awaitsOwner: (group, owner) => owners.check(group, owner),
      },
      queueChanged: () => {
        this.reporter.explanations.noteQueueChange(now());
        emit({ type: "queues" });
      },
    });
    const events = new Events(client, log, leads, () => this.binder.isBusy);
    const context = { client, cluster, engine, events, log, now, leads };
    this.engine = engine;
    this.cluster = cluster;
    this.events = events;
    this.gate = new AdmissionGate(context, wake);
    this.binder = new Binder({
      ...context,
      gate: this.gate,
      volumeSeconds: options.volumeSeconds,
      learn: (kind, object) => this.watches.find((watch) => watch.kind === kind)?.learn(object),
      onBound: ({ pod }, node) =>
        events.record("Pod", pod, "Scheduled", `Assigned ${keyOf(pod)} to ${node}.`),
      onTakenBack: wake,
    });
    this.evictor = new Evictor({
      ...context,
      onRefused: wake,
      onEvicted: ({ id, summary }) => {
        emit({ type: "evicted", queue: summary.queue });
        emit({ type: "job", id });
        wake();
      },
    });
    this.reporter = new Reporter({ ...context, isBinding: () => this.binder.isBusy, onFailed: wake });

    const watcher = {
      set: (kind: Kind, object: RawObject) => this.setObject(kind, object),
      remove: (kind: Kind, key: string) => {
        cluster.remove(kind, key);
        wake();
      },
      currencyChanged: wake,
    };
    this.watches = (Object.keys(KINDS) as Kind[]).map((kind) => new Watch(client, kind, watcher, log));
    this.lease =
      lease &&
      new Lease(client, {
        ...lease,
        log,
        onGained: () => this.takeOver(),
        onLost: () => this.binder.abandon(),
      });
  }

  get leads(): boolean {
    return this.stage !== "stopped" && !this.options.standby && (this.lease?.held ?? true);
  }

  /** It leads, and knows the cluster as it is. */
  get isInCharge(): boolean {
    return this.stage === "running" && this.leads && this.problem === undefined;
  }

  /** Why nothing is decided just now, if so. */
  get problem(): string | undefined {
    return this.watches.find((watch) => watch.problem && !isOperatorKind(watch.kind))?.problem;
  }

  /** Epoch seconds that never run backwards. */
  now(): number {
    this.clock = Math.max(this.clock, Date.now() / 1000);
    return this.clock;
  }

  /** The Lease comes first, so that the lists show all that the last leader did. */
  async start(pastUse: () => readonly PastUse[]): Promise<void> {
    await this.lease?.start();
    this.stage = "listing";
    await Promise.all(this.watches.map((watch) => watch.start()));
    this.cluster.flush(this.now());
    for (const use of pastUse()) this.engine.learnUse(use);
    this.stage = "running";
    this.cycle();
  }

  /** Finishes the bindings under way, so that no gang is left in part, and then hands over. */
  async stop(): Promise<void> {
    this.stage = "stopping";
    clearTimeout(this.timer?.handle);
    await Promise.race([this.binder.idle(), sleep(FINISH_BINDING_MS, undefined, { ref: false })]);
    this.stage = "stopped";
    this.binder.abandon();
    for (const watch of this.watches) watch.stop();
    await this.lease?.release();
  }

  /** Decides on what is known now, unless a watch is behind. */
  cycle(): void {
    clearTimeout(this.timer?.handle);
    this.timer = undefined;
    if (this.stage !== "running" || this.problem) return;
    const now = this.now();
    this.undoRehearsal(now);
    const alarms = [this.cluster.flush(now), this.gate.review(now)];
    if (this.passAt <= now) this.pass(now);
    // A slow cycle leaves as much time again for watches and bindings.
    this.cycleNotBefore = 2 * this.now() - now;
    this.events.resume();
    if (this.leads) this.binder.releaseLeftovers();
    if (this.leads) alarms.push(this.evictor.clearPartBound(now), this.review(now));
    this.wakeAt(Math.min(this.passAt, ...alarms.filter((at) => at !== undefined)));
  }

  private pass(now: number): void {
    const { log, emit } = this.options;
    const startedAt = performance.now();
    const result = this.engine.pass(now, { tried: this.leads && log.isLevelEnabled("debug") });
    const durationSeconds = (performance.now() - startedAt) / 1000;
    this.passAt = result.wakeAt ?? Infinity;
    this.reviewAt = 0;
    for (const line of result.tried?.flatMap(describeAttempt) ?? []) log.debug(line);
    if (this.leads) this.act(result, now);
    else this.rehearsed = result;
    emit({ type: "pass", result, durationSeconds });
  }

  private act({ starts, evictions }: PassResult, now: number): void {
    const gangs = starts.map((start) => this.cluster.jobs.assume(start, now));
    for (const gang of gangs) {
      const group = gang[0]?.group;
      if (group && group.count((member) => member.isPlaced) <= gang.length) {
        const waitSeconds = Math.max(0, now - group.submittedAt);
        this.options.emit({ type: "started", queue: group.summary.queue, waitSeconds });
      }
      this.binder.add(gang);
    }
    this.evictor.preempt(evictions);
  }

  private undoRehearsal(now: number): void {
    const { starts = [], evictions = [] } = this.rehearsed ?? {};
    this.rehearsed = undefined;
    for (const { job, tasks } of starts)
      this.engine.requeue(
        job,
        tasks.map(({ name }) => name),
      );
    for (const { job } of evictions) this.engine.refuseEviction(job, now);
  }

  /** Returns when the next review is due. */
  private review(now: number): number {
    if (now >= Math.max(this.reviewAt, this.reviewNotBefore)) {
      const startedAt = this.now();
      this.reviewAt = Math.min(this.reporter.review(now), this.evictor.sendBackDue());
      this.reviewNotBefore =
        startedAt + Math.max(MIN_REVIEW_GAP_SECONDS, (this.now() - startedAt) / REVIEW_SHARE);
    }
    return Math.max(this.reviewAt, this.reviewNotBefore);
  }

  private setObject(kind: Kind, object: RawObject): void {
    const key = keyOf(object.metadata);
    for (const message of this.cluster.set(kind, key, object)) {
      // The specification fixes the text of the messages about a queue's strategy.
      this.options.log.warn(message.includes(`for queue '${key}'`) ? message : `${kind} ${key}: ${message}`);
      if (message !== noStrategyMessage(key))
        this.events.record(kind, object.metadata, "Misconfigured", message);
    }
    this.noteChange();
  }

  /** Our watches may trail the last leader's bindings, and only a fresh list is sure to show them. */
  private takeOver(): void {
    this.evictor.forget();
    this.passAt = 0;
    if (this.stage !== "starting") for (const watch of this.watches) watch.relist();
  }

  private noteChange(): void {
    this.reviewAt = 0;
    this.wakeAt(this.now() + (this.leads ? GATHER_SECONDS.leader : GATHER_SECONDS.standby));
  }

  private wakeAt(time: number): void {
    const at = Math.max(time, this.cycleNotBefore);
    if (this.stage !== "running" || at >= (this.timer?.at ?? Infinity)) return;
    clearTimeout(this.timer?.handle);
    const seconds = Math.min(Math.max(0, at - this.now()), MAX_TIMER_SECONDS);
    this.timer = { at, handle: setTimeout(() => this.cycle(), Math.ceil(seconds * 1000)) };
  }
}
