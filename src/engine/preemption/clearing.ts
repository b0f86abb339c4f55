import TinyQueue from "tinyqueue";
import type { Gang } from "../jobs/gang.js";
import type { Task } from "../jobs/job.js";
import { findOverLimit } from "../jobs/limits.js";
import type { Seating } from "../jobs/world.js";
import type { Budget } from "../nodes/budget.js";
import { matches } from "../nodes/labels.js";
import { needsCompany, rulesOf } from "../nodes/neighbours.js";
import type { Node, Seat } from "../nodes/node.js";
import { bestSeat } from "../nodes/ranking.js";
import type { View } from "../nodes/restriction.js";
import { hasTerms } from "../nodes/shapes.js";
import { formTeams, ordersOf, type Team } from "../nodes/teams.js";
import { Usher } from "../nodes/usher.js";
import { amountIn } from "../resources/amounts.js";
import { comparePrices, type Offers, type Price } from "./offers.js";
import type { Arena, Rights } from "./rights.js";
import { Selection } from "./selection.js";
import { compareVictims, type Taken, type Victim } from "./victims.js";

/** What taking a victim and giving it back costs of the search's budget. */
const LOOKS_PER_VICTIM = 20;

/** Where a gang will fit, and who must go for that. */
export interface Win extends Seating {
  readonly victims: readonly Taken[];
}

export interface Terms {
  readonly rights: Rights;
  readonly offers: Offers;
  readonly view: View;
  readonly budget: Budget;
  /** How many starts the pass has made. */
  readonly starts: number;
}

/**
 * Makes room for one gang. It proposes victims, the cheapest first, and the search says whether the gang then fits.
 * Each method leaves the world as it was.
 */
export class Clearing {
  /** Its tasks are alike and ask only for amounts, so if the cheapest victims will not do, none will. */
  readonly isPlain: boolean;
  private readonly usher: Usher;
  private readonly selection: Selection;
  private readonly teams: readonly Team[];
  /** Tasks on other nodes than its own can matter to it. */
  readonly reachesFar: boolean;

  constructor(
    private readonly arena: Arena,
    private readonly gang: Gang,
    private readonly terms: Terms,
  ) {
    const { cluster, limits } = arena.world;
    this.usher = new Usher(cluster, terms.view, terms.budget, gang.tasks);
    this.selection = new Selection(arena, terms.rights);
    this.teams = ordersOf(this.usher, formTeams(this.usher, gang)).next().value ?? [];
    const isRuled = ({ first }: Team): boolean => hasTerms(first) || this.usher.checksFor(first).length > 0;
    this.reachesFar =
      this.teams.some(isRuled) || limits.of(gang, "later").some(({ pool }) => pool !== undefined);
    this.isPlain = this.teams.length === 1 && !this.reachesFar && !gang.tethers?.bySubgroup.size;
  }

  /** By amounts alone. */
  mightFitOn(nodes: readonly Node[]): boolean {
    const { cluster } = this.arena.world;
    return this.gang.shape.groups.every(({ shape, count }) => {
      let slots = 0;
      for (const node of nodes) {
        if (cluster.mayUse(node, shape)) slots += this.terms.offers.mostSlotsOn(node, shape);
        if (slots >= count) return true;
      }
      return false;
    });
  }

  /** Seats its tasks one by one, each on free room or else on the node that is cheapest to clear. */
  byCheapest(nodes: readonly Node[]): Win | undefined {
    const { transaction } = this.arena.world;
    const victims = transaction.trial(() =>
      this.teams.every((team) => this.seatTeam(team, nodes)) ? this.selection.takenSince(0) : undefined,
    );
    return (
      victims &&
      transaction.trial(() => {
        for (const taken of victims) this.selection.retake(taken);
        return this.finish();
      })
    );
  }

  /** Takes all these victims that it may, and gives back those that are not needed. */
  byAll(victims: readonly Victim[]): Win | undefined {
    const wanted = this.gang.tasks.flatMap(rulesOf).filter(needsCompany);
    const isCompany = ({ job }: Victim): boolean =>
      job.tasks.some(({ spec }) => wanted.some((rule) => matches(spec.labels, rule)));
    const strangers = wanted.length > 0 ? victims.filter((victim) => !isCompany(victim)) : victims;
    const refused = new Set<Victim>();
    const attempt = (chosen: readonly Victim[]): Win | undefined =>
      this.arena.world.transaction.trial(() => {
        for (const victim of chosen) {
          if (!this.selection.take(victim) && victim.task.isSeated) refused.add(victim);
        }
        return this.finish();
      });
    let win = attempt(strangers) ?? (strangers.length < victims.length ? attempt(victims) : undefined);
    // As on one node, the cheap victims may have used up a loan.
    for (const first of [...refused]) {
      if (win || !this.terms.budget.spend(victims.length * LOOKS_PER_VICTIM)) break;
      win = attempt([first, ...strangers]);
    }
    return win;
  }

