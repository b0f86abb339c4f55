/** HyperNodes -> levels of domains. A part that is no tree is left out, and the rest stays usable. */

import type { TopologySpec } from "../../engine/index.js";
import type { HyperNode } from "../objects/topology.js";

export interface HyperNodeTree {
  /** The lowest tier first. */
  readonly levels: readonly (TopologySpec["levels"][number] & { readonly tier: number })[];
  readonly problems: readonly string[];
}

interface Domain {
  readonly name: string;
  readonly tier: number;
  readonly nodes: readonly string[];
}

export function buildTree(
  hyperNodes: ReadonlyMap<string, HyperNode>,
  ownNodes: (hyperNode: HyperNode) => Iterable<string>,
): HyperNodeTree {
  const problems: string[] = [];
  let domains: Domain[] = [];
  for (const [name, hyperNode] of hyperNodes) {
    const beneath = descendantsOf(hyperNode, hyperNodes);
    const nodes = new Set([hyperNode, ...beneath].flatMap((it) => [...ownNodes(it)]));
    if (beneath.has(hyperNode))
      problems.push(`HyperNode ${name} is left out, since it is a member of itself.`);
    else if (nodes.size > 0) domains.push({ name, tier: hyperNode.tier, nodes: [...nodes] });
  }
  domains.sort((a, b) => b.nodes.length - a.nodes.length || b.tier - a.tier || (a.name < b.name ? -1 : 1));

  const tiers = [...new Set([...hyperNodes.values()].map(({ tier }) => tier))].sort((a, b) => a - b);
  const levels = tiers.map((tier) => {
    for (;;) {
      const { widest, clashes } = widestOf(domains.filter((domain) => domain.tier <= tier));
      if (clashes.size === 0) {
        const inOrder = widest.sort((a, b) => (a.name < b.name ? -1 : 1));
        return { name: `tier ${tier}`, tier, domains: inOrder.map(({ name, nodes }) => ({ name, nodes })) };
      }
      problems.push(...clashes.values());
      domains = domains.filter((domain) => !clashes.has(domain));
    }
  });
  return { levels, problems };
}

function descendantsOf(top: HyperNode, hyperNodes: ReadonlyMap<string, HyperNode>): Set<HyperNode> {
  const childrenOf = ({ children }: HyperNode): HyperNode[] =>
    children.flatMap((it) => hyperNodes.get(it) ?? []);
  const found = new Set(childrenOf(top));
  for (const hyperNode of found) for (const child of childrenOf(hyperNode)) found.add(child);
  return found;
}

/** Of domains sorted by size: those that lie within no other, and those that share only a part with another. */
function widestOf(domains: readonly Domain[]): { widest: Domain[]; clashes: Map<Domain, string> } {
  const homes = new Map<string, Domain>();
  const widest: Domain[] = [];
  const clashes = new Map<Domain, string>();
  for (const domain of domains) {
    const around = new Set(domain.nodes.map((node) => homes.get(node)));
    if (around.size === 1 && !around.has(undefined)) continue;
    widest.push(domain);
    for (const node of domain.nodes) {
      const other = homes.get(node);
      if (!other) homes.set(node, domain);
      else {
        // A lower tier has passed this test already, so the fault lies with the higher one.
        if (other.tier >= domain.tier) clashes.set(other, overlap(other, domain, node));
        if (domain.tier >= other.tier) clashes.set(domain, overlap(domain, other, node));
      }
    }
  }
  return { widest, clashes };
}

function overlap(domain: Domain, other: Domain, node: string): string {
  return `HyperNode ${domain.name} is left out, since it shares node ${node} with ${other.name}.`;
}
