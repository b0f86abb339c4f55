/** Kubernetes Events. They are a courtesy: in a flood, or when one fails, it is dropped. */

import type { Log } from "../../backend/backend.js";
import type { ApiClient } from "../api/client.js";
import { type Kind, pathOf, resourceOf } from "../objects/kinds.js";
import { Backlog } from "./backlog.js";

const EVENTS = { apiVersion: "v1", plural: "events" };
const MAX_MESSAGE_LENGTH = 1024;
const BURST = 200;
const MAX_PUT_OFF = 1000;
const PER_SECOND = 10;

const TYPES = {
  Scheduled: "Normal",
  FailedScheduling: "Warning",
  Preempted: "Warning",
  GangIncomplete: "Warning",
  GangTimeout: "Warning",
  TimeLimitExceeded: "Warning",
  Misconfigured: "Warning",
} as const;

type EventReason = keyof typeof TYPES;

/** The only trace that an evicted pod leaves. */
const NEVER_DROPPED: readonly EventReason[] = [
  "Preempted",
  "GangIncomplete",
  "GangTimeout",
  "TimeLimitExceeded",
];

export interface Subject {
  readonly namespace?: string;
  readonly name: string;
  readonly uid?: string;
}

export class Events {
  private readonly backlog: Backlog;
  private readonly allowances = new Map<EventReason, { left: number; at: number }>();
  private lastFailure: string | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly log: Log,
    private readonly leads: () => boolean,
    isBinding: () => boolean,
  ) {
    this.backlog = new Backlog(() => (isBinding() && this.backlog.waiting < MAX_PUT_OFF ? 0 : 2));
  }

  /** Call when bindings may no longer be waiting. Events stand back for them. */
  resume(): void {
    this.backlog.resume();
  }

  record(kind: Kind, { namespace, name, uid }: Subject, reason: EventReason, message: string): void {
    if (!NEVER_DROPPED.includes(reason) && !this.isAllowed(reason)) return;
    const now = new Date().toISOString();
    const resource = resourceOf(kind);
    const body = {
      metadata: { generateName: `${name.slice(0, 40).replace(/[^a-z0-9]+$/, "")}-` },
      involvedObject: { apiVersion: resource.apiVersion, kind: resource.kind, namespace, name, uid },
      type: TYPES[reason],
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component: "headway" },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    this.backlog.add(async () => {
      if (!this.leads()) return;
      try {
        await this.client.request("POST", pathOf(EVENTS, { namespace: namespace ?? "default" }), { body });
      } catch (error) {
        const failure = (error as Error).message;
        if (failure !== this.lastFailure && this.leads()) this.log.warn(`Cannot record an event: ${failure}`);
        this.lastFailure = failure;
      }
    });
  }

  private isAllowed(reason: EventReason): boolean {
    const now = performance.now() / 1000;
    const { left, at } = this.allowances.get(reason) ?? { left: BURST, at: now };
    const refilled = Math.min(BURST, left + (now - at) * PER_SECOND);
    this.allowances.set(reason, { left: refilled >= 1 ? refilled - 1 : refilled, at: now });
    return refilled >= 1;
  }
}
