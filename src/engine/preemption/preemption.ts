import type { Gang } from "../jobs/gang.js";
import type { Task } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import { Budget } from "../nodes/budget.js";
import type { Node } from "../nodes/node.js";
import type { View } from "../nodes/restriction.js";
import { domainsByAffinity } from "../nodes/teams.js";
import { isHard } from "../nodes/topology.js";
import { Clearing, priceOf, type Terms, type Win } from "./clearing.js";
import { comparePrices, Offers } from "./offers.js";
import { type Aim, type Arena, findUnreclaimable, isWithinDeserved, Rights } from "./rights.js";
import { Selection } from "./selection.js";
import { compareVictims } from "./victims.js";

/** A bid could win no room. */
export interface Setback {
  /** When a victim that is spared for a time may go. */
  readonly lapsesAt: number;
  /** Whether the bids behind it in its lane could win none either. */
  readonly speaksForLane: boolean;
}

const NO_CHANCE: Setback = { lapsesAt: Infinity, speaksForLane: true };

/** Looks for victims during one walk through the lines. It decides nothing, and leaves the world as it was. */
export class Preemption {
  private readonly offersByRights = new Map<string, Offers>();

  constructor(
    private readonly arena: Arena,
    /** Starts numbered above this are the pass's own. */
    private readonly lastOldStart: number,
  ) {}

  /** When the first victim may go that it has had to spare for a time. */
  get lapsesAt(): number {
    return Math.min(...[...this.offersByRights.values()].map(({ lapsesAt }) => lapsesAt));
  }

  /** Whether the bid's queue lets it evict at all. Tasks above a declared minimum never do. */
  isOpenTo({ job, isElastic, obstacle }: Bid): boolean {
    const { preempts, reclaims } = this.arena.lines.of(job.queue).policy;
    if (!preempts && !(reclaims && this.arena.world.tree.isContested)) return false;
    return job.spec.mayPreempt !== false && !obstacle && (!isElastic || job.spec.independent === true);
  }

  seek(bid: Bid, view: View, mayUndoStarts: boolean, starts: number): Win | Setback {
    const { world } = this.arena;
    const rights = this.rightsOf(bid, "evict", mayUndoStarts);
    const vacant = world.running.leaving.size > 0 && world.fitAny(bid, bid.hasChoice, "later", view);
    if (vacant)
      return this.couldHaveEvicted(bid) ? { ...vacant, victims: [] } : { ...NO_CHANCE, speaksForLane: false };
    return this.takeOver(bid, view, mayUndoStarts, starts) ?? this.findWin(bid, rights, view, starts);
  }

  rightsOf(bid: Bid, aim: Aim, mayUndoStarts = true): Rights {
    return new Rights(this.arena, bid, aim, this.lastOldStart, mayUndoStarts);
  }

  /** The least to evict so that the whole bid fits. */
  findWin(bid: Bid, rights: Rights, view: View, starts: number): Win | Setback {
    if (rights.isEmpty) return NO_CHANCE;
    const { world } = this.arena;
    const offers = this.offersByRights.get(rights.key) ?? new Offers(world, rights);
    this.offersByRights.set(rights.key, offers);
    const terms = { rights, offers, view, starts, budget: new Budget() };
    let speaksForLane = !rights.isPersonal && view.length === 0 && !bid.hasChoice;
    for (const gang of this.gangsOf(bid, terms)) {
      const clearing = new Clearing(this.arena, gang, terms);
      if (!clearing.mightFitOn(world.cluster.nodes)) continue;
      const win = this.clear(clearing, gang, terms);
      if (win) return win;
      speaksForLane &&= clearing.isPlain;
    }
    return { lapsesAt: offers.lapsesAt, speaksForLane };
  }

