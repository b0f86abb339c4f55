/** Dynamic resource allocation: ResourceSlices, DeviceClasses and ResourceClaims of `resource.k8s.io/v1`. */

import { z } from "zod";
import {
  controllerOf,
  type Identity,
  identityOf,
  listOf,
  metadata,
  parseObject,
  quantity,
  scalar,
  text,
  wholeNumber,
} from "./schema.js";
import { type NodeSelector, nodeSelector, type Taint, taint, toleration } from "./selectors.js";

/** Has the claim controller free the devices before the claim goes. */
export const DEVICE_FINALIZER = "resource.kubernetes.io/delete-protection";

const flag = z.boolean().nullish();
const expressions = listOf(
  z.object({ cel: z.object({ expression: z.string() }) }).transform(({ cel }) => cel.expression),
);
const place = { nodeName: text, nodeSelector, allNodes: flag };

const attribute = z.object({ int: wholeNumber, bool: flag, string: scalar.nullish(), version: text });
const sliceDevice = z.object({
  name: scalar,
  ...place,
  attributes: z.record(z.string(), attribute).nullish(),
  capacity: z.record(z.string(), z.object({ value: quantity })).nullish(),
  taints: listOf(taint),
  consumesCounters: listOf(z.unknown()),
  bindingConditions: listOf(z.unknown()),
  allowMultipleAllocations: flag,
});
const sliceObject = z.object({
  spec: z.object({
    driver: z.string(),
    pool: z.object({ name: scalar, generation: wholeNumber, resourceSliceCount: wholeNumber }),
    ...place,
    devices: listOf(sliceDevice),
  }),
});

export type Attribute = string | number | boolean | { readonly version: string };

export interface Device {
  readonly id: string;
  readonly driver: string;
  readonly pool: string;
  readonly name: string;
  /** With neither, every node can use it. */
  readonly node: string | undefined;
  readonly nodes: NodeSelector | undefined;
  /** Both by "domain/name". */
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly capacity: ReadonlyMap<string, number>;
  readonly taints: readonly Taint[];
  /** Names a feature for which Headway cannot give it out. */
  readonly unsupported: string | undefined;
}

export interface Slice {
  /** "driver/pool". */
  readonly pool: string;
  readonly generation: number;
  readonly slicesInPool: number;
  readonly devices: readonly Device[];
}

function deviceId(driver: string, pool: string, name: string): string {
  return `${driver}/${pool}/${name}`;
}

export function readSlice(object: unknown): Slice {
  const { driver, pool, devices, ...ofSlice } = parseObject(sliceObject, object).spec;
  const byFullName = <In, Out>(values: Record<string, In> | null | undefined, read: (value: In) => Out) =>
    new Map(
      Object.entries(values ?? {}).map(([name, value]) => [
        name.includes("/") ? name : `${driver}/${name}`,
        read(value),
      ]),
    );
  return {
    pool: `${driver}/${pool.name}`,
    generation: pool.generation ?? 0,
    slicesInPool: pool.resourceSliceCount ?? 1,
    devices: devices.map((device) => ({
      id: deviceId(driver, pool.name, device.name),
      driver,
      pool: pool.name,
      name: device.name,
      node: device.nodeName ?? ofSlice.nodeName,
      nodes: device.nodeSelector ?? ofSlice.nodeSelector,
      attributes: byFullName(device.attributes, ({ int, bool, string, version = "" }): Attribute => {
        return int ?? bool ?? string ?? { version };
      }),
      capacity: byFullName(device.capacity, ({ value }) => value),
      taints: device.taints.filter(({ effect }) => effect === "NoSchedule" || effect === "NoExecute"),
      unsupported: findUnsupportedIn(device),
    })),
  };
}

function findUnsupportedIn(device: z.output<typeof sliceDevice>): string | undefined {
  if (device.consumesCounters.length > 0) return "consumesCounters";
  if (device.bindingConditions.length > 0) return "bindingConditions";
  return device.allowMultipleAllocations ? "allowMultipleAllocations" : undefined;
}

const configuration = listOf(z.object({ requests: listOf(z.string()), opaque: z.unknown().optional() }));
const classObject = z.object({ spec: z.object({ selectors: expressions, config: configuration }).nullish() });

export type DeviceClass = NonNullable<z.output<typeof classObject>["spec"]>;

export function readDeviceClass(object: unknown): DeviceClass {
  return parseObject(classObject, object).spec ?? { selectors: [], config: [] };
}

