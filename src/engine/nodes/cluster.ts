import type { NodeSpec } from "../model.js";
import { amountIn, amountOf, type Need, type ResourceTable } from "../resources/amounts.js";
import type { Transaction } from "../transaction.js";
import { Absentees } from "./absentees.js";
import { Claimables } from "./claimables.js";
import { describeDevices, guessDevices } from "./devices.js";
import { Layout } from "./layout.js";
import { Neighbours } from "./neighbours.js";
import { Load, Node, type Occupant, type Seat, Tally } from "./node.js";
import { PLAIN_VIEW, type View } from "./restriction.js";
import { RoomIndex } from "./room-index.js";
import type { GangShape, Placeable, TaskShape } from "./shapes.js";
import { Topologies } from "./topology.js";

/** `coming` is a task on held room. It is on its node only in the future, and a `leaving` one only in the present. */
export type Presence = "staying" | "coming" | "leaving";

/** The nodes and what is on them, once all comings and goings are over. It knows nothing of queues. */
export class Cluster {
  readonly neighbours: Neighbours;
  readonly claimables: Claimables;
  readonly comers = new Absentees(true);
  topologies = new Topologies([], []);
  /** The nodes that exist and take new tasks, by rank. */
  nodes: Node[] = [];
  /** Goes up when nodes or the layout change. */
  version = 0;

  private readonly byName = new Map<string, Node>();
  private readonly pools = new Map<string | undefined, { nodes: readonly Node[]; tally?: Tally }>();
  private readonly leavers = new Absentees(false);
  private readonly presentView: View = [{ withheld: (node) => node.transit, absentees: this.leavers }];
  private inTransit = 0;
  private whole = new Tally();
  private stamps = 0;
  private nodesChanged = false;
  private layoutChanged = false;

  constructor(
    readonly resources: ResourceTable,
    readonly transaction: Transaction,
    readonly layout = new Layout(),
    /** A copy that is searched only now and then does without. */
    private readonly index: RoomIndex | null = new RoomIndex(),
  ) {
    this.neighbours = new Neighbours(layout);
    this.claimables = new Claimables(layout);
  }

  get specs(): NodeSpec[] {
    return [...this.byName.values()].flatMap((node) => node.spec ?? []);
  }

  /** What a task that is to start now must respect as well. */
  get present(): View {
    return this.inTransit > 0 ? this.presentView : PLAIN_VIEW;
  }

  /** Without a spec, the node has gone. */
  setNode(name: string, spec: NodeSpec | undefined): Node {
    const node = this.nodeNamed(name);
    node.spec = spec;
    node.capacity = spec ? this.resources.toVector(spec.capacity) : [];
    if (spec) node.deviceResource = spec.devices === undefined ? -1 : this.resources.numberOf(spec.devices);
    node.accelerator = node.capacity.findIndex(
      (amount, resource) => amount > 0 && this.resources.isAccelerator(resource),
    );
    describeDevices(node, spec);
    node.tallies = [];
    for (let resource = 0; resource < this.resources.names.length; resource++) node.recount(resource);
    this.nodesChanged = true;
    return node;
  }

  changeLayout(): Layout {
    this.layoutChanged = true;
    return this.layout;
  }

  nodeNamed(name: string): Node {
    let node = this.byName.get(name);
    if (!node) {
      node = new Node(name);
      this.byName.set(name, node);
    }
    return node;
  }

  /** Takes in the changes to nodes and the layout since the last call, and says whether there were any. */
  settle(): boolean {
    if (!this.nodesChanged && !this.layoutChanged) return false;
    for (const node of this.byName.values()) {
      node.tallies = [];
      if (!node.spec && node.occupants === 0) this.byName.delete(node.name);
    }
    const known = [...this.byName.values()].filter((node) => node.spec);
    const open = known.filter((node) => !node.spec?.cordoned);
    this.whole = new Tally();
    for (const node of open) this.whole.include(node);
    if (this.nodesChanged) this.rankNodes(open);
    this.topologies = new Topologies(this.layout.topologies.values(), this.nodes);
    this.neighbours.recount(known);
    this.claimables.forget();
    this.pools.clear();
    this.index?.forget(this.byName.values());
    this.version += 1;
    this.nodesChanged = false;
    this.layoutChanged = false;
    return true;
  }

  total(resource: number): number {
    return amountOf(this.whole.capacity, resource);
  }

  partOfTotal({ resource, amount }: Need): number {
    return amount / this.total(resource);
  }

