import { Budget } from "../nodes/budget.js";
import { Cluster } from "../nodes/cluster.js";
import { EmptyNodes } from "../nodes/empty-nodes.js";
import { seatsHold } from "../nodes/given-seats.js";
import { Load, type Node, type Seat } from "../nodes/node.js";
import { PLAIN_VIEW, type View } from "../nodes/restriction.js";
import { findSeats, type Miss } from "../nodes/search.js";
import { ShapeTable } from "../nodes/shapes.js";
import { UsableRoom } from "../nodes/usable-room.js";
import { QueueTree } from "../queues/tree.js";
import { ResourceTable, type Vector } from "../resources/amounts.js";
import { Transaction } from "../transaction.js";
import { gangChoices } from "./choices.js";
import { Gang } from "./gang.js";
import type { Job, Task } from "./job.js";
import { findOverLimit, Limits, rationsOf, type When } from "./limits.js";
import { Meters } from "./meters.js";
import { Running } from "./running.js";

/** Why a gang does not fit. `limit` is a ceiling on all nodes that is not one of the tree's quotas. */
export type Misfit = Miss | "quota" | "limit";

export interface Seating {
  readonly gang: Gang;
  readonly seats: readonly Seat[];
}

/** The nodes, the queues and what runs in them. It tells whether a gang fits, and knows nothing of lines. */
export class World {
  readonly resources = new ResourceTable();
  readonly shapes = new ShapeTable(this.resources);
  readonly transaction = new Transaction();
  readonly cluster = new Cluster(this.resources, this.transaction);
  readonly empty = new EmptyNodes(this.cluster, false);
  readonly usable = new UsableRoom(this.cluster);
  readonly tree = new QueueTree(this.cluster, this.usable);
  private readonly meters = new Meters(this.cluster, this.tree);
  readonly limits = new Limits(this.cluster, this.tree, this.meters);
  readonly running = new Running(this.cluster, this.usable, this.tree, this.meters);

  private readonly laterView: View = [{ busyDevices: (node) => this.busyDevicesOn(node) }];
  /** How many resources the queues' reach has been worked out for. */
  private measuredResources = 0;

  /** The time of the last pass. */
  get now(): number {
    return this.running.now;
  }

  /** Takes in the changes to nodes and queues, and says whether what could ever fit may have changed. */
  settle(): boolean {
    const changed = this.tree.settle(this.cluster.settle());
    this.usable.settle();
    if (changed) this.running.recountMeters();
    if (!changed && this.measuredResources === this.resources.names.length) return false;
    this.tree.measure();
    this.measuredResources = this.resources.names.length;
    return true;
  }

  gangOf(job: Job, tasks: readonly Task[]): Gang {
    return new Gang(job, tasks, this.shapes.ofGang(tasks));
  }

  /** The gangs that the job could start with, as far as amounts on these nodes tell. */
  *choicesOf(job: Job, budget: Budget, cluster = this.cluster): Generator<Gang> {
    for (const tasks of gangChoices(cluster, job, budget)) {
      if (!budget.spend(tasks.length * cluster.nodes.length)) return;
      yield this.gangOf(job, tasks);
    }
  }

  /** Where the gang would go if only room, quotas and the view counted. */
  fit(gang: Gang, when: "now" | "later", view: View, budget?: Budget): Seat[] | Misfit {
    const whole = this.viewFor(gang, when, view);
    if (typeof whole === "string") return whole;
    const seats = findSeats(this.cluster, gang, whole, budget);
    return typeof seats !== "string" && this.isOverQuotaAtPresent(gang, when) ? "quota" : seats;
  }

  /** The same for any gang that its job could start with, where it has a choice. */
  fitAny(
    gang: Gang,
    hasChoice: boolean,
    when: "now" | "later",
    view: View,
    budget?: Budget,
  ): Seating | undefined {
    const seats = this.fit(gang, when, view, budget);
    if (typeof seats !== "string") return { gang, seats };
    if (!hasChoice) return undefined;
    const shared = budget ?? new Budget();
    for (const other of this.choicesOf(gang.job, shared)) {
      const found = this.fitAny(other, false, when, view, shared);
      if (found) return found;
    }
    return undefined;
  }

  /** Whether the gang fits on just these seats. */
  holds({ gang, seats }: Seating, when: "now" | "later", view: View): boolean {
    const whole = this.viewFor(gang, when, view);
    if (typeof whole === "string" || this.isOverQuotaAtPresent(gang, when)) return false;
    return seatsHold(this.cluster, gang, seats, whole);
  }

  /** Why the gang would not fit even with nothing running, if it would not. */
  misfitWhenEmpty(gang: Gang, empty = this.empty): Misfit | undefined {
    const { charge } = gang;
    if (gang.job.queue.findOutOfReach(charge)) return "quota";
    const limits = this.limits.of(gang, "empty");
    if (limits.length === 0) return empty.miss(gang, PLAIN_VIEW);
    return findOverLimit(limits, charge) ? "limit" : empty.miss(gang, rationsOf(limits));
  }

  busyDevicesOn(node: Node): Vector {
    const load = new Load();
    for (const { placement, shape, isWaiting } of this.running.on(node)) {
      if (placement && !isWaiting) load.add(shape.needs, placement.seat, 1);
    }
    return load.devices;
  }

  private viewFor(gang: Gang, when: Exclude<When, "empty">, view: View): View | "quota" | "limit" {
    const { charge } = gang;
    const limits = this.limits.of(gang, when);
    if (findOverLimit(limits, charge)) return "limit";
    if (gang.job.queue.findOverQuota(charge)) return "quota";
    const own = when === "now" ? this.cluster.present : this.laterView;
    return view.length + limits.length === 0 ? own : [...own, ...view, ...rationsOf(limits)];
  }

  private isOverQuotaAtPresent({ job, charge }: Gang, when: When): boolean {
    if (when !== "now" || this.cluster.present.length === 0) return false;
    return this.tree.atPresent(() => job.queue.findOverQuota(charge) !== undefined);
  }
}
