import type { NodeSpec } from "../model.js";
import {
  addAmount,
  amountOf,
  type Need,
  type ResourceTable,
  THOUSANDTHS,
  type Vector,
} from "../resources/amounts.js";
import { Neighbours } from "./neighbours.js";
import { Node, type Occupant } from "./node.js";
import type { GangShape, TaskShape } from "./shapes.js";

/** The nodes, what is on them, and where there is room. It knows nothing of queues. */
export class Cluster {
  readonly neighbours = new Neighbours();
  readonly pools = new Map<string, ReadonlySet<string>>();
  /** The nodes that exist, by rank. */
  nodes: Node[] = [];
  /** Goes up with every change, so that what was worked out earlier can tell whether it still holds. */
  version = 0;

  private readonly byName = new Map<string, Node>();
  private readonly nodesByPool = new Map<string, Node[]>();
  private capacity: Vector = [];
  /** Counts no more of a node than it has, so that one overfilled node hides no room on others. */
  private used: Vector = [];
  private lastFreed: Node | undefined = undefined;
  private layoutVersion = 0;
  private nodesChanged = false;
  private poolsChanged = false;

  constructor(private readonly resources: ResourceTable) {}

  setNode(spec: NodeSpec): void {
    const node = this.nodeNamed(spec.name);
    node.spec = spec;
    node.capacity = this.resources.toVector(spec.capacity);
    node.deviceResource = spec.devices === undefined ? -1 : this.resources.numberOf(spec.devices);
    this.nodesChanged = true;
  }

  removeNode(name: string): void {
    const node = this.byName.get(name);
    if (!node) return;
    node.spec = undefined;
    node.capacity = [];
    this.nodesChanged = true;
  }

  setPool(name: string, nodes: readonly string[] | undefined): void {
    if (nodes) this.pools.set(name, new Set(nodes));
    else this.pools.delete(name);
    this.poolsChanged = true;
  }

  nodeNamed(name: string): Node {
    let node = this.byName.get(name);
    if (!node) {
      node = new Node(name);
      this.byName.set(name, node);
    }
    return node;
  }

  /** Takes in the changes to nodes and pools since the last call, and says whether there were any. */
  settle(): boolean {
    if (!this.nodesChanged && !this.poolsChanged) return false;
    if (this.nodesChanged) this.recountNodes();
    this.nodesByPool.clear();
    this.layoutVersion = ++this.version;
    this.nodesChanged = false;
    this.poolsChanged = false;
    return true;
  }

  total(resource: number): number {
    return amountOf(this.capacity, resource);
  }

  free(resource: number): number {
    return this.total(resource) - amountOf(this.used, resource);
  }

  /** An occupant that still names its devices goes back on the same ones. */
  occupy(occupant: Occupant, node: Node): void {
    this.change(occupant, node, 1);
    this.neighbours.add(occupant, node);
  }

  vacate(occupant: Occupant, node: Node): void {
    this.change(occupant, node, -1);
    this.neighbours.remove(occupant, node);
    if (node.spec) this.markFreed(node);
  }

  /** The nodes of the shape's pool, whether or not they have room. */
  nodesFor({ pool }: TaskShape): readonly Node[] {
    if (pool === undefined) return this.nodes;
    let nodes = this.nodesByPool.get(pool);
    if (!nodes) {
      const members = [...(this.pools.get(pool) ?? [])].map((name) => this.byName.get(name));
      nodes = members.filter((node): node is Node => node?.spec !== undefined);
      this.nodesByPool.set(pool, nodes);
    }
    return nodes;
  }

  isInPool(node: Node, { pool }: TaskShape): boolean {
    return pool === undefined || (this.pools.get(pool)?.has(node.name) ?? false);
  }

