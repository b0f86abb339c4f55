/** What is left to do before a pod that has been given a node has its volumes there. */

import type { Member } from "../cluster/group.js";
import { keyOf } from "../objects/kinds.js";
import { SELECTED_NODE, type VolumeClaim } from "../objects/volumes.js";
import type { Placement } from "../placement/placement.js";
import { volumeNameOf } from "../placement/volume-supply.js";
import { type ClaimWrite, Setback } from "./claim-writer.js";

/** The claims that are not bound yet. Throws if one is gone, or has a volume that the pod's node cannot reach. */
export function unboundClaims({ volumes, pools }: Placement, { pod, chosenNode }: Member): VolumeClaim[] {
  return pod.volumeClaims.flatMap(({ key }) => {
    const claim = volumes.claims.get(key);
    if (!claim || claim.deleting) throw new Setback();
    const volume = volumes.supply.volumeOf(claim);
    if (volume && !pools.reaches(chosenNode, volume.selectors)) throw new Setback();
    return claim.phase === "Bound" && volume ? [] : claim;
  });
}

/** Keeps the ready-made volume that the engine chose for its claim, or else asks the provisioner for one. */
export function nextVolumeWrite(placement: Placement, member: Member): ClaimWrite | undefined {
  const { supply, users } = placement.volumes;
  const claim = unboundClaims(placement, member).find((it) => !isUnderWay(placement, it));
  if (!claim) return undefined;
  const chosen = volumeNameOf(users.choiceFor(keyOf(claim), claim.uid)?.[0]?.ids[0]);
  if (chosen === undefined) {
    const metadata = { annotations: { [SELECTED_NODE]: member.chosenNode } };
    return { kind: "PersistentVolumeClaim", object: claim, metadata };
  }
  const volume = supply.volumes.get(chosen);
  if (!volume?.isAvailable) throw new Setback();
  const { namespace, name, uid } = claim;
  return {
    kind: "PersistentVolume",
    object: volume,
    // Lets the volume controller undo this, should the claim be bound to another.
    metadata: { annotations: { "pv.kubernetes.io/bound-by-controller": "yes" } },
    spec: { claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid } },
  };
}

/** The volume controller or a provisioner has been asked, and will bind it. */
export function isUnderWay({ volumes }: Placement, claim: VolumeClaim): boolean {
  return (claim.selectedNode ?? claim.volume ?? volumes.supply.volumeOf(claim)) !== undefined;
}
