import type { DeviceClaim } from "../model.js";
import { amountIn, THOUSANDTHS } from "../resources/amounts.js";
import { Allocator } from "./allocations.js";
import type { Budget } from "./budget.js";
import type { Holdings } from "./claimables.js";
import type { Cluster } from "./cluster.js";
import { deviceChoices } from "./devices.js";
import { NO_CHECKS, type RuleCheck } from "./neighbours.js";
import { Load, type Node, type Seat } from "./node.js";
import type { Ration, View } from "./restriction.js";
import type { Placeable } from "./shapes.js";

/** Tells where one task may sit under a view, and seats it. Every rule of placement is applied here. */
export class Usher {
  /** What is left of the view's rations, beside the tasks that it has seated. */
  readonly rations: { readonly pool: string; readonly left: Map<number, number> }[] = [];
  private gangClaims: DeviceClaim[] | undefined = undefined;

  constructor(
    readonly cluster: Cluster,
    private readonly view: View,
    readonly budget: Budget,
    /** The tasks that it will be asked about. */
    private readonly tasks: readonly Placeable[],
  ) {
    for (const { rations } of view) {
      if (rations)
        this.rations.push(...rations.map(({ pool, left }: Ration) => ({ pool, left: new Map(left) })));
    }
  }

  withheldOn(node: Node): Load | undefined {
    let most: Load | undefined;
    for (const restriction of this.view) {
      const load = restriction.withheld?.(node);
      if (load) most = most ? Load.max(most, load) : load;
    }
    return most;
  }

  isClosed(node: Node): boolean {
    for (const restriction of this.view) {
      if (restriction.closes?.(node)) return true;
    }
    return false;
  }

  /** How many such tasks fit by amounts alone. */
  slotsOn(node: Node, { shape }: Placeable): number {
    if (!node.hasRoom(shape.needs) || this.isClosed(node)) return 0;
    let slots = node.slots(shape.needs, this.withheldOn(node));
    for (const { pool, left } of this.rations) {
      if (!this.cluster.layout.isInPool(node.name, pool)) continue;
      for (const { resource, amount } of shape.needs) {
        slots = Math.min(slots, Math.max(0, Math.floor((left.get(resource) ?? Infinity) / amount)));
      }
    }
    return slots;
  }

  /** Good until the next placement. */
  checksFor(task: Placeable): readonly RuleCheck[] {
    const { neighbours, comers } = this.cluster;
    let checks = join(neighbours.checksFor(task), comers.checksFor(task, neighbours));
    for (const { absentees } of this.view)
      checks = join(checks, absentees?.checksFor(task, neighbours) ?? NO_CHECKS);
    return checks;
  }

  /** The task's best seat on a node of its pool, if it may sit there. */
  seatOn(node: Node, task: Placeable, checks = this.checksFor(task)): Seat | undefined {
    if (this.slotsOn(node, task) === 0) return undefined;
    for (const check of checks) {
      if (!check.allows(node)) return undefined;
    }
    if (node.deviceResource < 0 && !task.spec.claims) return node.plainSeat;
    return this.seatsOn(node, task).next().value ?? undefined;
  }

  /** Its seats on a node where it may sit: they differ in devices and claimables. */
  *seatsOn(node: Node, task: Placeable): Generator<Seat, void> {
    const amount = amountIn(task.shape.needs, node.deviceResource);
    const busy = amount > 0 ? this.view.find((each) => each.busyDevices)?.busyDevices?.(node) : undefined;
    const { claims } = task.spec;
    for (const devices of amount > 0
      ? deviceChoices(node, amount, this.withheldOn(node), busy)
      : [undefined]) {
      if (!claims) yield { node, devices };
      else
        for (const allocations of this.allocatorOn(node).ways(claims)) yield { node, devices, allocations };
    }
  }

  /** Whether the task may take just that seat. */
  allows(seat: Seat, task: Placeable): boolean {
    const { node, devices = [], allocations = [] } = seat;
    const { cluster } = this;
    if (!cluster.mayUse(node, task.shape) || this.slotsOn(node, task) === 0) return false;
    const amount = amountIn(task.shape.needs, node.deviceResource);
    const piece = Math.min(amount, THOUSANDTHS);
    const isFree = (id: string, claim: DeviceClaim | undefined): boolean =>
      claim !== undefined && this.holdings.every((holdings) => holdings.leaves(id, claim));
    return (
      devices.length === Math.ceil(amount / THOUSANDTHS) &&
      devices.every((device) => node.roomOn(device, this.withheldOn(node)) >= piece) &&
      this.checksFor(task).every((check) => check.allows(node)) &&
      allocations.every((allocation, index) =>
        allocation.every(({ ids }) =>
          ids.every((id) => cluster.claimables.reaches(node, id) && isFree(id, task.spec.claims?.[index])),
        ),
      )
    );
  }

  /** Within the transaction. */
  seat(task: Placeable, seat: Seat): void {
    const { cluster } = this;
    cluster.tryCounting(task, seat, "staying", 1);
    for (const { pool, left } of this.rations) {
      if (!cluster.layout.isInPool(seat.node.name, pool)) continue;
      for (const { resource, amount } of task.shape.needs) {
        const before = left.get(resource);
        if (before === undefined) continue;
        left.set(resource, before - amount);
        cluster.transaction.record(() => left.set(resource, before));
      }
    }
  }

  private get holdings(): Holdings[] {
    return [
      this.cluster.claimables.holdings,
      ...this.view.flatMap(({ absentees }) => absentees?.holdings ?? []),
    ];
  }

  private allocatorOn(node: Node): Allocator {
    this.gangClaims ??= [...new Set(this.tasks.flatMap(({ spec }) => spec.claims ?? []))];
    return new Allocator(this.cluster.claimables, node, this.holdings, this.gangClaims, this.budget);
  }
}

function join(a: readonly RuleCheck[], b: readonly RuleCheck[]): readonly RuleCheck[] {
  if (b.length === 0) return a;
  return a.length === 0 ? b : [...a, ...b];
}