  /** The same win after a rollback, if it is still allowed. The victims that the pass had started are gone. */
  reaffirm(bid: Bid, win: Win): Win | undefined {
    const { world, heldRoom } = this.arena;
    const selection = new Selection(this.arena, this.rightsOf(bid, "evict"));
    if (win.gang.tasks.some((task) => task.placement)) return undefined;
    return world.transaction.trial(() => {
      for (const { victim, tasks } of win.victims) {
        const seated = tasks.filter((task) => task.isSeated);
        if (seated.length > 0 && seated.every((task) => task.isHeld))
          selection.retake({ victim, tasks: seated });
        else if (seated.length > 0 && !selection.take(victim)) return undefined;
      }
      return heldRoom.isUsable(win) ? { ...win, victims: selection.takenSince(0) } : undefined;
    });
  }

  private *gangsOf(bid: Bid, { budget }: Terms): Generator<Gang> {
    const { world } = this.arena;
    yield bid;
    if (bid.hasChoice) yield* world.choicesOf(bid.job, budget, world.empty.cluster);
  }

  /** The cheapest win in any of the areas that the gang could be kept to. */
  private clear(clearing: Clearing, gang: Gang, { offers, starts }: Terms): Win | undefined {
    const { nodes } = this.arena.world.cluster;
    const wins = this.areasOf(gang).flatMap((area) => {
      if (area !== nodes && !clearing.mightFitOn(area)) return [];
      const cheap = clearing.byCheapest(area);
      if (cheap || clearing.isPlain) return cheap ?? [];
      return clearing.byAll(area.flatMap((node) => offers.victimsOn(node)).sort(compareVictims)) ?? [];
    });
    const price = ({ seats, victims }: Win): ReturnType<typeof priceOf> =>
      priceOf(seats[0]?.node as Node, victims);
    const [cheapest] = wins.length > 1 ? wins.sort((a, b) => comparePrices(price(a), price(b))) : wins;
    return cheapest ?? (clearing.reachesFar ? clearing.byAll(offers.allVictims(starts)) : undefined);
  }

  private areasOf(gang: Gang): (readonly Node[])[] {
    const { cluster } = this.arena.world;
    const tether = gang.tethers?.job;
    if (isHard(tether)) return cluster.topologies.widestDomains(tether).map(({ nodes }) => nodes);
    return domainsByAffinity(cluster, gang.tasks) ?? [cluster.nodes];
  }

  /** Room that a queue has reclaimed goes to a higher priority that has come to it meanwhile, and is ahead in line. */
  private takeOver(bid: Bid, view: View, mayUndoStarts: boolean, starts: number): Win | undefined {
    const { world, lines, heldRoom } = this.arena;
    const { queue } = bid.job;
    const line = lines.of(queue);
    if (heldRoom.isEmpty || line.policy.preempts || queue.tasksInTransit === 0) return undefined;
    const win = this.findWin(bid, this.rightsOf(bid, "take over", mayUndoStarts), view, starts);
    if (!("seats" in win)) return undefined;
    const isBehind = ({ job }: Task): boolean =>
      lines.bidsOf(job).every((other) => line.compare(bid, other) < 0);
    const given = win.victims.flatMap(({ victim }) => heldRoom.of(victim.task) ?? []);
    const isWithin = heldRoom.without(
      given,
      () => !world.tree.isContested || isWithinDeserved(queue, win.gang.charge, false),
    );
    return isWithin && win.victims.every(({ victim }) => isBehind(victim.task)) ? win : undefined;
  }

  /**
   * Whether another job has evicted a task that this one could have. Then what is left of that room may be held
   * for it too. Room that comes free otherwise goes to the lines, in their order.
   */
  private couldHaveEvicted({ job: { queue, spec }, charge }: Bid): boolean {
    const { preempts, reclaims } = this.arena.lines.of(queue).policy;
    const couldReclaim = reclaims && isWithinDeserved(queue, charge, false);
    for (const { placement, job } of this.arena.world.running.leaving) {
      const outranks =
        job.queue === queue
          ? preempts && job.spec.priority < spec.priority
          : couldReclaim && !findUnreclaimable(job.queue, queue);
      if (outranks && placement?.evicted) return true;
    }
    return false;
  }
}
