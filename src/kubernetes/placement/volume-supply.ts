/** Where a claim that waits for its first pod can get a volume: one that is ready-made, or a new one. */

import type { Engine } from "../../engine/index.js";
import { keyOf } from "../objects/kinds.js";
import { matchesLabels, type NodeSelector, type NodeTest, requireAll } from "../objects/selectors.js";
import type { StorageCapacity, StorageClass, Volume, VolumeClaim } from "../objects/volumes.js";
import type { NodePools } from "./node-pools.js";
import { Selections } from "./selections.js";
import { Tracked, type Tracker } from "./tracker.js";

const READY_MADE = "volume:";

/** The PersistentVolume behind a claimable, unless that stands for a new one. */
export function volumeNameOf(claimable: string | undefined): string | undefined {
  return claimable?.startsWith(READY_MADE) ? claimable.slice(READY_MADE.length) : undefined;
}

export class VolumeSupply {
  readonly volumes: Tracked<Volume>;
  readonly classes: Tracked<StorageClass>;
  readonly reportsCapacity: Tracked<boolean>;
  readonly capacities: Tracked<StorageCapacity>;
  /** The name of the volume that is kept for a claim, by the claim's key and uid. */
  private readonly kept: Tracked<string>;
  private readonly available: Selections<Volume, VolumeClaim["wants"]>;
  /** The claimables, each with a set of its name, that stand for volumes yet to be made. */
  private readonly standIns = new Map<string, string>();

  constructor(
    private readonly tracker: Tracker,
    private readonly engine: Engine,
    private readonly pools: NodePools,
  ) {
    this.volumes = new Tracked(tracker, "PersistentVolume");
    this.classes = new Tracked(tracker, "StorageClass");
    this.reportsCapacity = new Tracked(tracker, "CSIDriver");
    this.capacities = new Tracked(tracker, "CSIStorageCapacity");
    this.kept = new Tracked(tracker, "volume kept for");
    const bytesOf = (id: string): number => this.available.items.get(id)?.offers.bytes ?? 0;
    this.available = new Selections(tracker, {
      prefix: "volumes",
      compile: (wants) => (volume) => suits(volume, wants),
      publish: (name, ids) => {
        engine.setClaimableSet(
          name,
          ids.sort((a, b) => bytesOf(a) - bytesOf(b)),
        );
      },
      withdraw: (name) => engine.removeClaimableSet(name),
    });
  }

  setVolume(name: string, volume: Volume | undefined): void {
    const old = this.volumes.get(name);
    if (!this.volumes.set(name, volume)) return;
    if (old?.claim) this.kept.set(`${old.claim.key} ${old.claim.uid}`, undefined);
    if (volume?.claim) this.kept.set(`${volume.claim.key} ${volume.claim.uid}`, name);

    const id = READY_MADE + name;
    if (volume?.isAvailable) {
      this.available.setItem(id, volume);
      this.tracker.keepUp(id, () => {
        const pool = this.pools.nameFor({ selectors: volume.selectors });
        const [node, another] = this.pools.members(pool);
        // The engine finds what belongs to one node faster.
        this.engine.setClaimable(node !== undefined && another === undefined ? { id, node } : { id, pool });
      });
    } else if (old?.isAvailable) {
      this.available.setItem(id, undefined);
      this.tracker.forget(id);
      this.engine.removeClaimable(id);
    }
  }

  /** The volume that a claim has, or that is kept for it. */
  volumeOf(claim: VolumeClaim): Volume | undefined {
    if (claim.volume) return this.volumes.get(claim.volume);
    const key = keyOf(claim);
    const volume = this.volumes.get(
      this.kept.get(`${key} ${claim.uid}`) ?? this.kept.get(`${key} undefined`),
    );
    return volume && volume.offers.bytes >= claim.wants.bytes ? volume : undefined;
  }

  /** The set of ready-made volumes that would do, the smallest first. Undefined if there are none. */
  readyMadeFor({ wants }: VolumeClaim): string | undefined {
    const set = this.available.nameFor(wants);
    return this.available.isEmpty(set) ? undefined : set;
  }

  /** The nodes for which the class's driver reports enough capacity. Undefined if that rules out none. */
  nodesWithCapacity({ wants }: VolumeClaim, { driver }: StorageClass): NodeSelector | undefined {
    if (wants.bytes === 0 || !this.reportsCapacity.get(driver)) return undefined;
    const places = [...this.capacities.all().values()]
      .filter(({ className, largestBytes }) => className === wants.className && largestBytes >= wants.bytes)
      .flatMap(({ nodes }) => (nodes ? [nodes.map((test) => ({ values: [], ...test }))] : []));
    return places.some((tests) => tests.length === 0) ? undefined : anyOf(places);
  }

  /** A set of one claimable, so that the engine can fall back on a new volume where one can be made. */
  newVolumeFor(claim: VolumeClaim, selectors: readonly NodeSelector[]): string {
    const id = `new-volume:${keyOf(claim)}`;
    const pool = this.pools.nameFor({ selectors });
    this.tracker.read(id);
    if (this.standIns.get(id) !== pool) {
      this.standIns.set(id, pool);
      this.engine.setClaimable({ id, pool });
      this.engine.setClaimableSet(id, [id]);
    }
    return id;
  }

  flush(): void {
    this.available.flush();
    for (const id of this.standIns.keys()) {
      if (this.tracker.isRead(id)) continue;
      this.standIns.delete(id);
      this.engine.removeClaimableSet(id);
      this.engine.removeClaimable(id);
    }
  }
}

function suits({ offers, labels }: Volume, wants: VolumeClaim["wants"]): boolean {
  return (
    offers.className === wants.className &&
    offers.bytes >= wants.bytes &&
    offers.mode === wants.mode &&
    offers.attributesClass === wants.attributesClass &&
    wants.accessModes.every((mode) => offers.accessModes.includes(mode)) &&
    matchesLabels(wants.selector ?? [], labels)
  );
}

/** Drivers of local disks report each node by one label. Those terms are joined, or each node would try them all. */
function anyOf(places: readonly (readonly NodeTest[])[]): NodeSelector {
  const byKey = new Map<string, string[]>();
  const others = places.filter(([test, ...more]) => {
    if (test?.operator !== "In" || more.length > 0) return true;
    const values = byKey.get(test.key) ?? [];
    values.push(...test.values);
    byKey.set(test.key, values);
    return false;
  });
  const joined = [...byKey].map(([key, values]): NodeTest[] => [{ key, operator: "In", values }]);
  return [...joined, ...others].flatMap(requireAll);
}
