/** Where a pod would rather go. A pod's own preferences weigh 1 to 100 each, and the rest are scaled to that. */

import type { Preference } from "../../engine/index.js";
import type { Pod } from "../objects/pod.js";
import type { NodeGroups } from "../objects/queue.js";
import { type NodeSelector, onlyNode, requireAll } from "../objects/selectors.js";
import type { Neighbours } from "./neighbours.js";
import type { NodePools } from "./node-pools.js";
import type { Nodes } from "./nodes.js";

const NODE_GROUP_WEIGHT = 100;
/** For each matching pod in the domain. */
const SPREAD_WEIGHT = 100;
const SOFT_TAINT_WEIGHT = 1000;
/** A node outside every domain has no matching pods, but is the last choice for spreading. */
const NO_DOMAIN_WEIGHT = 100_000;
const NOMINATED_WEIGHT = 1_000_000;

export function preferencesOf(
  pod: Pod,
  { preferred, avoided }: NodeGroups,
  { pools, nodes, neighbours }: { pools: NodePools; nodes: Nodes; neighbours: Neighbours },
): Preference[] {
  const { needs, nominatedNode } = pod;
  const preferences: Preference[] = [];
  const prefer = (weight: number, selector: NodeSelector): void => {
    preferences.push({ weight, pool: pools.nameFor({ selectors: [selector] }) });
  };
  for (const { weight, selector } of needs.preferredNodes) prefer(weight, selector);
  if (preferred) prefer(NODE_GROUP_WEIGHT, preferred);
  if (avoided) prefer(-NODE_GROUP_WEIGHT, avoided);
  if (nominatedNode) prefer(NOMINATED_WEIGHT, onlyNode(nominatedNode));
  if (nodes.shunned.all().size > 0) {
    const pool = pools.nameFor({ selectors: [], shunnedBy: needs.tolerations });
    preferences.push({ weight: -SOFT_TAINT_WEIGHT, pool });
  }
  for (const { weight, kind, term } of needs.preferredPods) {
    preferences.push({
      weight,
      rule: { kind, topology: term.topologyKey, match: neighbours.testsOf(term, pod) },
    });
  }
  for (const spread of needs.spread.filter(({ isHard }) => !isHard)) {
    const { topologyKey: topology } = spread;
    const match = neighbours.spreadTests(spread, pod);
    preferences.push({ weight: SPREAD_WEIGHT, rule: { kind: "apart", topology, match } });
    prefer(-NO_DOMAIN_WEIGHT, requireAll([{ key: topology, operator: "DoesNotExist", values: [] }]));
  }
  return preferences;
}
