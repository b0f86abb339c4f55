/** Carries out the engine's starts, many bindings at a time and in the order in which they were decided. */

import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ApiError } from "../api/client.js";
import { pause } from "../api/watch.js";
import type { Member } from "../cluster/group.js";
import { keyOf, pathOf } from "../objects/kinds.js";
import { Backlog } from "./backlog.js";
import { bindingNotes } from "./binding-notes.js";
import { needsPreparing, Preparer, type PreparerContext } from "./preparer.js";

/** More gains nothing: the API server is the limit by then. */
const MAX_IN_FLIGHT = 64;
const MAX_REFUSALS = 3;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;
const FIRST_SIT_OUT_SECONDS = 2;
const LAST_SIT_OUT_SECONDS = 300;

export interface BinderContext extends Omit<PreparerContext, "onRefused" | "onReleased"> {
  readonly onBound: (member: Member, node: string) => void;
  /** A start was taken back, so a pass is due. */
  readonly onTakenBack: () => void;
}

export class Binder {
  private readonly backlog = new Backlog(() => MAX_IN_FLIGHT);
  private readonly preparer: Preparer;
  private term = newTerm();

  constructor(private readonly context: BinderContext) {
    this.preparer = new Preparer({
      ...context,
      onRefused: (member, cause) => this.sitOut(member, cause),
      onReleased: context.onTakenBack,
    });
  }

  /** Bindings are waiting for their turn, so other writes should stand back. */
  get isBusy(): boolean {
    return this.backlog.waiting + this.preparer.backlog.waiting > 0;
  }

  /** `gang` are the pods of one start, each with its chosen node. */
  add(gang: readonly Member[]): void {
    const { signal } = this.term;
    if (!gang.some(needsPreparing)) {
      this.bindAll(gang, signal);
      return;
    }
    void this.preparer.prepare(gang, signal).then((isReady) => {
      if (isReady) this.bindAll(gang, signal);
      else for (const member of gang) this.takeBack(member);
    });
  }

  releaseLeftovers(): void {
    this.preparer.releaseLeftovers(this.term.signal);
  }

  /** Takes back every start that is not bound yet. */
  abandon(): void {
    this.term.abort();
    this.term = newTerm();
  }

  /** Gangs that wait for their volumes don't count: none of their pods is bound. */
  async idle(): Promise<void> {
    await this.preparer.backlog.idle();
    await nextTurn();
    await this.backlog.idle();
  }

  private bindAll(gang: readonly Member[], term: AbortSignal): void {
    let isIntact: boolean | undefined;
    for (const member of gang) {
      this.backlog.add(async () => {
        // If a pod or a node went while the gang waited for its turn, none of it is bound.
        isIntact ??= gang.every((other) => other.isBinding && this.mayUseItsNode(other));
        if (isIntact && !member.group.spec?.ineligible) await this.bind(member, term);
        this.takeBack(member);
      });
    }
  }

  private takeBack(member: Member): void {
    if (member.isBound) return;
    this.context.cluster.jobs.takeBack(member);
    this.context.onTakenBack();
  }

  /** After an error the binding may exist all the same, so the room stays taken until the pod is seen unbound. */
  private async bind(member: Member, term: AbortSignal): Promise<void> {
    let refusals = 0;
    let failure: ApiError | undefined;
    for (let tries = 0; member.isBinding && !term.aborted && this.context.leads(); tries += 1) {
      try {
        if (refusals < MAX_REFUSALS && this.mayUseItsNode(member)) await this.post(member);
        else if (failure) await this.giveUp(member, failure);
        return;
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (refusals < MAX_REFUSALS) failure = error;
        if (error.status !== undefined && error.status !== 429) refusals += 1;
        await pause(Math.min(FIRST_RETRY_MS * 2 ** tries, LAST_RETRY_MS), term);
      }
    }
  }

  private async post(member: Member): Promise<void> {
    const { pod, chosenNode: node = "" } = member;
    const body = {
      apiVersion: "v1",
      kind: "Binding",
      metadata: { name: pod.name, uid: pod.uid, annotations: bindingNotes(member) },
      target: { kind: "Node", name: node },
    };
    await this.context.client.request("POST", `${pathOf("Pod", pod)}/binding`, { body });
    member.bindAccepted = true;
    this.context.onBound(member, node);
  }

  private async giveUp(member: Member, failure: ApiError): Promise<void> {
    const { client, log } = this.context;
    const current = await client.find<{ metadata: { uid: string }; spec: { nodeName?: string } }>(
      pathOf("Pod", member.pod),
    );
    const exists = current?.metadata.uid === member.pod.uid;
    if (exists && current.spec.nodeName) {
      member.bindAccepted = true;
      return;
    }
    if (exists) log.warn(`Cannot bind pod ${keyOf(member.pod)}: ${failure.message}`);
    this.sitOut(member, failure.message);
  }

  private sitOut(member: Member, cause: string): void {
    const count = (member.refusal?.count ?? 0) + 1;
    const until =
      this.context.now() + Math.min(FIRST_SIT_OUT_SECONDS * 2 ** (count - 1), LAST_SIT_OUT_SECONDS);
    const message = `Pod ${member.pod.name} could not be bound, and will be tried again: ${cause}`;
    member.refusal = { reason: { code: "Held", message }, until, count };
  }

  private mayUseItsNode({ task, chosenNode = "" }: Member): boolean {
    return this.context.cluster.placement.pools.allows(task?.pool, chosenNode);
  }
}

/** Any number of bindings and gangs may be waiting on it. */
function newTerm(): AbortController {
  const term = new AbortController();
  setMaxListeners(0, term.signal);
  return term;
}
