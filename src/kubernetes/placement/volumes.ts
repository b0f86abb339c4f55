/** What a pod's PersistentVolumeClaims add to its task. */

import { type Engine, formatAmount, type Resources } from "../../engine/index.js";
import { keyOf } from "../objects/kinds.js";
import type { ClaimUse } from "../objects/needs.js";
import type { Pod } from "../objects/pod.js";
import { onlyNode } from "../objects/selectors.js";
import type { Attachment, StorageClass, VolumeClaim } from "../objects/volumes.js";
import { type ClaimUser, ClaimUsers, checkClaim, type Demand, holding, waitsFor } from "./claims.js";
import type { NodePools } from "./node-pools.js";
import { Tracked, type Tracker } from "./tracker.js";
import { VolumeSupply } from "./volume-supply.js";

const KIND = "PersistentVolumeClaim";

/** The name that Kubernetes once gave this resource. */
function attachSlots(driver: string): string {
  return `attachable-volumes-csi-${driver}`;
}

export class Volumes {
  readonly claims: Tracked<VolumeClaim>;
  readonly users: ClaimUsers;
  readonly supply: VolumeSupply;
  /** Claims whose volume did not come in time. Their pods hold no room until it does, or its maker gives up. */
  readonly overdue: Tracked<true>;
  private readonly attachLimits: Tracked<ReadonlyMap<string, number>>;
  private readonly limitedDrivers: Tracked<true>;
  /** The foreign tasks that stand for attached volumes which no pod on their node uses. */
  private readonly lingering = new Set<string>();

  constructor(
    private readonly tracker: Tracker,
    private readonly engine: Engine,
    private readonly pools: NodePools,
  ) {
    this.claims = new Tracked(tracker, KIND);
    this.users = new ClaimUsers(tracker, "users of volume");
    this.supply = new VolumeSupply(tracker, engine, pools);
    this.overdue = new Tracked(tracker, "overdue volume");
    this.attachLimits = new Tracked(tracker, "CSINode");
    this.limitedDrivers = new Tracked(tracker, "limited driver");
  }

  setClaim(key: string, claim: VolumeClaim | undefined): void {
    const old = this.claims.get(key);
    this.claims.set(key, claim);
    if (claim?.phase !== "Pending" || claim.selectedNode !== old?.selectedNode)
      this.overdue.set(key, undefined);
  }

  setAttachLimits(node: string, limits: ReadonlyMap<string, number> | undefined): void {
    this.attachLimits.set(node, limits);
    for (const driver of limits?.keys() ?? []) this.limitedDrivers.set(driver, true);
  }

  /** A volume keeps its slot until it has been detached, some time after its pod has gone. */
  setAttachment(name: string, attachment: Attachment | undefined): void {
    const id = `VolumeAttachment ${name}`;
    const account = (): void => {
      if (attachment && this.lingers(attachment)) {
        const request = { [attachSlots(attachment.driver)]: 1 };
        this.engine.setForeignTask({ id, node: attachment.node, request, leaving: true });
        this.lingering.add(id);
      } else if (this.lingering.delete(id)) {
        this.engine.removeForeignTask(id);
      }
    };
    this.tracker.keepUp(id, account);
    if (!attachment) this.tracker.forget(id);
  }

  capacityOf(node: string): Resources {
    const limits = this.attachLimits.get(node);
    const drivers = [...this.limitedDrivers.all().keys()];
    return Object.fromEntries(drivers.map((it) => [attachSlots(it), limits?.get(it) ?? Infinity]));
  }

  demandOf(user: ClaimUser, use: ClaimUse): Demand {
    const { pod } = user;
    const claim = this.claims.get(use.key);
    if (user.node !== undefined) return claim ? this.heldBy(user, claim) : {};
    const fault = checkClaim(pod, KIND, use, claim);
    if (fault || !claim) return fault ?? {};

    const volume = this.supply.volumeOf(claim);
    if (claim.phase === "Bound") {
      const missing = `the PersistentVolume ${claim.volume}, which does not exist`;
      return volume ? { selectors: volume.selectors } : waitsFor(pod, missing);
    }
    const storageClass = this.supply.classes.get(claim.wants.className);
    if (claim.volume || !storageClass?.waitsForPod) return whyUnbound(pod, claim, storageClass);
    if (this.overdue.get(keyOf(claim))) {
      const place = claim.selectedNode ? ` for node ${claim.selectedNode}` : "";
      return waitsFor(
        pod,
        `the ${KIND} ${claim.name}, whose volume${place} has not come. The claim's events say why`,
      );
    }
    return volume ? { selectors: volume.selectors } : this.firstConsumer(pod, claim, storageClass);
  }

