/**
 * Turns constraints that depend on other pods into the engine's neighbour rules. A pod's namespace, host
 * ports and exclusive claims become labels of its task, under keys that no real label can have.
 */

import type { Labels, LabelTest, NeighbourRule } from "../../engine/index.js";
import type { HostPort, PodTerm, Spread } from "../objects/needs.js";
import type { Pod } from "../objects/pod.js";
import { matchesLabels } from "../objects/selectors.js";
import { WHOLE_CLUSTER } from "./nodes.js";
import { Tracked, type Tracker } from "./tracker.js";

const NAMESPACE = "headway:namespace";
const LEAVING = "headway:leaving";
const NOBODY: LabelTest = { key: NAMESPACE, operator: "In", values: [] };

export class Neighbours {
  readonly namespaces: Tracked<Labels>;
  /**
   * The keys that some rule tests. Tasks carry no other labels, so in a cluster without pod affinity they
   * carry none, and pods of one template stay alike to the engine.
   */
  private readonly testedKeys: Tracked<true>;

  constructor(tracker: Tracker) {
    this.namespaces = new Tracked(tracker, "Namespace");
    this.testedKeys = new Tracked(tracker, "tested labels");
  }

  noteRulesOf({ needs }: Pod): void {
    const terms = [
      ...needs.near,
      ...needs.apart,
      ...needs.spread,
      ...needs.preferredPods.map((it) => it.term),
    ];
    const keys = terms.flatMap(({ labelSelector = [] }) => [
      NAMESPACE,
      ...labelSelector.map(({ key }) => key),
    ]);
    for (const key of keys) this.testedKeys.set(key, true);
    if (needs.spread.length > 0) this.testedKeys.set(LEAVING, true);
  }

  describe(
    pod: Pod,
    claims: { readonly exclusive: readonly string[]; readonly together: readonly string[] },
  ): { labels?: Labels; rules?: NeighbourRule[] } {
    const labels = new Map<string, string>();
    for (const key of this.testedKeys.all().keys()) {
      const value = labelOf(pod, key);
      if (typeof value === "string") labels.set(key, value);
    }
    const rules = [...(pod.node ? [] : this.affinityRules(pod)), ...this.antiAffinityRules(pod)];
    const exclude = (key: string, description: string, topology?: string): void => {
      labels.set(key, "");
      rules.push({ kind: "apart", topology, match: [{ key, operator: "Exists" }], description });
    };
    for (const hostPort of pod.needs.hostPorts) {
      // Whoever takes a port on every address keeps out all its users. The others keep out their own address.
      labels.set(portKey({ ...hostPort, address: undefined }), "");
      exclude(portKey(hostPort), `host port ${hostPort.port}`);
    }
    for (const claim of claims.exclusive) {
      exclude(claimKey(pod, claim), `the ReadWriteOncePod claim ${claim}`, WHOLE_CLUSTER);
    }
    for (const claim of claims.together) {
      const key = claimKey(pod, claim);
      labels.set(key, "");
      const description = `the ReadWriteOnce claim ${claim}`;
      if (!pod.node) rules.push({ kind: "near", match: [{ key, operator: "Exists" }], description });
    }
    return {
      labels: labels.size > 0 ? Object.fromEntries(labels) : undefined,
      rules: rules.length > 0 ? rules : undefined,
    };
  }

  /** To kube-scheduler, a neighbour counts only if it matches all of a pod's affinity terms at once. */
  private affinityRules(pod: Pod): NeighbourRule[] {
    const match = pod.needs.near.flatMap((term) => this.testsOf(term, pod));
    return pod.needs.near.map(({ topologyKey: topology }) => {
      return { kind: "near", topology, match, description: `pod affinity on ${topology}` };
    });
  }

  private antiAffinityRules(pod: Pod): NeighbourRule[] {
    return pod.needs.apart.map((term) => {
      const { topologyKey: topology } = term;
      const description = `pod anti-affinity on ${topology}`;
      return { kind: "apart", topology, match: this.testsOf(term, pod), description };
    });
  }

  /** To kube-scheduler an empty selector counts no pod here, and pods on their way out don't count. */
  spreadTests({ labelSelector }: Spread, pod: Pod): readonly LabelTest[] {
    if (!labelSelector?.length) return [NOBODY];
    const inNamespace: LabelTest = { key: NAMESPACE, operator: "In", values: [pod.namespace] };
    return [...labelSelector, inNamespace, { key: LEAVING, operator: "DoesNotExist" }];
  }

  testsOf({ labelSelector, namespaces, namespaceSelector }: PodTerm, pod: Pod): readonly LabelTest[] {
    if (!labelSelector) return [NOBODY];
    if (namespaceSelector?.length === 0) return labelSelector;
    const values = namespaces.length === 0 && !namespaceSelector ? [pod.namespace] : [...namespaces];
    for (const [name, labels] of namespaceSelector ? this.namespaces.all() : []) {
      if (matchesLabels(namespaceSelector ?? [], labels)) values.push(name);
    }
    return [...labelSelector, { key: NAMESPACE, operator: "In", values }];
  }
}

function labelOf(pod: Pod, key: string): string | undefined {
  if (key === LEAVING) return pod.deleting ? "" : undefined;
  return key === NAMESPACE ? pod.namespace : pod.labels[key];
}

function claimKey({ namespace }: Pod, claim: string): string {
  return `headway:claim:${namespace}/${claim}`;
}

function portKey({ port, address = "*" }: HostPort): string {
  return `headway:port:${address}:${port}`;
}
