/** What a cluster's driver knows of its nodes, beyond what the engine says of their capacity and use. */

export const NODE_STATES = ["ready", "cordoned", "not-ready"] as const;

export interface NodeCondition {
  readonly state: (typeof NODE_STATES)[number];
  /** The keys of the taints that keep pods out. */
  readonly taints: readonly string[];
}

export interface NodeSurvey {
  /** The ways in which nodes can be grouped, such as "tier 1" or a label. Those that are a topology come first. */
  levels(): readonly string[];
  /** Gives a node's domain at that level, if it is in one. */
  domainsAt(level: string): (node: string) => string | undefined;
  /** Which parts of the topology are left out, and why. */
  problems(): readonly string[];
  conditionOf(node: string): NodeCondition;
}
