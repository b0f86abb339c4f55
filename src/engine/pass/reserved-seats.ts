import type { Task } from "../jobs/job.js";
import type { World } from "../jobs/world.js";
import { Absentees } from "../nodes/absentees.js";
import { Load, type Node, type Seat } from "../nodes/node.js";
import type { Restriction } from "../nodes/restriction.js";
import { addAmount, amountIn, amountOf, THOUSANDTHS } from "../resources/amounts.js";
import type { Plan } from "./plan.js";

/** What a job that outlasts a reservation must leave free on its nodes: what the tasks that end by then won't give. */
export class ReservedSeats implements Restriction {
  readonly absentees = new Absentees(true);
  private readonly byNode = new Map<Node, [Task, Seat][]>();
  private readonly known = new Map<Node, { readonly stamp: number; readonly load: Load }>();

  constructor(
    private readonly world: World,
    private readonly plan: Plan,
  ) {
    const { gang, seats } = plan.seating;
    gang.tasks.forEach((task, index) => {
      const seat = seats[index] as Seat;
      this.absentees.count(task, seat, 1);
      if (!this.byNode.get(seat.node)?.push([task, seat])) this.byNode.set(seat.node, [[task, seat]]);
    });
  }

  withheld(node: Node): Load | undefined {
    const reserved = this.byNode.get(node);
    if (!reserved) return undefined;
    const known = this.known.get(node);
    if (known?.stamp === node.stamp) return known.load;

    const load = new Load();
    for (const task of this.world.running.on(node)) {
      if (task.placement && task.isSeated && this.plan.hasEnded(task))
        load.add(task.shape.needs, task.placement.seat, -1);
    }
    let wholeDevices = 0;
    for (const [{ shape }, seat] of reserved) {
      const isWhole = amountIn(shape.needs, node.deviceResource) >= THOUSANDTHS;
      load.add(shape.needs, isWhole ? node.plainSeat : seat, 1);
      if (isWhole) wholeDevices += seat.devices?.length ?? 0;
    }
    if (wholeDevices > 0) this.reserveDevices(node, load, wholeDevices);
    this.known.set(node, { stamp: node.stamp, load });
    return load;
  }

  /** Any devices that will be idle then will do. Those that are busy now cost nobody anything. */
  private reserveDevices(node: Node, load: Load, count: number): void {
    const busy = this.world.busyDevicesOn(node);
    const idleThen = node.inService
      .flatMap((works, device) => (works ? device : []))
      .filter((device) => amountOf(node.load.devices, device) + amountOf(load.devices, device) === 0);
    idleThen.sort((a, b) => amountOf(busy, b) - amountOf(busy, a) || b - a);
    for (const device of idleThen.slice(0, count)) addAmount(load.devices, device, THOUSANDTHS);
  }
}
