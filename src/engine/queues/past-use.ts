import type { Cluster } from "../nodes/cluster.js";
import { addAmount, addNeeds, amountOf, type Need, type Vector } from "../resources/amounts.js";
import { QUEUE_DEFAULTS } from "./defaults.js";

/** What one user, or one queue's own jobs, have used: resources times seconds, fading. */
export class Account {
  /** As of `since`, from when `rate` has been running. */
  used: Vector = [];
  since = -Infinity;
  rate: Vector = [];
  /** What runs now. It becomes the rate at the next pass, since drivers report changes without a time. */
  readonly running: Vector = [];
  isUnposted = false;

  constructor(public halfLife: number) {}

  /** How far the use as of `since` has faded by then, from 0 to 1. */
  fadedAt(time: number): number {
    return -Math.expm1((-Math.LN2 * (time - this.since)) / this.halfLife);
  }

  usedAfter(resource: number, faded: number): number {
    const used = amountOf(this.used, resource);
    const limit = amountOf(this.rate, resource) * (this.halfLife / Math.LN2);
    return used === limit ? used : used + (limit - used) * faded;
  }

  advanceTo(time: number): void {
    if (time <= this.since) return;
    const faded = this.fadedAt(time);
    const count = Math.max(this.used.length, this.rate.length);
    for (let resource = 0; resource < count; resource++)
      this.used[resource] = this.usedAfter(resource, faded);
    this.since = time;
  }

  learn(needs: readonly Need[], from: number, until: number): void {
    this.advanceTo(until);
    const weightAt = (time: number): number => 2 ** ((time - this.since) / this.halfLife);
    const seconds = (weightAt(until) - weightAt(Math.min(from, until))) * (this.halfLife / Math.LN2);
    for (const { resource, amount } of needs) addAmount(this.used, resource, amount * seconds);
  }
}

/** One queue's accounts. They outlast the queue, in case it is defined again. */
export class Accounts {
  readonly byUser = new Map<string | undefined, Account>();
  /** With the queues below. It fades as the parent says. */
  readonly total = new Account(QUEUE_DEFAULTS.halfLife);
  parent: Accounts | undefined = undefined;
  halfLife: number = QUEUE_DEFAULTS.halfLife;

  of(user: string | undefined): Account {
    let account = this.byUser.get(user);
    if (!account) {
      account = new Account(this.halfLife);
      this.byUser.set(user, account);
    }
    return account;
  }
}

type AccountData = Pick<Account, "used" | "since" | "rate" | "halfLife">;
export type PastUseSnapshot = readonly (readonly [
  queue: string,
  total: AccountData,
  users: readonly (readonly [string | undefined, AccountData])[],
])[];

/** Counts every run, whether or not any queue shares by use yet, so that a change of policy has the past to go by. */
export class PastUse {
  private readonly byQueue = new Map<string, Accounts>();
  private readonly unposted: Account[] = [];

  constructor(private readonly cluster: Cluster) {}

  accountsOf(queue: string): Accounts {
    const accounts = this.byQueue.get(queue) ?? new Accounts();
    this.byQueue.set(queue, accounts);
    return accounts;
  }

  /** Call it for parents before their children. */
  setUp(accounts: Accounts, parent: Accounts | undefined, halfLife: number): void {
    if (accounts.parent !== parent) {
      const running = accounts.total.running.map((amount, resource) => ({ resource, amount }));
      this.countInTotals(accounts.parent, running, -1);
      accounts.parent = parent;
      this.countInTotals(parent, running, 1);
    }
    accounts.halfLife = halfLife;
    accounts.total.halfLife = parent?.halfLife ?? halfLife;
    for (const account of accounts.byUser.values()) account.halfLife = halfLife;
  }

  count(accounts: Accounts, user: string | undefined, needs: readonly Need[], sign: 1 | -1): void {
    this.countIn(accounts.of(user), needs, sign);
    this.countInTotals(accounts, needs, sign);
  }

  learn(
    accounts: Accounts,
    user: string | undefined,
    needs: readonly Need[],
    from: number,
    until: number,
  ): void {
    accounts.of(user).learn(needs, from, until);
    for (let level: Accounts | undefined = accounts; level; level = level.parent)
      level.total.learn(needs, from, until);
  }

  /** The changes since the last call took place at this time. */
  post(now: number): void {
    for (let account = this.unposted.pop(); account; account = this.unposted.pop()) {
      const { running, rate } = account;
      account.isUnposted = false;
      if (
        running.every((amount, resource) => amount === amountOf(rate, resource)) &&
        running.length >= rate.length
      )
        continue;
      account.advanceTo(now);
      account.rate = running.slice();
    }
  }

  /** The largest part of the cluster that it has used of any resource, times seconds. */
  shareOf(account: Account, now: number): number {
    const faded = account.fadedAt(Math.max(now, account.since));
    let largest = 0;
    for (let resource = 0; resource < Math.max(account.used.length, account.rate.length); resource++) {
      largest = Math.max(
        largest,
        account.usedAfter(resource, faded) / (this.cluster.total(resource) || Infinity),
      );
    }
    return largest;
  }

  snapshot(): PastUseSnapshot {
    const dataOf = ({ used, since, rate, halfLife }: Account): AccountData => ({
      used: used.slice(),
      since,
      rate,
      halfLife,
    });
    return Array.from(this.byQueue, ([name, { total, byUser }]) => [
      name,
      dataOf(total),
      Array.from(byUser, ([user, account]) => [user, dataOf(account)] as const),
    ]);
  }

  restore(snapshot: PastUseSnapshot): void {
    const fill = (account: Account, data: AccountData): void => {
      Object.assign(account, data, { used: data.used.slice() });
      this.countIn(account, [], 1);
    };
    for (const [name, total, users] of snapshot) {
      const accounts = this.accountsOf(name);
      fill(accounts.total, total);
      for (const [user, data] of users) fill(accounts.of(user), data);
    }
  }

  private countInTotals(first: Accounts | undefined, needs: readonly Need[], sign: 1 | -1): void {
    for (let level = first; level; level = level.parent) this.countIn(level.total, needs, sign);
  }

  private countIn(account: Account, needs: readonly Need[], sign: 1 | -1): void {
    addNeeds(account.running, needs, sign);
    if (!account.isUnposted) this.unposted.push(account);
    account.isUnposted = true;
  }
}