  /** The attach slots that a pod takes. A volume takes one on each node, however many pods use it there. */
  slotsOf(user: ClaimUser, pool: string | undefined): Resources[] {
    return user.pod.volumeClaims.flatMap(({ key = "" }) => {
      const claim = this.claims.get(key);
      const source = claim && (this.supply.volumeOf(claim) ?? this.supply.classes.get(claim.wants.className));
      const driver = source?.driver;
      if (!driver || !this.limitedDrivers.get(driver)) return [];
      return this.isAttachedFor(user, this.users.of(key), pool) ? [] : [{ [attachSlots(driver)]: 1 }];
    });
  }

  /** The claims that one pod at a time may use, and those whose pods must agree on a node before it is chosen. */
  sharingOf({ volumeClaims }: Pod): { exclusive: string[]; together: string[] } {
    const claims = volumeClaims.flatMap(({ key }) => this.claims.get(key) ?? []);
    const isForOneNode = (claim: VolumeClaim): boolean =>
      claim.phase !== "Bound" &&
      claim.wants.accessModes.join() === "ReadWriteOnce" &&
      this.users.sharedId(keyOf(claim)) !== undefined;
    return {
      exclusive: claims.filter(({ wants }) => wants.accessModes.includes("ReadWriteOncePod")).map(nameOf),
      together: claims.filter(isForOneNode).map(nameOf),
    };
  }

  /** While a pod waits for the volume, it may be the one to use it again, and would ask for that very slot. */
  private lingers({ driver, node, volume }: Attachment): boolean {
    if (!this.limitedDrivers.get(driver)) return false;
    const claim = this.supply.volumes.get(volume)?.claim;
    return !claim || this.users.of(claim.key).every((user) => user.node !== undefined && user.node !== node);
  }

  private isAttachedFor(user: ClaimUser, users: readonly ClaimUser[], pool: string | undefined): boolean {
    if (user.node !== undefined) return users.find(({ node }) => node === user.node) !== user;
    const attached = new Set(users.flatMap(({ node }) => node ?? []));
    if (attached.size === 0 || pool === undefined) return false;
    const nodes = this.pools.members(pool);
    return nodes.size <= attached.size && [...nodes].every((node) => attached.has(node));
  }

  /** Until the volume names its claim, only the engine knows that it is taken. */
  private heldBy({ choices }: ClaimUser, claim: VolumeClaim): Demand {
    const ids = choices?.get(claim.uid)?.[0]?.ids;
    if (!ids || this.supply.volumeOf(claim)) return {};
    return { claim: holding(claim.uid, this.users.sharedId(keyOf(claim)), ids) };
  }

  private firstConsumer(pod: Pod, claim: VolumeClaim, storageClass: StorageClass): Demand {
    const { name, uid, selectedNode, wants } = claim;
    const allowed = storageClass.allowedNodes ? [storageClass.allowedNodes] : [];
    // The reported capacity may already lack the volume that is being made.
    if (selectedNode) return { selectors: [onlyNode(selectedNode), ...allowed] };
    const roomy = this.supply.nodesWithCapacity(claim, storageClass);
    const selectors = storageClass.driver === undefined ? undefined : [...allowed, ...(roomy ? [roomy] : [])];
    const readyMade = this.supply.readyMadeFor(claim);
    const description = `a volume of ${formatAmount("storage", wants.bytes)} in class ${wants.className}`;
    if (readyMade) {
      const sets = selectors ? [readyMade, this.supply.newVolumeFor(claim, selectors)] : [readyMade];
      const requests = [sets.map((set) => ({ set, count: 1 }))];
      return { claim: { uid, spec: { id: this.users.sharedId(keyOf(claim)), requests, description } } };
    }
    const lacks = (cause: string): Demand =>
      waitsFor(pod, `${description} for the ${KIND} ${name}, but ${cause}`);
    if (!selectors) return lacks("no such PersistentVolume is available, and the class has no provisioner");
    const isTooLarge = roomy && this.pools.isEmpty(this.pools.nameFor({ selectors }));
    return isTooLarge ? lacks("no node that the class allows has the storage capacity") : { selectors };
  }
}

function nameOf({ name }: VolumeClaim): string {
  return name;
}

/** For a claim that is bound without a scheduler's help. */
function whyUnbound(pod: Pod, claim: VolumeClaim, storageClass: StorageClass | undefined): Demand {
  const { name, volume, phase, wants } = claim;
  const subject = `the ${KIND} ${name}`;
  if (phase === "Lost") return waitsFor(pod, `${subject}, which has lost its volume ${volume}`);
  if (volume) return waitsFor(pod, `${subject}, which is not yet bound to the volume ${volume}`, true);
  if (!wants.className) return waitsFor(pod, `${subject}, which has no StorageClass and has found no volume`);
  if (!storageClass) return waitsFor(pod, `${subject}, whose StorageClass ${wants.className} does not exist`);
  const cause = `Its StorageClass ${wants.className} binds immediately, without a scheduler. The claim's events say why it has not`;
  return waitsFor(pod, `${subject}, which is not bound. ${cause}`);
}
