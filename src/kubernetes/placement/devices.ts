/** What a pod's ResourceClaims add to its task, and who holds the devices that claims have. */

import { isDeepStrictEqual } from "node:util";
import type { DeviceOption, Engine, ForeignTaskSpec, Resources } from "../../engine/index.js";
import type { DeviceAllocation, RequestOption, ResourceClaim } from "../objects/devices.js";
import { keyOf } from "../objects/kinds.js";
import type { ClaimUse } from "../objects/needs.js";
import type { Pod } from "../objects/pod.js";
import { sumOf } from "../objects/requests.js";
import { onlyNode, requireAll } from "../objects/selectors.js";
import {
  type ClaimUser,
  ClaimUsers,
  checkClaim,
  type Demand,
  holding,
  unsupported,
  waitsFor,
} from "./claims.js";
import { classResource, DeviceInventory } from "./device-inventory.js";
import type { NodePools } from "./node-pools.js";
import { Tracked, type Tracker } from "./tracker.js";

const KIND = "ResourceClaim";
/** No set has this name. */
const NO_DEVICES = "none";

export class Devices {
  readonly claims: Tracked<ResourceClaim>;
  readonly users: ClaimUsers;
  readonly inventory: DeviceInventory;
  /** Claims that are reserved for pods of ours that wait, after a start that was cut short: those pods' uids. */
  readonly leftovers = new Map<string, readonly string[]>();
  /** The claims that are being freed of such pods. */
  readonly releasing: Tracked<true>;
  /** The key of the claim that has each device. */
  private readonly holders = new Map<string, string>();
  /** By claim, the devices that none of our placed pods answers for. */
  private readonly holds = new Map<string, ForeignTaskSpec>();
  private readonly newHolds = new Set<string>();

  constructor(
    private readonly tracker: Tracker,
    private readonly engine: Engine,
    pools: NodePools,
  ) {
    this.claims = new Tracked(tracker, KIND);
    this.users = new ClaimUsers(tracker, "users of devices");
    this.inventory = new DeviceInventory(tracker, engine, pools);
    this.releasing = new Tracked(tracker, "release of");
  }

  setClaim(key: string, claim: ResourceClaim | undefined): void {
    for (const id of idsOf(this.claims.get(key)?.allocation)) {
      if (this.holders.get(id) === key) this.holders.delete(id);
    }
    for (const id of idsOf(claim?.allocation)) this.holders.set(id, key);
    this.claims.set(key, claim);
    if (claim?.allocation) {
      this.tracker.keepUp(`${KIND} ${key}`, () => this.account(key, claim));
    } else {
      this.tracker.forget(`${KIND} ${key}`);
      this.leftovers.delete(key);
      this.setHold(key, undefined);
    }
  }

  holderOf(device: string): string | undefined {
    return this.holders.get(device);
  }

  /** What the claim has, or else what the engine has chosen for it. */
  allocationOf(claim: ResourceClaim): DeviceAllocation | undefined {
    if (claim.allocation) return claim.allocation;
    const choice = claim.requests.length > 0 ? this.users.choiceFor(keyOf(claim), claim.uid) : [];
    if (!choice) return undefined;
    const devices = choice.flatMap(({ option, ids }, index) =>
      ids.map((id) => ({ id, option: claim.requests[index]?.[option]?.name ?? "" })),
    );
    const chosen = devices.flatMap(({ id }) => this.inventory.device(id) ?? []);
    const node = chosen.find((device) => device.node)?.node;
    if (node) return { devices, nodes: onlyNode(node) };
    // The API allows a slice one term, so the terms can be joined.
    const terms = [...new Set(chosen.map(({ nodes }) => nodes))].flatMap((nodes) => nodes ?? []);
    const [term] = requireAll(terms.flatMap(({ matchExpressions }) => matchExpressions));
    const matchFields = terms.flatMap((it) => it.matchFields);
    return { devices, nodes: term && terms.length > 0 ? [{ ...term, matchFields }] : undefined };
  }