const option = z.object({
  name: text,
  deviceClassName: z.string(),
  selectors: expressions,
  allocationMode: text,
  count: wholeNumber,
  tolerations: listOf(toleration.loose()),
  adminAccess: flag,
  capacity: z.object({}).nullish(),
});
const request = z.object({ name: z.string(), exactly: option.nullish(), firstAvailable: listOf(option) });
const constraint = z.object({ requests: listOf(z.string()), matchAttribute: text });
const result = z.object({
  request: z.string(),
  driver: z.string(),
  pool: scalar,
  device: scalar,
  adminAccess: flag,
});
const consumer = z.looseObject({ uid: text });
const claimObject = z.object({
  metadata: metadata.extend({ finalizers: listOf(z.string()) }),
  spec: z
    .object({
      devices: z
        .object({ requests: listOf(request), constraints: listOf(constraint), config: configuration })
        .nullish(),
    })
    .nullish(),
  status: z
    .object({
      allocation: z
        .object({ devices: z.object({ results: listOf(result) }).nullish(), nodeSelector })
        .nullish(),
      reservedFor: listOf(consumer),
    })
    .nullish(),
});

export interface RequestOption extends Pick<z.output<typeof option>, "selectors" | "tolerations"> {
  /** "request", or "request/subrequest". */
  readonly name: string;
  readonly className: string;
  readonly count: number | "all";
}

export interface DeviceAllocation {
  /** Each with the name of the option that it meets. */
  readonly devices: readonly { readonly id: string; readonly option: string }[];
  /** Undefined for every node. */
  readonly nodes: NodeSelector | undefined;
}

export interface ResourceClaim extends Identity {
  /** Each is met by the first of its options that can be. */
  readonly requests: readonly (readonly RequestOption[])[];
  /** By the indexes of requests. */
  readonly matching: readonly { readonly attribute: string; readonly requests: readonly number[] }[];
  readonly config: z.output<typeof configuration>;
  readonly unsupported: string | undefined;
  readonly allocation: DeviceAllocation | undefined;
  readonly reservedFor: readonly z.output<typeof consumer>[];
  readonly finalizers: readonly string[];
  readonly ownerUid: string | undefined;
  readonly deleting: boolean;
}

/** Whether a constraint's or a configuration's list of requests takes in this option. */
export function appliesTo(names: readonly string[], optionName: string): boolean {
  return names.length === 0 || names.some((name) => name === optionName || optionName.startsWith(`${name}/`));
}

export function readResourceClaim(object: unknown): ResourceClaim {
  const { metadata: meta, spec, status } = parseObject(claimObject, object);
  const { requests: given = [], constraints = [], config = [] } = spec?.devices ?? {};
  const requests = given.map(({ name, exactly, firstAvailable }) =>
    exactly ? [readOption(name, exactly)] : firstAvailable.map((it) => readOption(`${name}/${it.name}`, it)),
  );
  const allocation = status?.allocation;
  return {
    ...identityOf("ResourceClaim", meta),
    requests,
    matching: constraints.map(({ matchAttribute: attribute = "", requests: names }) => ({
      attribute,
      requests: requests.flatMap((options, index) =>
        options.some(({ name }) => appliesTo(names, name)) ? index : [],
      ),
    })),
    config,
    unsupported: findUnsupportedRequest(given) ?? findUnsupportedConstraint(constraints, requests),
    allocation: allocation
      ? {
          // Admin access takes a device from nobody.
          devices: (allocation.devices?.results ?? [])
            .filter(({ adminAccess }) => !adminAccess)
            .map((it) => ({ id: deviceId(it.driver, it.pool, it.device), option: it.request })),
          nodes: allocation.nodeSelector,
        }
      : undefined,
    reservedFor: status?.reservedFor ?? [],
    finalizers: meta.finalizers,
    ownerUid: controllerOf(meta)?.uid,
    deleting: meta.deletionTimestamp !== undefined,
  };
}

function readOption(name: string, given: z.output<typeof option>): RequestOption {
  const { deviceClassName: className, selectors, tolerations, allocationMode, count } = given;
  return { name, className, selectors, tolerations, count: allocationMode === "All" ? "all" : count || 1 };
}

function findUnsupportedRequest(requests: readonly z.output<typeof request>[]): string | undefined {
  for (const { exactly, firstAvailable } of requests) {
    const options = exactly ? [exactly] : firstAvailable;
    if (options.length === 0) return "a request with neither exactly nor firstAvailable";
    for (const { adminAccess, capacity, allocationMode = "ExactCount" } of options) {
      if (adminAccess) return "adminAccess";
      if (capacity) return "a request for a part of a device's capacity";
      if (allocationMode !== "ExactCount" && allocationMode !== "All")
        return `allocationMode ${allocationMode}`;
    }
  }
  return undefined;
}

function findUnsupportedConstraint(
  constraints: readonly z.output<typeof constraint>[],
  requests: ResourceClaim["requests"],
): string | undefined {
  for (const { matchAttribute, requests: names } of constraints) {
    if (!matchAttribute) return "a constraint other than matchAttribute, such as distinctAttribute";
    const isCoveredInPart = (options: readonly RequestOption[]): boolean =>
      new Set(options.map(({ name }) => appliesTo(names, name))).size > 1;
    if (requests.some(isCoveredInPart)) return "matchAttribute on only some of a request's alternatives";
  }
  return undefined;
}
