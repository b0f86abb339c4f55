import type { Cluster } from "./nodes/cluster.js";
import type { Node } from "./nodes/node.js";
import { findPlacement, type Gang } from "./nodes/search.js";
import type { TaskShape } from "./nodes/shapes.js";

/** Something that keeps tasks off some nodes, or off part of them. */
export interface Restriction {
  concerns(node: Node): boolean;
  /** Asked only of the nodes that it concerns, as they are with the gang's earlier tasks on them. */
  leavesRoomOn(node: Node, shape: TaskShape): boolean;
}

const NO_ROOM = (): boolean => false;

/** A gang's placement under more and more restrictions. It is searched again only when one gets in its way. */
export class NarrowingPlacement {
  private readonly restrictions: Restriction[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly gang: Gang,
    public nodes: Node[],
  ) {}

  /** Whether the gang still has a place. */
  narrow(restriction: Restriction): boolean {
    this.restrictions.push(restriction);
    if (!this.nodes.some((node) => restriction.concerns(node))) return true;
    const found = findPlacement(this.cluster, this.gang, (node, shape) => this.allows(node, shape));
    this.nodes = found ?? this.nodes;
    return found !== undefined;
  }

  avoid(concerns: (node: Node) => boolean): boolean {
    return this.narrow({ concerns, leavesRoomOn: NO_ROOM });
  }

  private allows(node: Node, shape: TaskShape): boolean {
    for (const restriction of this.restrictions) {
      if (restriction.concerns(node) && !restriction.leavesRoomOn(node, shape)) return false;
    }
    return true;
  }
}
