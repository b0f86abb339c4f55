/** Volcano's HyperNodes, and the ways in which a job asks to be kept close together. */

import { RE2JS, RE2JSException } from "re2js";
import { z } from "zod";
import type { Labels, LabelTest } from "../../engine/index.js";
import {
  NETWORK_MODE,
  NETWORK_TIER,
  PREFERRED_TOPOLOGY,
  REQUIRED_TOPOLOGY,
  type Warn,
} from "./annotations.js";
import { listOf, parseObject, scalar, text, wholeNumber } from "./schema.js";
import { labelSelector } from "./selectors.js";

const member = z.object({
  type: text,
  selector: z
    .object({
      exactMatch: z.object({ name: text }).nullish(),
      regexMatch: z.object({ pattern: text }).nullish(),
      labelMatch: labelSelector,
    })
    .nullish(),
});
const hyperNodeObject = z.object({
  spec: z.object({
    tier: wholeNumber.pipe(z.int("a tier is required")),
    tierName: text,
    members: listOf(member),
  }),
});

export interface HyperNode {
  readonly tier: number;
  readonly tierName: string | undefined;
  readonly children: readonly string[];
  /** Its own nodes are those that any of these three select. */
  readonly nodeNames: readonly string[];
  readonly nodePatterns: readonly string[];
  readonly nodeLabels: readonly (readonly LabelTest[])[];
}

export function readHyperNode(object: unknown, warn: Warn): HyperNode {
  const { tier, tierName, members } = parseObject(hyperNodeObject, object).spec;
  const selectors = (type: string) => members.flatMap((it) => (it.type === type && it.selector) || []);
  const [ofNodes, ofChildren] = [selectors("Node"), selectors("HyperNode")];
  if (ofChildren.some(({ exactMatch }) => !exactMatch)) {
    warn("A member of type HyperNode counts only with exactMatch, so one is left out.");
  }
  return {
    tier,
    tierName,
    children: ofChildren.flatMap(({ exactMatch }) => exactMatch?.name ?? []),
    nodeNames: ofNodes.flatMap(({ exactMatch }) => exactMatch?.name ?? []),
    nodePatterns: ofNodes
      .flatMap(({ regexMatch }) => regexMatch?.pattern ?? [])
      .filter((pattern) => compiles(pattern, warn)),
    nodeLabels: ofNodes.flatMap(({ labelMatch }) => (labelMatch?.length ? [labelMatch] : [])),
  };
}

function compiles(pattern: string, warn: Warn): boolean {
  try {
    RE2JS.compile(pattern);
    return true;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    warn(`The pattern '${pattern}' selects no node: ${error.message}.`);
    return false;
  }
}

/** By HyperNodes, within a tier (given by number or by name) or else softly; or by node labels. */
export type TopologyWish =
  | { readonly by: "tier"; readonly within: number | string | undefined }
  | { readonly by: "label"; readonly within: string | undefined; readonly preferred: string | undefined };

export const networkTopology = z
  .object({ mode: text, highestTierAllowed: wholeNumber, highestTierName: text })
  .nullish();

export function readNetworkTopology(
  given: z.output<typeof networkTopology>,
  warn: Warn,
): TopologyWish | undefined {
  if (!given) return undefined;
  if (given.mode?.toLowerCase() === "soft") return { by: "tier", within: undefined };
  const within = given.highestTierAllowed ?? given.highestTierName;
  if (within === undefined) warn("Its hard network topology names no tier, so it is treated as soft.");
  return { by: "tier", within };
}

const NO_WISHES: readonly TopologyWish[] = [];

export function readTopologyAnnotations(annotations: Labels, warn: Warn): readonly TopologyWish[] {
  const [mode, tier, within, preferred] = [
    NETWORK_MODE,
    NETWORK_TIER,
    REQUIRED_TOPOLOGY,
    PREFERRED_TOPOLOGY,
  ].map((key) => annotations[key]?.trim() || undefined);
  if (!(mode || tier || within || preferred)) return NO_WISHES;
  const limit = /^[+-]?\d+$/.test(tier ?? "")
    ? { highestTierAllowed: Number(tier) }
    : { highestTierName: tier };
  const network = { mode, highestTierAllowed: undefined, highestTierName: undefined, ...limit };
  const wishes: (TopologyWish | undefined)[] = [
    within || preferred ? { by: "label", within, preferred } : undefined,
    mode || tier ? readNetworkTopology(network, warn) : undefined,
  ];
  return wishes.filter((wish) => wish !== undefined);
}

export const subgroupPolicy = z.object({
  name: text,
  labelSelector,
  matchLabelKeys: listOf(scalar),
  subGroupSize: wholeNumber,
  minSubGroups: wholeNumber,
  networkTopology,
});

export interface SubgroupPolicy {
  readonly name: string;
  readonly selector: readonly LabelTest[];
  /** Pods with the same values for these labels form one subgroup. */
  readonly keys: readonly string[];
  readonly size: number;
  readonly minSubgroups: number;
  readonly topology: TopologyWish | undefined;
}

export function readSubgroupPolicy(
  policy: z.output<typeof subgroupPolicy>,
  index: number,
  warn: Warn,
): SubgroupPolicy {
  const name = policy.name ?? `policy-${index}`;
  if (policy.matchLabelKeys.length === 0)
    warn(`subGroupPolicy ${name} has no matchLabelKeys, so it takes no pods.`);
  return {
    name,
    selector: policy.labelSelector ?? [],
    keys: policy.matchLabelKeys,
    size: Math.max(1, policy.subGroupSize ?? 1),
    minSubgroups: policy.minSubGroups ?? 0,
    topology: readNetworkTopology(policy.networkTopology, warn),
  };
}