  /** Only the nodes that had room last time, or where room has appeared since, are looked at again. */
  nodesWithRoom(shape: TaskShape): readonly Node[] {
    const { needs, searchedAt, roomyNodes } = shape;
    if (searchedAt === this.version) return roomyNodes;
    shape.searchedAt = this.version;
    if (searchedAt < this.layoutVersion) {
      shape.roomyNodes = this.nodesFor(shape).filter((node) => node.hasRoom(needs));
      return shape.roomyNodes;
    }

    let kept = 0;
    for (const node of roomyNodes) {
      if (node.freedAt <= searchedAt && node.hasRoom(needs)) roomyNodes[kept++] = node;
    }
    for (let node = this.lastFreed; node && node.freedAt > searchedAt; node = node.freedEarlier) {
      if (node.hasRoom(needs) && this.isInPool(node, shape)) roomyNodes[kept++] = node;
    }
    while (roomyNodes.length > kept) roomyNodes.pop();
    return roomyNodes;
  }

  /** Brings the gang's `fitsEmptyNodes` and `dominant` up to date. */
  describe(gang: GangShape): GangShape {
    if (gang.describedAt === this.layoutVersion) return gang;
    gang.describedAt = this.layoutVersion;
    gang.fitsEmptyNodes = gang.groups.every(({ shape, count }) => this.fitsEmptyNodes(shape, count));
    gang.dominant = undefined;
    for (const need of gang.total) {
      if (!gang.dominant || this.partOfTotal(need) > this.partOfTotal(gang.dominant)) gang.dominant = need;
    }
    return gang;
  }

  partOfTotal({ resource, amount }: Need): number {
    return amount / this.total(resource);
  }

  fitsEmptyNodes(shape: TaskShape, count: number): boolean {
    let slots = 0;
    for (const node of this.nodesFor(shape)) {
      slots += Math.min(...shape.needs.map((need) => node.slotsWhenEmpty(need)));
      if (slots >= count) return true;
    }
    return false;
  }

  private change(occupant: Occupant, node: Node, sign: 1 | -1): void {
    this.version += 1;
    node.occupants += sign;
    for (const { resource, amount } of occupant.shape.needs) {
      if (resource === node.deviceResource) {
        if (sign > 0) occupant.devices ??= node.chooseDevices(amount);
        const each = sign * Math.min(amount, THOUSANDTHS);
        for (const device of occupant.devices ?? []) addAmount(node.deviceUse, device, each);
      }
      const capacity = amountOf(node.capacity, resource);
      const before = amountOf(node.used, resource);
      addAmount(node.used, resource, sign * amount);
      addAmount(this.used, resource, Math.min(before + sign * amount, capacity) - Math.min(before, capacity));
    }
  }

  private markFreed(node: Node): void {
    node.freedAt = this.version;
    if (node === this.lastFreed) return;
    if (node.freedLater) node.freedLater.freedEarlier = node.freedEarlier;
    if (node.freedEarlier) node.freedEarlier.freedLater = node.freedLater;
    if (this.lastFreed) this.lastFreed.freedLater = node;
    node.freedEarlier = this.lastFreed;
    node.freedLater = undefined;
    this.lastFreed = node;
  }

  private recountNodes(): void {
    this.nodes = [];
    this.capacity = [];
    this.used = [];
    this.lastFreed = undefined;
    for (const node of this.byName.values()) {
      node.freedEarlier = undefined;
      node.freedLater = undefined;
      if (node.spec) this.nodes.push(node);
      else if (node.occupants === 0) this.byName.delete(node.name);
      node.capacity.forEach((capacity, resource) => {
        addAmount(this.capacity, resource, capacity);
        addAmount(this.used, resource, Math.min(amountOf(node.used, resource), capacity));
      });
    }
    this.rankNodes();
    this.neighbours.recount();
  }

  /** A node's worth is its part of each resource, added up: one with scarce GPUs is filled last. */
  private rankNodes(): void {
    const worthOf = (node: Node): number =>
      node.capacity.reduce((sum, amount, resource) => sum + (this.partOfTotal({ resource, amount }) || 0), 0);
    const ranked = this.nodes.map((node) => ({ node, worth: worthOf(node) }));
    ranked.sort((a, b) => a.worth - b.worth || (a.node.name < b.node.name ? -1 : 1));
    this.nodes = ranked.map(({ node }) => node);
    this.nodes.forEach((node, rank) => {
      node.rank = rank;
    });
  }
}
