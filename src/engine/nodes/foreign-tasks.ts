import type { ForeignTaskSpec } from "../model.js";
import type { Cluster } from "./cluster.js";
import { deviceNamesOf, type Node, type Occupant, type Seat } from "./node.js";
import type { ShapeTable } from "./shapes.js";

interface ForeignTask extends Occupant {
  readonly spec: ForeignTaskSpec;
  readonly seat: Seat;
}

/** Work that takes room on nodes and belongs to no queue. */
export class ForeignTasks {
  private readonly byId = new Map<string, ForeignTask>();
  private readonly byNode = new Map<Node, Set<ForeignTask>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly shapes: ShapeTable,
  ) {}

  /** Each with the names of the devices that it was put on. */
  get all(): [ForeignTaskSpec, string[] | undefined][] {
    return Array.from(this.byId.values(), ({ spec, seat }) => [spec, deviceNamesOf(seat)]);
  }

  set(spec: ForeignTaskSpec, devices?: readonly string[]): void {
    this.remove(spec.id);
    const occupant = { spec, shape: this.shapes.ofRequest(spec.request) };
    const allocations = spec.holds && [[{ option: 0, ids: spec.holds }]];
    const seat = this.cluster.seatOf(occupant, this.cluster.nodeNamed(spec.node), devices, allocations);
    const task = { ...occupant, seat };
    this.byId.set(spec.id, task);
    this.byNode.set(seat.node, (this.byNode.get(seat.node) ?? new Set<ForeignTask>()).add(task));
    this.count(task, 1);
  }

  remove(id: string): void {
    const task = this.byId.get(id);
    if (!task) return;
    this.byId.delete(id);
    const others = this.byNode.get(task.seat.node);
    if (others?.delete(task) && others.size === 0) this.byNode.delete(task.seat.node);
    this.count(task, -1);
  }

  /** Takes those on a node off it, and gives them. */
  removeFrom(node: Node): ForeignTaskSpec[] {
    const specs = Array.from(this.byNode.get(node) ?? [], ({ spec }) => spec);
    for (const { id } of specs) this.remove(id);
    return specs;
  }

  private count(task: ForeignTask, sign: 1 | -1): void {
    this.cluster.count(task, task.seat, task.spec.leaving ? "leaving" : "staying", sign);
  }
}
