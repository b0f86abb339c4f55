import type { Node } from "./node.js";
import type { TaskShape } from "./shapes.js";

interface Pools {
  nodesIn(pool: string | undefined): readonly Node[];
  mayUse(node: Node, shape: TaskShape): boolean;
}

/** Finds the nodes with room for a shape. It looks only at those that had room last time, or where some has appeared. */
export class RoomIndex {
  private version = 0;
  private forgottenAt = 0;
  private lastFreed: Node | undefined = undefined;

  noteChange(node: Node, isFreed: boolean): void {
    this.version += 1;
    if (!isFreed || node.rank < 0) return;
    node.freedAt = this.version;
    if (node === this.lastFreed) return;
    if (node.freedLater) node.freedLater.freedEarlier = node.freedEarlier;
    if (node.freedEarlier) node.freedEarlier.freedLater = node.freedLater;
    if (this.lastFreed) this.lastFreed.freedLater = node;
    node.freedEarlier = this.lastFreed;
    node.freedLater = undefined;
    this.lastFreed = node;
  }

  /** For when the nodes or pools have changed. */
  forget(nodes: Iterable<Node>): void {
    this.forgottenAt = ++this.version;
    this.lastFreed = undefined;
    for (const node of nodes) {
      node.freedEarlier = undefined;
      node.freedLater = undefined;
    }
  }

  nodesWithRoom(shape: TaskShape, pools: Pools): readonly Node[] {
    const { needs, searchedAt, roomyNodes } = shape;
    if (searchedAt === this.version) return roomyNodes;
    shape.searchedAt = this.version;
    if (searchedAt < this.forgottenAt) {
      shape.roomyNodes = pools.nodesIn(shape.pool).filter((node) => node.hasRoom(needs));
      return shape.roomyNodes;
    }

    let kept = 0;
    for (const node of roomyNodes) {
      if (node.freedAt <= searchedAt && node.hasRoom(needs)) roomyNodes[kept++] = node;
    }
    for (let node = this.lastFreed; node && node.freedAt > searchedAt; node = node.freedEarlier) {
      if (node.hasRoom(needs) && pools.mayUse(node, shape)) roomyNodes[kept++] = node;
    }
    while (roomyNodes.length > kept) roomyNodes.pop();
    return roomyNodes;
  }
}
