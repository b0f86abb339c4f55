import type { Backend } from "../../backend/backend.js";
import type { Node } from "../api.js";
import { finiteAmounts } from "./values.js";

export function viewNodes(backend: Backend): Node[] {
  return backend.engine
    .nodes()
    .map(({ name, capacity, used }) => ({ name, capacity: finiteAmounts(capacity), used }));
}
