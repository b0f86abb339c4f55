/** Volcano's annotations that only advise its scheduler, and that Headway does not act on. A plan lists them. */

import { Field } from "../../manifest/field.js";
import { STRATEGY_ANNOTATION } from "../../manifest/queue-settings.js";
import {
  COOLDOWN,
  MIN_MEMBER,
  NETWORK_MODE,
  NETWORK_TIER,
  NODE_GROUP_LIMITS,
  PREEMPTABLE,
  QUEUE_NAME,
  ROLE,
  TASK_PRIORITY,
} from "../objects/annotations.js";
import type { Kind } from "../objects/kinds.js";
import { ADMISSION_GATE, NUMA_POLICY, STRICT_NUMA_POLICIES } from "../objects/needs.js";

const HONOURED = [
  ...[QUEUE_NAME, MIN_MEMBER, PREEMPTABLE, COOLDOWN, ROLE, TASK_PRIORITY, NETWORK_MODE, NETWORK_TIER],
  ...[ADMISSION_GATE, STRATEGY_ANNOTATION, NODE_GROUP_LIMITS],
];
/** What Volcano's own components write for their records. */
const RECORDS =
  /\/(?:job-(?:name|namespace|version|retry-count|allocated-hypernode)|queue-name|group-name|task-index|template-uid|partition-id|topology-decision|closed-by-parent|createdByJob(?:Template|Flow))$/;
const VOLCANOS = /^(?:[\w.-]+\.)?volcano\.sh\/|^sla-waiting-time$/;
/** Of a node's labels and annotations. Device plugins write many more, which ask nothing of a scheduler. */
const OF_NODES = /^volcano\.sh\/(?:revocable-zone|oversubscription|offline-job-evicting|crossquota)/;

const ADVICE: readonly [RegExp, string][] = [
  [/\/hierarchy/, "Give queues spec.parent and spec.weight."],
  [/sla-waiting-time$/, "The strategies backfill and adaptive keep a job from starving."],
  [/\/task-topology-/, "Preferred pod affinity and anti-affinity do the like."],
  [/\/jdb-/, "A PodDisruptionBudget does the like."],
  [/\/revocable-zone$/, "Any pod may use such a node at any time, unless you taint it."],
  [/\/crossquota/, "Pods without GPUs may fill such a node, unless you taint it."],
];

export class UnusedHints {
  private readonly found = new Map<string, { first: string; count: number }>();

  note(kind: Kind, key: string, object: unknown): void {
    const meta = new Field(object).get("metadata");
    const annotations = meta.get("annotations");
    const isRefused = (name: string): boolean =>
      name === NUMA_POLICY && STRICT_NUMA_POLICIES.includes(String(annotations.get(name).value));
    const hints =
      kind === "Node"
        ? [...meta.get("labels").keys, ...annotations.keys].filter((name) => OF_NODES.test(name))
        : annotations.keys.filter(
            (name) =>
              VOLCANOS.test(name) && !HONOURED.includes(name) && !RECORDS.test(name) && !isRefused(name),
          );
    for (const hint of hints) {
      const { first = `${kind} ${key}`, count = 0 } = this.found.get(hint) ?? {};
      this.found.set(hint, { first, count: count + 1 });
    }
  }

  messages(): string[] {
    return [...this.found].map(([hint, { first, count }]) => {
      const advice = ADVICE.find(([pattern]) => pattern.test(hint))?.[1];
      const others = count > 1 ? ` and ${count - 1} more` : "";
      return `${hint} is not used (on ${first}${others}).${advice ? ` ${advice}` : ""}`;
    });
  }
}
