import type { Vector } from "../resources/amounts.js";
import type { Absentees } from "./absentees.js";
import type { Load, Node } from "./node.js";

/** How much a gang may take in all on the nodes of one pool. Unlisted resources are unlimited. */
export interface Ration {
  readonly pool: string;
  readonly left: ReadonlyMap<number, number>;
}

/** Something that a search must respect, beyond what is on the nodes. A view of the nodes is a list of these. */
export interface Restriction {
  closes?(node: Node): boolean;
  /** What must stay free on a node. */
  withheld?(node: Node): Load | undefined;
  readonly absentees?: Absentees;
  readonly rations?: readonly Ration[];
  /** Only a wish: by device, how much is in use at present. */
  busyDevices?(node: Node): Vector;
}

export type View = readonly Restriction[];

export const PLAIN_VIEW: View = [];
