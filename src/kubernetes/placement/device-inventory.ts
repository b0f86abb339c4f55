/** The devices that ResourceSlices publish, as the engine's claimables, and the sets that requests choose from. */

import { isDeepStrictEqual } from "node:util";
import type { Engine, Resources } from "../../engine/index.js";
import { DeviceSelector } from "../objects/device-selector.js";
import type { Device, DeviceClass, RequestOption, Slice } from "../objects/devices.js";
import type { Node } from "../objects/node.js";
import { isTolerated, matchesNode, type Toleration } from "../objects/selectors.js";
import type { NodePools } from "./node-pools.js";
import { Selections } from "./selections.js";
import { Tracked, type Tracker } from "./tracker.js";

const MAX_COMPILED = 1000;
/** In place of a node's name, for the devices that several nodes can use. */
const SHARED = "";

/** The resource by which queues limit and share a class. */
export function classResource(className: string): string {
  return `deviceclass/${className}`;
}

interface Stocked {
  readonly device: Device;
  /** Its driver has published the whole of its pool. */
  readonly isPoolWhole: boolean;
}

interface DeviceRule {
  readonly expressions: readonly string[];
  readonly tolerations: readonly Toleration[];
  readonly needsWholePool: boolean;
}

export class DeviceInventory {
  readonly classes: Tracked<DeviceClass>;
  private readonly sets: Selections<Stocked, DeviceRule>;
  private readonly poolOfSlice = new Map<string, string>();
  private readonly devicePools = new Map<string, { slices: Map<string, Slice>; ids: string[] }>();
  private readonly byNode = new Map<string, Set<Device>>();
  private readonly compiled = new Map<string, DeviceSelector>();

  constructor(
    private readonly tracker: Tracker,
    private readonly engine: Engine,
    private readonly pools: NodePools,
  ) {
    this.classes = new Tracked(tracker, "DeviceClass");
    this.sets = new Selections(tracker, {
      prefix: "devices",
      compile: ({ expressions, tolerations, needsWholePool }) => {
        const matches = this.matcher(expressions);
        return ({ device, isPoolWhole }) =>
          !device.unsupported &&
          (isPoolWhole || !needsWholePool) &&
          device.taints.every((taint) => isTolerated(taint, tolerations)) &&
          matches(device);
      },
      publish: (name, ids) => engine.setClaimableSet(name, ids),
      withdraw: (name) => engine.removeClaimableSet(name),
    });
  }

  device(id: string): Device | undefined {
    return this.sets.items.get(id)?.device;
  }

  setSlice(name: string, slice: Slice | undefined): void {
    const key = slice?.pool ?? this.poolOfSlice.get(name);
    if (key === undefined) return;
    if (this.poolOfSlice.get(name) !== key) this.setSlice(name, undefined);
    const pool = this.devicePools.get(key) ?? { slices: new Map<string, Slice>(), ids: [] };
    if (slice) {
      this.poolOfSlice.set(name, key);
      pool.slices.set(name, slice);
    } else {
      this.poolOfSlice.delete(name);
      pool.slices.delete(name);
    }
    const stock = stockOf([...pool.slices.values()]);
    for (const id of new Set([...pool.ids, ...stock.keys()])) this.setDevice(id, stock.get(id));
    pool.ids = [...stock.keys()];
    if (pool.slices.size > 0) this.devicePools.set(key, pool);
    else this.devicePools.delete(key);
  }

  /** How many devices of each class a node can use. */
  capacityOf({ name, labels }: Node): Resources {
    const shared = this.devicesOn(SHARED).filter(({ nodes }) => !nodes || matchesNode(nodes, name, labels));
    const devices = [...this.devicesOn(name), ...shared];
    if (devices.length === 0) return {};
    const counts = [...this.classes.all()].map(
      ([className, { selectors }]) =>
        [classResource(className), devices.filter(this.matcher(selectors)).length] as const,
    );
    return Object.fromEntries(counts.filter(([, count]) => count > 0));
  }

