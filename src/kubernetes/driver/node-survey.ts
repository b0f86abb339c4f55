import type { NodeCondition, NodeSurvey } from "../../backend/node-survey.js";
import type { Placement } from "../placement/placement.js";

/** Labels that say where a node is, the closest first. */
const PLACES = [/rack/i, /clique|block|nvlink/i, /zone/i, /topology|nodegroup|pool/i, /gpu\.product/];

/** These only repeat a node's state. */
const STATE_TAINT = /^node\.kubernetes\.io\/(unschedulable|unreachable|not-ready)$/;

/** Nodes are grouped by the tiers of HyperNodes, and by their labels. */
export class ClusterSurvey implements NodeSurvey {
  constructor(private readonly placement: Placement) {}

  levels(): string[] {
    const { topologies } = this.placement;
    const rankOf = (label: string): number => [...PLACES, /./].findIndex((place) => place.test(label));
    const labels = topologies.groupingLabels().toSorted((a, b) => rankOf(a) - rankOf(b) || (a < b ? -1 : 1));
    return [...topologies.tiers().map(({ name }) => name), ...labels];
  }

  domainsAt(level: string): (node: string) => string | undefined {
    const { topologies, pools } = this.placement;
    const tier = topologies.tiers().find(({ name }) => name === level);
    if (tier) {
      const homes = new Map(tier.domains.flatMap(({ name, nodes }) => nodes.map((node) => [node, name])));
      return (node) => homes.get(node);
    }
    return (node) => {
      const labels = pools.items.get(node)?.labels ?? {};
      return (Object.hasOwn(labels, level) && labels[level]) || undefined;
    };
  }

  problems(): readonly string[] {
    return this.placement.topologies.problems();
  }

  conditionOf(name: string): NodeCondition {
    const { isReady = false, isClosed, taints = [] } = this.placement.pools.items.get(name) ?? {};
    const keys = taints.map(({ key }) => key).filter((key) => !STATE_TAINT.test(key));
    return { state: isReady ? (isClosed ? "cordoned" : "ready") : "not-ready", taints: [...new Set(keys)] };
  }
}