  private seatTeam({ tasks, first }: Team, area: readonly Node[]): boolean {
    const { cluster } = this.arena.world;
    const { shape } = first;
    const dominant = cluster.dominantOf(this.gang.shape)?.resource ?? 0;
    const inArea = area === cluster.nodes ? undefined : new Set(area);
    let prices: TinyQueue<Price> | undefined;
    for (const task of tasks) {
      const roomy = cluster.candidatesFor(shape);
      let seat = bestSeat(
        this.usher,
        task,
        inArea ? roomy.filter((node) => inArea.has(node)) : roomy,
        [],
        dominant,
      );
      if (!seat) {
        prices ??= this.pricesIn(area, first as Task);
        seat = this.clearCheapest(prices, task as Task);
      }
      if (!seat) return false;
      this.usher.seat(task, seat);
      const next = prices && this.terms.offers.leastPriceOn(seat.node, shape);
      if (next) prices?.push(next);
    }
    return true;
  }

  private pricesIn(area: readonly Node[], { shape }: Task): TinyQueue<Price> {
    const prices: Price[] = [];
    for (const node of area) {
      const price =
        this.arena.world.cluster.mayUse(node, shape) && this.terms.offers.leastPriceOn(node, shape);
      if (price) prices.push(price);
    }
    return new TinyQueue(prices, comparePrices);
  }

  /** The prices are too low at first. A node that turns out dearer than the next goes back with its real price. */
  private clearCheapest(prices: TinyQueue<Price>, task: Task): Seat | undefined {
    for (let asked = prices.pop(); asked; asked = prices.pop()) {
      const { node } = asked;
      const isCleared = this.arena.world.transaction.attempt(() => {
        const price = this.clear(node, task);
        const next = prices.peek();
        if (price && next && comparePrices(price, next) > 0) prices.push(price);
        else return price !== undefined;
        return false;
      });
      if (isCleared) return this.usher.seatOn(node, task);
    }
    return undefined;
  }

  /** Cheap victims may use up a queue's loan and not be enough. Then one that was refused for that goes first. */
  private clear(node: Node, task: Task): Price | undefined {
    const { selection, usher } = this;
    const fits = (): boolean => usher.seatOn(node, task) !== undefined;
    const before = selection.count;
    const victims = this.terms.offers.victimsOn(node);
    const refused = new Set<Victim>();
    const clearWith = (first?: Victim): boolean =>
      this.arena.world.transaction.attempt(() => {
        if (first && !selection.take(first)) return false;
        for (const victim of victims) {
          const withheld = usher.withheldOn(node);
          const lacking = task.shape.needs.filter((need) => node.slotsFor(need, withheld) === 0);
          if (lacking.length === 0 && fits()) break;
          const helps = lacking.some(({ resource }) => amountIn(victim.task.shape.needs, resource) > 0);
          if ((helps || lacking.length === 0) && !selection.take(victim)) refused.add(victim);
        }
        return fits();
      });
    if (!clearWith() && ![...refused].some(clearWith)) return undefined;
    if (selection.count > before + 1) selection.spareNeedless(selection.takenSince(before), fits);
    return priceOf(node, selection.takenSince(before));
  }

  /** Adds victims for the quotas, asks the search, and spares whom it can. */
  private finish(): Win | undefined {
    const { gang, selection } = this;
    const { world } = this.arena;
    const { view, budget } = this.terms;
    const found = this.clearQuotas() ? world.fit(gang, "later", view, budget) : "quota";
    if (typeof found === "string") return undefined;

    let seats = found;
    let used = new Set(seats.map(({ node }) => node));
    selection.spareNeedless(selection.takenSince(0), ({ tasks }) => {
      const isInTheWay = tasks.some(({ placement }) => placement && used.has(placement.seat.node));
      if (!isInTheWay && !this.reachesFar) return this.findShortfall() === undefined;
      const other = world.fit(gang, "later", view, budget);
      if (typeof other === "string") return false;
      seats = other;
      used = new Set(seats.map(({ node }) => node));
      return true;
    });
    return { gang, seats, victims: selection.takenSince(0) };
  }

  private clearQuotas(): boolean {
    let shortfall = this.findShortfall();
    for (const victim of shortfall ? this.terms.offers.allVictims(this.terms.starts) : []) {
      if (!shortfall) break;
      if (shortfall(victim) && this.selection.take(victim)) shortfall = this.findShortfall();
    }
    return !shortfall;
  }

  /** If a quota or a limit has no room for the gang: which victims would give it some. */
  private findShortfall(): ((victim: Victim) => boolean) | undefined {
    const { job, charge } = this.gang;
    const holds = ({ task }: Victim, resource: number): boolean => amountIn(task.shape.needs, resource) > 0;
    const over = findOverLimit(this.arena.world.limits.of(this.gang, "later"), charge);
    if (over) return (victim) => holds(victim, over.need.resource) && over.limit.covers(victim.job);
    const need = job.queue.findOverQuota(charge);
    if (!need) return undefined;
    const level = job.queue.tightestLevel(need.resource);
    return (victim) =>
      (holds(victim, need.resource) || Boolean(victim.job.promise)) && victim.job.queue.isWithin(level);
  }
}

export function priceOf(node: Node, victims: readonly Taken[]): Price {
  let dearest: Victim | undefined;
  let tasks = 0;
  for (const taken of victims) {
    if (!dearest || compareVictims(taken.victim, dearest) > 0) dearest = taken.victim;
    tasks += taken.tasks.length;
  }
  return { node, dearest, tasks };
}