  /** Undefined when no device would do. */
  setFor(option: RequestOption): string | undefined {
    const { tolerations, count } = option;
    const expressions = this.expressionsOf(option);
    const set = this.sets.nameFor({ expressions, tolerations, needsWholePool: count === "all" });
    return this.sets.isEmpty(set) ? undefined : set;
  }

  /** The least and the most devices that a request for all of a set can get. */
  rangeOfAll(set: string): [least: number, most: number] {
    const counts = new Map<string | undefined, number>();
    for (const id of this.sets.members(set)) {
      const node = this.device(id)?.node;
      counts.set(node, (counts.get(node) ?? 0) + 1);
    }
    const shared = counts.get(undefined) ?? 0;
    counts.delete(undefined);
    const most = Math.max(1, Math.max(0, ...counts.values()) + shared);
    return [shared > 0 ? 1 : Math.min(most, ...counts.values()), most];
  }

  selectorsOf(option: RequestOption): DeviceSelector[] {
    return this.expressionsOf(option).map((expression) => this.selector(expression));
  }

  /** The feature for which a device that would do cannot be given out. */
  unsupportedFor(option: RequestOption): string | undefined {
    this.tracker.read("devices");
    const matches = this.matcher(this.expressionsOf(option));
    for (const { device } of this.sets.items.values()) {
      if (device.unsupported && matches(device)) return device.unsupported;
    }
    return undefined;
  }

  flush(): void {
    this.sets.flush();
  }

  private expressionsOf({ className, selectors }: RequestOption): string[] {
    return [...(this.classes.get(className)?.selectors ?? []), ...selectors];
  }

  private matcher(expressions: readonly string[]): (device: Device) => boolean {
    const selectors = expressions.map((expression) => this.selector(expression));
    return (device) => selectors.every((selector) => selector.matches(device));
  }

  private selector(expression: string): DeviceSelector {
    if (this.compiled.size >= MAX_COMPILED) this.compiled.clear();
    const selector = this.compiled.get(expression) ?? new DeviceSelector(expression);
    this.compiled.set(expression, selector);
    return selector;
  }

  private devicesOn(node: string): Device[] {
    this.tracker.read(`devices on ${node}`);
    return [...(this.byNode.get(node) ?? [])];
  }

  private setDevice(id: string, stocked: Stocked | undefined): void {
    const old = this.sets.items.get(id);
    if (isDeepStrictEqual(old, stocked)) return;
    this.sets.setItem(id, stocked);
    this.tracker.changed("devices");
    if (old) this.list(old.device, false);
    if (!stocked) {
      this.tracker.forget(`device ${id}`);
      this.engine.removeClaimable(id);
      return;
    }
    const { node, nodes, attributes } = stocked.device;
    this.list(stocked.device, true);
    this.tracker.keepUp(`device ${id}`, () => {
      const pool = nodes && this.pools.nameFor({ selectors: [nodes] });
      // As JSON, the number 1 does not match the text "1".
      const values = [...attributes].map(([name, value]) => [name, JSON.stringify(value)]);
      this.engine.setClaimable({ id, node, pool, attributes: Object.fromEntries(values) });
    });
  }

  private list(device: Device, isThere: boolean): void {
    const node = device.node ?? SHARED;
    const devices = this.byNode.get(node) ?? new Set();
    if (isThere) devices.add(device);
    else devices.delete(device);
    if (devices.size > 0) this.byNode.set(node, devices);
    else this.byNode.delete(node);
    this.tracker.changed(`devices on ${node}`);
  }
}

/** Only the newest generation of a pool counts. */
function stockOf(slices: readonly Slice[]): Map<string, Stocked> {
  const generation = Math.max(...slices.map((slice) => slice.generation));
  const current = slices.filter((slice) => slice.generation === generation);
  const isPoolWhole = current.every(({ slicesInPool }) => slicesInPool <= current.length);
  return new Map(current.flatMap(({ devices }) => devices.map((it) => [it.id, { device: it, isPoolWhole }])));
}
