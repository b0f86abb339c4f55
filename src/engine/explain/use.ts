/** Past use and ageing, in words and numbers. */

import type { World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Line } from "../line/line.js";
import type { Account } from "../queues/past-use.js";
import type { Queue } from "../queues/queue.js";
import { CPU, describeAmount, GPU } from "../units.js";
import { describeSetting, nameOf } from "./wording.js";

const MOST_USERS_NAMED = 3;

/** What has set a bid's place beyond its priority and its submission. `firsts` is the first bid of each lane, in order. */
export function describePlace(
  world: World,
  line: Line,
  firsts: readonly Bid[],
  bid: Bid,
): string | undefined {
  const ahead = firsts.filter((other) => line.compare(other, bid) < 0);
  const sentences = [
    describeAgeing(line, ahead, bid),
    line.policy.ordersByUse && describeUsersAhead(world, line, ahead, bid),
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

export function describeQueuesUse(world: World, first: Queue, second: Queue): string {
  const describe = (level: Queue): string =>
    `${describeUse(world, level.accounts.total)} at weight ${level.weight}`;
  const [ahead, behind] = [first.levelBeside(second), second.levelBeside(first)];
  const use = `queue ${ahead.name} has used ${describe(ahead)}, and queue ${behind.name} ${describe(behind)}`;
  return `${use}. Use halves every ${describeSetting(ahead.accounts.total.halfLife)}.`;
}

function describeAgeing(line: Line, ahead: readonly Bid[], bid: Bid): string | undefined {
  const rise = (each: Bid): string => `from ${each.job.spec.priority} to ${line.priorityNow(each)}`;
  if (line.priorityNow(bid) > bid.job.spec.priority) return `Waiting has raised its priority ${rise(bid)}.`;
  const aged = line.policy.strategy.age && ahead.find(({ job }) => job.spec.priority < bid.job.spec.priority);
  return aged && `Job ${nameOf(aged.job)} is ahead because waiting has raised its priority ${rise(aged)}.`;
}

function describeUsersAhead(world: World, line: Line, ahead: readonly Bid[], bid: Bid): string | undefined {
  const { accounts } = line.queue;
  const { user } = bid.job.spec;
  const peers = ahead.filter(
    (other) => line.priorityNow(other) === line.priorityNow(bid) && other.job.spec.user !== user,
  );
  const keeper = peers.find(({ job }) => job.keepsPlace);
  const lighter = [
    ...new Set(
      peers
        .filter((other) => !other.job.keepsPlace && (other.lane?.use ?? 0) < (bid.lane?.use ?? 0))
        .map(({ job }) => job.spec.user),
    ),
  ];
  if (bid.isElastic || bid.job.keepsPlace) return undefined;
  const kept =
    keeper && `Job ${nameOf(keeper.job)} keeps its place, since it holds the line or a reservation.`;
  if (lighter.length === 0) return kept;
  const named = lighter
    .slice(0, MOST_USERS_NAMED)
    .map((name) => `${name ?? "nobody"} (${describeUse(world, accounts.of(name))})`);
  const others = lighter.length - named.length;
  const list = new Intl.ListFormat("en-GB").format(others > 0 ? [...named, `${others} more`] : named);
  const own = `${user ?? "its user"} has used ${describeUse(world, accounts.of(user))}`;
  const sentence = `Users who have used less go first: ${own}, more than ${list}. Use halves every ${describeSetting(accounts.halfLife)}.`;
  return kept ? `${kept} ${sentence}` : sentence;
}

function describeUse({ tree, resources, now }: World, account: Account): string {
  const time = Math.max(now, account.since);
  const { resource, share } = tree.pastUse.dominantUse(account, time);
  if (share === 0) return "nothing";
  const name = resources.nameOf(resource);
  const seconds = (resources.toUnits(resource, 1000) * account.usedAt(resource, time)) / 1000;
  const [amount, unit] = seconds < 360 ? [seconds, "seconds"] : [seconds / 3600, "hours"];
  const figure = Number(amount.toPrecision(3));
  if (name === GPU || name === CPU) return `${figure} ${name === GPU ? "GPU" : "CPU"}-${unit}`;
  return `${describeAmount(name, Number((seconds / 3600).toPrecision(3)))} for an hour`;
}
