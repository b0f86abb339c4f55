/** What is left to write before a pod that has been given a node has its devices, and how that is undone. */

import type { Member } from "../cluster/group.js";
import {
  appliesTo,
  DEVICE_FINALIZER,
  type DeviceAllocation,
  type ResourceClaim,
} from "../objects/devices.js";
import type { Devices } from "../placement/devices.js";
import type { Placement } from "../placement/placement.js";
import { type ClaimWrite, Setback } from "./claim-writer.js";

/** The allocation and the reservation go in one write, so that no claim holds devices for nobody. */
export function nextDeviceWrite({ devices, pools }: Placement, member: Member): ClaimWrite | undefined {
  const { pod, chosenNode } = member;
  for (const { key } of pod.deviceClaims) {
    const claim = devices.claims.get(key);
    const allocation = claim && devices.allocationOf(claim);
    if (!claim || !allocation || claim.deleting || devices.releasing.get(key)) throw new Setback();
    if (allocation.nodes && !pools.reaches(chosenNode, [allocation.nodes])) throw new Setback();
    if (claim.reservedFor.some(({ uid }) => uid === pod.uid)) continue;

    const write = { kind: "ResourceClaim", object: claim } as const;
    const reservedFor = [...claim.reservedFor, { resource: "pods", name: pod.name, uid: pod.uid }];
    if (claim.allocation) return { ...write, status: { reservedFor } };
    const status = { reservedFor, allocation: allocationResult(devices, claim, allocation) };
    if (claim.finalizers.includes(DEVICE_FINALIZER)) return { ...write, status };
    return { ...write, metadata: { finalizers: [...claim.finalizers, DEVICE_FINALIZER] } };
  }
  return undefined;
}

/** Takes these pods off the claim, and frees its devices if that leaves none. */
export function nextRelease(
  claim: ResourceClaim | undefined,
  uids: readonly string[],
): ClaimWrite | undefined {
  const others = claim?.reservedFor.filter(({ uid = "" }) => !uids.includes(uid)) ?? [];
  if (!claim || others.length === claim.reservedFor.length) return undefined;
  const status =
    others.length > 0 ? { reservedFor: others } : { reservedFor: null, allocation: null, devices: null };
  return { kind: "ResourceClaim", object: claim, status };
}

function allocationResult(devices: Devices, claim: ResourceClaim, allocation: DeviceAllocation): object {
  const { inventory } = devices;
  const met = claim.requests
    .flat()
    .filter(({ name }) => allocation.devices.some(({ option }) => option === name));
  const results = allocation.devices.map(({ id, option }) => {
    const device = inventory.device(id);
    // Another scheduler may have given it out since the engine chose it.
    if (!device || devices.holderOf(id) !== undefined) throw new Setback();
    const tolerations = met.find(({ name }) => name === option)?.tolerations;
    return { request: option, driver: device.driver, pool: device.pool, device: device.name, tolerations };
  });
  // The driver on the node reads its configuration here, and not from the class or the claim's spec.
  const ofClasses = met.flatMap(({ name, className }) =>
    (inventory.classes.get(className)?.config ?? []).map(({ opaque }) => {
      return { source: "FromClass", requests: [name], opaque };
    }),
  );
  const ofClaim = claim.config
    .filter(({ requests }) => requests.length === 0 || met.some(({ name }) => appliesTo(requests, name)))
    .map((config) => ({ source: "FromClaim", ...config }));
  return {
    devices: { results, config: [...ofClasses, ...ofClaim] },
    nodeSelector: allocation.nodes && { nodeSelectorTerms: allocation.nodes },
  };
}