  /** `limited` are the resources for which the pod's queue, or one above it, has a capability. */
  demandOf(user: ClaimUser, use: ClaimUse, limited: readonly string[]): Demand {
    const { pod } = user;
    const claim = this.claims.get(use.key);
    if (user.node !== undefined) return claim ? this.heldBy(user, claim) : {};
    const fault = checkClaim(pod, KIND, use, claim);
    if (fault || !claim) return fault ?? {};
    const key = keyOf(claim);
    if (this.releasing.get(key))
      return waitsFor(pod, `the ${KIND} ${claim.name}, which is being freed`, true);

    const allocation = this.allocationOf(claim);
    const demand = allocation
      ? { selectors: allocation.nodes && [allocation.nodes], request: chargeFor(claim, allocation) }
      : this.ask(pod, claim, limited);
    return isPayer(user, this.users.of(key)) ? demand : { ...demand, request: undefined };
  }

  /** After the jobs, so that a device passes from a pod to its claim without being held twice. */
  flush(): void {
    this.inventory.flush();
    for (const key of this.newHolds) this.engine.setForeignTask(this.holds.get(key) as ForeignTaskSpec);
    this.newHolds.clear();
  }

  private heldBy(user: ClaimUser, claim: ResourceClaim): Demand {
    const key = keyOf(claim);
    const allocation = this.allocationOf(claim);
    const users = this.users.of(key);
    if (!allocation?.devices.length || !isOursAlone(users)) return {};
    return {
      claim: holding(claim.uid, this.users.sharedId(key), idsOf(allocation)),
      request: isPayer(user, users) ? chargeFor(claim, allocation) : undefined,
    };
  }

  private ask(pod: Pod, claim: ResourceClaim, limited: readonly string[]): Demand {
    const subject = `The ${KIND} ${claim.name} of pod ${pod.name}`;
    if (claim.unsupported) return { obstacle: unsupported(subject, claim.unsupported) };
    for (const option of claim.requests.flat()) {
      if (!this.inventory.classes.get(option.className)) {
        return waitsFor(pod, `the DeviceClass ${option.className}, which does not exist`);
      }
      const problem = this.inventory.selectorsOf(option).find((selector) => selector.problem)?.problem;
      if (problem) return { obstacle: unsupported(subject, `CEL that cannot be compiled (${problem})`) };
    }
    const requests = claim.requests.map((options) =>
      options.map((option) => ({ set: this.inventory.setFor(option) ?? NO_DEVICES, count: option.count })),
    );
    const unmet = claim.requests.filter((_, index) => isUnmet(requests[index] ?? []));
    const fault = this.whyNoDevice(pod, subject, unmet.flat());
    if (fault) return fault;

    const bounds = claim.requests.map((options, index) => this.boundsOf(options, requests[index] ?? []));
    const request = sumOf(bounds.map(({ least }) => least));
    const most = sumOf(bounds.map((it) => it.most));
    const uncertain = limited.find((resource) => (most[resource] ?? 0) > (request[resource] ?? 0));
    if (uncertain) {
      const feature = `firstAvailable or All with a count that depends on the node, under a capability for ${uncertain}`;
      return { obstacle: unsupported(subject, feature) };
    }
    const description = claim.requests.map((options) => options.map(describe).join(" or ")).join(" and ");
    const spec = { id: this.users.sharedId(keyOf(claim)), requests, matching: claim.matching, description };
    return { claim: { uid: claim.uid, spec }, request };
  }

  /** What one request will surely take of each class, and what it may. */
  private boundsOf(
    options: readonly RequestOption[],
    asked: readonly DeviceOption[],
  ): { least: Resources; most: Resources } {
    const ranges = options.flatMap(({ className, count }, index) => {
      const set = asked[index]?.set ?? NO_DEVICES;
      if (set === NO_DEVICES && !isUnmet(asked)) return [];
      const [least, most] = count === "all" ? this.inventory.rangeOfAll(set) : [count, count];
      return { resource: classResource(className), least, most };
    });
    const most: Record<string, number> = {};
    for (const range of ranges) most[range.resource] = Math.max(most[range.resource] ?? 0, range.most);
    const [resource, ...others] = Object.keys(most);
    const isOneClass = resource !== undefined && others.length === 0;
    return { least: isOneClass ? { [resource]: Math.min(...ranges.map(({ least }) => least)) } : {}, most };
  }

