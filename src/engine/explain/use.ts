/** Past use and ageing, in words and numbers. */

import type { World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Line } from "../line/line.js";
import type { Account } from "../queues/past-use.js";
import type { Queue } from "../queues/queue.js";
import { describeResourceTime } from "../resources/units.js";
import { dominantUse } from "./past-use.js";
import { describeSetting, nameOf } from "./wording.js";

const MOST_USERS_NAMED = 3;

/** What has set the places in one line, beyond priority and submission. */
export class Places {
  /** Of each lane, in order. */
  private readonly firsts: readonly Bid[];
  private readonly usersAhead = new Map<string, string | undefined>();

  constructor(
    private readonly world: World,
    private readonly line: Line,
    private readonly seenUsers: ReadonlySet<string> | undefined,
  ) {
    this.firsts = line.firstBids().sort(line.compare);
  }

  describe(bid: Bid): string | undefined {
    const { policy } = this.line;
    const sentences = [
      policy.strategy.age && this.describeAgeing(bid),
      policy.ordersByUse && this.describeUse(bid),
    ];
    return sentences.filter(Boolean).join(" ") || undefined;
  }

  private describeAgeing(bid: Bid): string | undefined {
    const { line } = this;
    const { priority } = bid.job.spec;
    const rise = (each: Bid): string => `from ${each.job.spec.priority} to ${line.priorityNow(each)}`;
    if (line.priorityNow(bid) > priority) return `Waiting has raised its priority ${rise(bid)}.`;
    const aged = this.firsts.find(
      (other) => other.job.spec.priority < priority && line.compare(other, bid) < 0,
    );
    return aged && `Job ${nameOf(aged.job)} is ahead because waiting has raised its priority ${rise(aged)}.`;
  }

  private describeUse(bid: Bid): string | undefined {
    if (bid.isElastic || bid.job.keepsPlace) return undefined;
    const key = `${this.line.priorityNow(bid)} ${bid.job.spec.user}`;
    if (!this.usersAhead.has(key)) this.usersAhead.set(key, this.describeUsersAhead(bid));
    return this.usersAhead.get(key);
  }

  private describeUsersAhead(bid: Bid): string | undefined {
    const { world, line } = this;
    const { accounts } = line.queue;
    const { user } = bid.job.spec;
    const isAhead = (other: Bid): boolean =>
      (other.lane?.use ?? 0) < (bid.lane?.use ?? 0) && line.priorityNow(other) === line.priorityNow(bid);
    const jobs = this.firsts
      .filter(isAhead)
      .map(({ job }) => job)
      .filter(({ spec }) => spec.user !== user);
    const keeper = jobs.find((job) => job.keepsPlace);
    const kept = keeper && `Job ${nameOf(keeper)} keeps its place, since it holds the line or a reservation.`;
    const lighter = [...new Set(jobs.filter((job) => !job.keepsPlace).map(({ spec }) => spec.user))];
    if (lighter.length === 0) return kept;

    const named = lighter
      .filter((name) => this.seenUsers?.has(name ?? "") ?? true)
      .slice(0, MOST_USERS_NAMED)
      .map((name) => `${name ?? "nobody"} (${describeUse(world, accounts.of(name))})`);
    const unnamed = lighter.length - named.length;
    const others = unnamed > 0 && `${unnamed} ${unnamed === 1 ? "other" : "others"}`;
    const ahead = [named.join(", "), others].filter(Boolean).join(" and ");
    const own = `${user ?? "its user"} has used ${describeUse(world, accounts.of(user))}`;
    const order = `Users who have used less go first: ${own}, more than ${ahead}.`;
    return [kept, order, `Use halves every ${describeSetting(accounts.halfLife)}.`].filter(Boolean).join(" ");
  }
}

export function describeQueuesUse(world: World, first: Queue, second: Queue): string {
  const describe = (level: Queue): string =>
    `${describeUse(world, level.accounts.total)} at weight ${level.weight}`;
  const [ahead, behind] = [first.levelBeside(second), second.levelBeside(first)];
  const use = `queue ${ahead.name} has used ${describe(ahead)}, and queue ${behind.name} ${describe(behind)}`;
  return `${use}. Use halves every ${describeSetting(ahead.accounts.total.halfLife)}.`;
}

function describeUse(world: World, account: Account): string {
  const { resource, seconds } = dominantUse(world, account, world.now);
  return describeResourceTime(resource, seconds);
}
