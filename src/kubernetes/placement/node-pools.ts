/** Turns constraints that depend only on the node into the engine's pools: one for each distinct constraint. */

import type { Engine } from "../../engine/index.js";
import type { Node } from "../objects/node.js";
import { isTolerated, matchesNode, type NodeSelector, type Toleration } from "../objects/selectors.js";
import { Selections } from "./selections.js";
import type { Tracker } from "./tracker.js";

const NO_MATCH = "do not match its node selector, node affinity, volumes, devices or queue's node groups";

export interface NodeRule {
  readonly selectors: readonly NodeSelector[];
  /** Without them, taints don't count. */
  readonly tolerations?: readonly Toleration[];
  /** Takes only the nodes with a `PreferNoSchedule` taint that these don't tolerate. */
  readonly shunnedBy?: readonly Toleration[];
}

export class NodePools extends Selections<Node, NodeRule> {
  constructor(tracker: Tracker, engine: Engine) {
    super(tracker, {
      prefix: "pool",
      compile: (rule) => (node) => !whyExcluded(node, rule) && isShunned(node, rule),
      publish: (name, nodes) => engine.setPool(name, nodes),
      withdraw: (name) => engine.removePool(name),
    });
  }

  allows(pool: string | undefined, node: string): boolean {
    return this.members(pool ?? "").has(node);
  }

  reaches(name: string | undefined, selectors: readonly NodeSelector[]): boolean {
    const node = this.items.get(name ?? "");
    return node !== undefined && !whyExcluded(node, { selectors });
  }

  /** Says what shuts a pod out, if it may use no node at all. */
  whyEmpty(name = ""): string | undefined {
    const rule = this.ruleOf(name);
    if (!rule || !this.isEmpty(name)) return undefined;
    if (this.items.size === 0) return "The cluster has no nodes.";
    const counts = new Map<string | undefined, number>();
    for (const node of this.items.values()) {
      const cause = whyExcluded(node, rule);
      counts.set(cause, (counts.get(cause) ?? 0) + 1);
    }
    const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, 3);
    const causes = commonest.map(([cause, count]) => `${count} of ${this.items.size} ${cause}`);
    return `It may use no node: ${causes.join("; ")}.`;
  }
}

function whyExcluded(node: Node, { selectors, tolerations }: NodeRule): string | undefined {
  if (!selectors.every((selector) => matchesNode(selector, node.name, node.labels))) return NO_MATCH;
  const taint = tolerations && node.taints.find((candidate) => !isTolerated(candidate, tolerations));
  return taint && `have the taint ${taint.key}, which it does not tolerate`;
}

function isShunned({ softTaints }: Node, { shunnedBy }: NodeRule): boolean {
  return !shunnedBy || softTaints.some((taint) => !isTolerated(taint, shunnedBy));
}