  /** Undefined if the cluster merely has no such device. The engine then says so, and an autoscaler may add one. */
  private whyNoDevice(pod: Pod, subject: string, options: readonly RequestOption[]): Demand | undefined {
    const feature = options.map((option) => this.inventory.unsupportedFor(option)).find(Boolean);
    if (feature) return { obstacle: unsupported(subject, `devices with ${feature}`) };
    const failure = options.flatMap((it) => this.inventory.selectorsOf(it)).find((it) => it.failure)?.failure;
    const wanted = options.map(describe).join(" or ");
    return failure
      ? waitsFor(pod, `${wanted}, and no device matches. A selector failed on some: ${failure}`)
      : undefined;
  }

  private account(key: string, claim: ResourceClaim): void {
    const users = this.users.of(key);
    const reserved = new Set(claim.reservedFor.map(({ uid }) => uid));
    const waiting = users.filter(({ job, node, pod }) => job && node === undefined && reserved.has(pod.uid));
    if (waiting.length > 0)
      this.leftovers.set(
        key,
        waiting.map(({ pod }) => pod.uid),
      );
    else this.leftovers.delete(key);

    const { allocation } = claim;
    if (!allocation?.devices.length || isOursAlone(users)) {
      this.setHold(key, undefined);
      return;
    }
    const node = users.find((user) => user.node)?.node;
    this.setHold(key, {
      id: `${KIND} ${key}`,
      node: node ?? "",
      request: node ? chargeFor(claim, allocation) : {},
      holds: idsOf(allocation),
      // The claim controller frees a claim whose pods have all gone.
      leaving: reserved.size > 0 && !users.some(({ pod }) => reserved.has(pod.uid)),
    });
  }

  private setHold(key: string, hold: ForeignTaskSpec | undefined): void {
    const old = this.holds.get(key);
    if (isDeepStrictEqual(old, hold)) return;
    if (hold) {
      this.holds.set(key, hold);
      this.newHolds.add(key);
    } else if (old) {
      this.holds.delete(key);
      this.newHolds.delete(key);
      this.engine.removeForeignTask(old.id);
    }
  }
}

function isUnmet(options: readonly DeviceOption[]): boolean {
  return options.every(({ set }) => set === NO_DEVICES);
}

function idsOf(allocation: DeviceAllocation | undefined): string[] {
  return allocation?.devices.map(({ id }) => id) ?? [];
}

/** Then evicting our pods would free the devices. */
function isOursAlone(users: readonly ClaimUser[]): boolean {
  const placed = users.filter(({ node }) => node !== undefined);
  return placed.length > 0 && placed.every(({ job }) => job);
}

/** A shared claim counts once, for its first placed pod. Until it has one, each gang that may be first pays. */
function isPayer(user: ClaimUser, users: readonly ClaimUser[]): boolean {
  const placed = users.find(({ node }) => node !== undefined);
  if (placed) return placed === user;
  return user.job?.minMember === 1 || users.find(({ job }) => job === user.job) === user;
}

function chargeFor({ requests }: ResourceClaim, { devices }: DeviceAllocation): Resources {
  const options = requests.flat();
  const classes = devices.flatMap(
    ({ option }) => options.find(({ name }) => name === option)?.className ?? [],
  );
  return sumOf(classes.map((className) => ({ [classResource(className)]: 1 })));
}

function describe({ count, className }: RequestOption): string {
  const amount = count === "all" ? "all a node's devices" : `${count} device${count === 1 ? "" : "s"}`;
  return `${amount} of class ${className}`;
}
