/** The annotations of a Binding, which the API server copies to the pod before any kubelet sees it. */

import type { Labels } from "../../engine/index.js";
import type { Member } from "../cluster/group.js";
import { ARRAY_INDEX, OVERTOOK } from "../objects/annotations.js";
import { indexAt } from "../objects/array-indexes.js";
import { formatOvertaking } from "../objects/overtaking.js";

export function bindingNotes({ pod, group, promise }: Member): Labels {
  const indexes = group.workload?.batch?.arrayIndexes;
  const index = indexes === undefined ? undefined : indexAt(indexes, pod.index ?? 0);
  return {
    ...(index !== undefined && { [ARRAY_INDEX]: String(index) }),
    ...(promise && { [OVERTOOK]: formatOvertaking(promise) }),
  };
}