  dominantOf(gang: GangShape): Need | undefined {
    if (gang.describedAt === this.version) return gang.dominant;
    gang.describedAt = this.version;
    gang.dominant = undefined;
    for (const need of gang.total) {
      if (!gang.dominant || this.partOfTotal(need) > this.partOfTotal(gang.dominant)) gang.dominant = need;
    }
    return gang.dominant;
  }

  /** The open nodes of a pool, whether or not they have room. */
  nodesIn(pool: string | undefined): readonly Node[] {
    return pool === undefined ? this.nodes : this.poolNamed(pool).nodes;
  }

  tallyOf(pool: string | undefined): Tally {
    if (pool === undefined) return this.whole;
    const known = this.poolNamed(pool);
    if (!known.tally) {
      known.tally = new Tally();
      for (const node of known.nodes) known.tally.include(node);
    }
    return known.tally;
  }

  /** Whether a neighbour rule bears on the task: its own, or that of a task that is here or coming. */
  isRuled(task: Placeable): boolean {
    return this.neighbours.checksFor(task).length + this.comers.checksFor(task, this.neighbours).length > 0;
  }

  mayUse(node: Node, { pool }: Pick<TaskShape, "pool">): boolean {
    return node.rank >= 0 && this.layout.isInPool(node.name, pool);
  }

  /** Includes every node that has room for the shape. The list is good until the next call for that shape. */
  candidatesFor(shape: TaskShape): readonly Node[] {
    return this.index?.nodesWithRoom(shape, this) ?? this.nodesIn(shape.pool);
  }

  /** The seat of a task that runs already. */
  seatOf(
    { shape }: Occupant,
    node: Node,
    names?: readonly string[],
    allocations?: Seat["allocations"],
  ): Seat {
    const amount = amountIn(shape.needs, node.deviceResource);
    if (!names && amount === 0) return allocations ? { node, allocations } : node.plainSeat;
    return {
      node,
      allocations,
      devices: names?.map((name) => node.deviceNumber(name)) ?? guessDevices(node, amount),
    };
  }

  /** Puts an occupant on its seat, or takes it off, for good. */
  count(occupant: Occupant, seat: Seat, presence: Presence, sign: 1 | -1): void {
    const { node, allocations } = seat;
    const { needs } = occupant.shape;
    node.occupants += sign;
    node.stamp = ++this.stamps;
    if (allocations) this.claimables.countSharing(occupant, seat, sign);
    if (presence === "staying") this.neighbours.count(occupant, node, sign);
    else this.countInTransit(occupant, seat, presence, sign);
    if (presence !== "leaving") {
      node.load.add(needs, seat, sign);
      if (allocations) this.claimables.holdings.count(occupant, seat, sign);
      this.index?.noteChange(node, sign < 0);
    }
    for (const { resource } of needs) node.recount(resource);
  }

  /** The same, within the transaction. */
  tryCounting(occupant: Occupant, seat: Seat, presence: Presence, sign: 1 | -1): void {
    const { stamp } = seat.node;
    this.count(occupant, seat, presence, sign);
    this.transaction.record(() => {
      this.count(occupant, seat, presence, sign > 0 ? -1 : 1);
      seat.node.stamp = stamp;
    });
  }

  private countInTransit(occupant: Occupant, seat: Seat, presence: Presence, sign: 1 | -1): void {
    const isLeaving = presence === "leaving";
    this.inTransit += sign;
    seat.node.transit ??= new Load();
    seat.node.transit.add(occupant.shape.needs, seat, isLeaving === sign > 0 ? 1 : -1);
    (isLeaving ? this.leavers : this.comers).count(occupant, seat, sign);
  }

  private poolNamed(pool: string): { nodes: readonly Node[]; tally?: Tally } {
    let known = this.pools.get(pool);
    if (!known) {
      const members = [...(this.layout.pools.get(pool) ?? [])].flatMap((name) => this.byName.get(name) ?? []);
      known = { nodes: members.filter((node) => node.rank >= 0) };
      this.pools.set(pool, known);
    }
    return known;
  }

  /** A node's worth is its part of each resource, added up: one with scarce GPUs is filled last. */
  private rankNodes(open: readonly Node[]): void {
    const worthOf = (node: Node): number =>
      node.capacity.reduce((sum, amount, resource) => sum + (this.partOfTotal({ resource, amount }) || 0), 0);
    const ranked = open.map((node) => ({ node, worth: worthOf(node) }));
    ranked.sort((a, b) => a.worth - b.worth || (a.node.name < b.node.name ? -1 : 1));
    for (const node of this.nodes) node.rank = -1;
    this.nodes = ranked.map(({ node }) => node);
    this.nodes.forEach((node, rank) => {
      node.rank = rank;
    });
  }
}
