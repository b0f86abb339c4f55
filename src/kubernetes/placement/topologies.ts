/** Turns a job's wish to be kept close together into one of the engine's rules, and hands it the tree for that. */

import { isDeepStrictEqual } from "node:util";
import { RE2JS } from "re2js";
import type { Engine, Reason, TopologyRule, TopologySpec } from "../../engine/index.js";
import type { Node } from "../objects/node.js";
import { matchesLabels } from "../objects/selectors.js";
import type { HyperNode, TopologyWish } from "../objects/topology.js";
import { unsupported } from "./claims.js";
import { buildTree, type HyperNodeTree } from "./hypernode-tree.js";
import { Selections } from "./selections.js";
import { Tracked, type Tracker } from "./tracker.js";

export const HYPERNODES = "HyperNodes";

export interface Confinement {
  readonly rule?: TopologyRule;
  readonly obstacle?: Reason;
}

export class Topologies {
  private readonly hyperNodes: Tracked<HyperNode>;
  private readonly members: Selections<Node, HyperNode>;
  private builtTree: HyperNodeTree | undefined;
  private sharedLabels: readonly string[] | undefined;
  private readonly published = new Map<string, TopologySpec>();
  /** The names of those that are up to date. */
  private readonly current = new Set<string>();

  constructor(
    private readonly tracker: Tracker,
    private readonly engine: Engine,
  ) {
    this.hyperNodes = new Tracked(tracker, "HyperNode");
    this.members = new Selections(tracker, { prefix: "hypernode", compile: memberTest });
  }

  setHyperNode(name: string, hyperNode: HyperNode | undefined): void {
    if (this.hyperNodes.set(name, hyperNode)) this.outdate();
  }

  setNode(name: string, node: Node | undefined): void {
    if (isDeepStrictEqual(this.members.items.get(name)?.labels, node?.labels)) return;
    this.members.setItem(name, node);
    this.outdate();
  }

  /** Which HyperNodes are left out, and why. */
  problems(): readonly string[] {
    return this.tree().problems;
  }

  tiers(): HyperNodeTree["levels"] {
    return this.tree().levels;
  }

  /** The labels that divide the nodes into groups: neither all alike, nor each by itself. */
  groupingLabels(): readonly string[] {
    this.sharedLabels ??= findGroupingLabels([...this.members.items.values()]);
    return this.sharedLabels;
  }

  /** Of several wishes, a hard one goes before a soft one. */
  confine(wishes: readonly TopologyWish[]): Confinement {
    const hard = wishes.filter(({ within }) => within !== undefined);
    const wish = hard[0] ?? wishes[0];
    if (!wish) return {};
    if (hard.some(({ by, within }) => by !== wish.by || within !== wish.within)) {
      return { obstacle: unsupported("It", "two different hard topologies") };
    }
    this.tracker.read("topology");
    return wish.by === "tier" ? this.byTier(wish.within) : this.byLabel(wish.within, wish.preferred);
  }

  flush(): void {
    this.members.flush();
    for (const name of this.published.keys()) {
      if (this.tracker.isRead(`topology ${name}`)) continue;
      this.published.delete(name);
      this.current.delete(name);
      this.engine.removeTopology(name);
    }
  }

  private byTier(limit: number | string | undefined): Confinement {
    const { levels, problems } = this.tree();
    this.publish(HYPERNODES, () => levels.map(({ name, domains }) => ({ name, domains })));
    if (limit === undefined) return { rule: { topology: HYPERNODES } };
    const named = [...this.hyperNodes.all().values()].filter(({ tierName }) => tierName === limit);
    const tier = typeof limit === "number" ? limit : named.sort((a, b) => a.tier - b.tier)[0]?.tier;
    const level = levels.findLast((it) => tier !== undefined && it.tier <= tier);
    if (level?.domains.length) return { rule: { topology: HYPERNODES, within: level.name } };
    const wanted = typeof limit === "number" ? `of tier ${limit} or lower` : `of the tier named '${limit}'`;
    return lacks(`a HyperNode ${wanted}, and the cluster has none with nodes. ${problems[0] ?? ""}`.trim());
  }

  private byLabel(within: string | undefined, preferred: string | undefined): Confinement {
    const keys = [...new Set([preferred, within])].filter((key) => key !== undefined);
    const topology = `node label ${keys.join(" within ")}`;
    const { levels } = this.publish(topology, () =>
      keys.map((name, index) => ({ name, domains: this.domainsBy(keys.slice(index)) })),
    );
    if (within === undefined || levels.at(-1)?.domains.length) return { rule: { topology, within } };
    return lacks(`one value of the node label ${within}, and no node has that label.`);
  }

  /** A domain is the whole path of values, since two blocks may each have a rack 1. */
  private domainsBy(keys: readonly string[]): TopologySpec["levels"][number]["domains"] {
    const domains = new Map<string, string[]>();
    for (const { name, labels } of this.members.items.values()) {
      if (!keys.every((key) => Object.hasOwn(labels, key))) continue;
      const path = keys
        .map((key) => labels[key])
        .reverse()
        .join("/");
      const nodes = domains.get(path) ?? [];
      nodes.push(name);
      domains.set(path, nodes);
    }
    return [...domains].map(([name, nodes]) => ({ name, nodes }));
  }

  private tree(): HyperNodeTree {
    const build = (): HyperNodeTree =>
      buildTree(this.hyperNodes.all(), (it) => this.members.members(this.members.nameFor(it)));
    // Tracked only to keep its selections: `outdate` sees every change.
    this.builtTree ??= this.tracker.track(this, () => undefined, build);
    return this.builtTree;
  }

  private publish(name: string, levelsOf: () => TopologySpec["levels"]): TopologySpec {
    this.tracker.read(`topology ${name}`);
    const known = this.published.get(name);
    if (known && this.current.has(name)) return known;
    const spec = { name, levels: levelsOf() };
    if (!isDeepStrictEqual(spec, known)) this.engine.setTopology(spec);
    this.published.set(name, spec);
    this.current.add(name);
    return spec;
  }

  private outdate(): void {
    this.builtTree = undefined;
    this.sharedLabels = undefined;
    this.current.clear();
    this.tracker.changed("topology");
  }
}

function findGroupingLabels(nodes: readonly Node[]): string[] {
  const values = new Map<string, Set<string>>();
  for (const { labels } of nodes) {
    for (const [key, value] of Object.entries(labels)) {
      if (value) values.set(key, (values.get(key) ?? new Set<string>()).add(value));
    }
  }
  const isOnAll = (key: string): boolean => nodes.every(({ labels }) => labels[key]);
  return [...values].flatMap(([key, { size }]) =>
    size < nodes.length && (size > 1 || !isOnAll(key)) ? key : [],
  );
}

function lacks(what: string): Confinement {
  return { obstacle: { code: "Unsupported", message: `It must stay within ${what}` } };
}

function memberTest({ nodeNames, nodePatterns, nodeLabels }: HyperNode): (node: Node) => boolean {
  const names = new Set(nodeNames);
  const patterns = nodePatterns.map((pattern) => RE2JS.compile(pattern));
  return ({ name, labels }) =>
    names.has(name) ||
    nodeLabels.some((tests) => matchesLabels(tests, labels)) ||
    patterns.some((pattern) => pattern.test(name));
}
