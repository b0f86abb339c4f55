import { z } from "zod";
import type { Labels, Resources } from "../../engine/index.js";
import { POD_SLOTS } from "./requests.js";
import { condition, listOf, metadata, parseObject, quantities } from "./schema.js";
import { type Taint, taint } from "./selectors.js";

const nodeObject = z.object({
  metadata,
  spec: z.object({ unschedulable: z.boolean().nullish(), taints: listOf(taint) }).nullish(),
  status: z
    .object({ allocatable: quantities, capacity: quantities, conditions: listOf(condition) })
    .nullish(),
});

export interface Node {
  readonly name: string;
  readonly capacity: Resources;
  readonly labels: Labels;
  /** Only those that keep pods out. */
  readonly taints: readonly Taint[];
  /** Those of the effect `PreferNoSchedule`. */
  readonly softTaints: readonly Taint[];
  /** It is cordoned, or its kubelet is not ready. */
  readonly isClosed: boolean;
  readonly isReady: boolean;
}

/** A cordon or a lost kubelet counts at once, as the taint that the node controller is about to add. */
export function readNode(object: unknown): Node {
  const { metadata: meta, spec, status } = parseObject(nodeObject, object);
  const ready = status?.conditions.find(({ type }) => type === "Ready")?.status ?? "True";
  const states = [
    ...(spec?.unschedulable ? ["unschedulable"] : []),
    ...(ready === "True" ? [] : [ready === "Unknown" ? "unreachable" : "not-ready"]),
  ];
  return {
    name: meta.name,
    capacity: { [POD_SLOTS]: Infinity, ...(status?.allocatable ?? status?.capacity) },
    labels: meta.labels,
    taints: [
      ...(spec?.taints ?? []).filter(({ effect }) => effect === "NoSchedule" || effect === "NoExecute"),
      ...states.map((state) => ({
        key: `node.kubernetes.io/${state}`,
        value: undefined,
        effect: "NoSchedule",
      })),
    ],
    softTaints: (spec?.taints ?? []).filter(({ effect }) => effect === "PreferNoSchedule"),
    isClosed: states.length > 0,
    isReady: ready === "True",
  };
}
