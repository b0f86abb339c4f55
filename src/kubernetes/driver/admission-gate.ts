/** Volcano's admission gate hides a pod from autoscalers until its queue lets it in. Lifting it takes a right. */

import { ApiError, STRATEGIC_PATCH } from "../api/client.js";
import { pathOf } from "../objects/kinds.js";
import { ADMISSION_GATE } from "../objects/needs.js";
import type { Pod } from "../objects/pod.js";
import { Setback } from "./claim-writer.js";
import type { DriverContext } from "./context.js";

const REVIEWS = { apiVersion: "authorization.k8s.io/v1", plural: "selfsubjectaccessreviews" };
const ASK_AGAIN_SECONDS = 10;

/** A strategic merge patch of a pod's spec. */
export const WITHOUT_GATE = { schedulingGates: [{ name: ADMISSION_GATE, $patch: "delete" }] };

export class AdmissionGate {
  private askedAt = -Infinity;

  constructor(
    private readonly context: DriverContext,
    private readonly onAnswer: () => void,
  ) {
    context.cluster.placement.setMayLiftGate(undefined);
  }

  /** Rights change without a restart, so this asks again while a gated pod waits. Returns when it next will. */
  review(now: number): number | undefined {
    if (!this.context.cluster.placement.isGateInUse) return undefined;
    if (now >= this.askedAt + ASK_AGAIN_SECONDS) void this.askForRight().then(this.onAnswer);
    return this.askedAt + ASK_AGAIN_SECONDS;
  }

  private async askForRight(): Promise<void> {
    const { client, cluster, now } = this.context;
    this.askedAt = now();
    const body = { spec: { resourceAttributes: { verb: "patch", resource: "pods" } } };
    const answer = client.request<{ status: { allowed: boolean } }>("POST", pathOf(REVIEWS), { body });
    // Without an answer, the last one stands.
    await answer
      .then(({ status }) => cluster.placement.setMayLiftGate(status.allowed))
      .catch(() => undefined);
  }

  async lift(pod: Pod): Promise<void> {
    if (!this.context.leads()) throw new Setback();
    const body = { metadata: { uid: pod.uid }, spec: WITHOUT_GATE };
    try {
      await this.context.client.request("PATCH", pathOf("Pod", pod), { body, contentType: STRATEGIC_PATCH });
    } catch (error) {
      throw error instanceof ApiError ? new Setback(error.message) : error;
    }
  }
}
