/** The owners of groups. An owner and what it makes come by different watches, in any order. */

import { isOperatorKind } from "../objects/kinds.js";
import type { Owner } from "../objects/schema.js";
import { type Workload, type WorkloadKind, workloadKindOf } from "../objects/workload.js";
import type { Group } from "./group.js";

export class KnownOwner {
  /** The last that was seen of it. That is kept after its deletion, for as long as a group refers to it. */
  workload: Workload | undefined = undefined;
  /** It does not exist, or may not be read. */
  gone = false;
  readonly groups = new Set<Group>();

  constructor(
    readonly kind: WorkloadKind,
    readonly namespace: string,
    readonly name: string,
    readonly uid: string,
  ) {}

  get isAwaited(): boolean {
    return !this.workload && !this.gone;
  }

  /** It was seen, and has been deleted since. Its pods are about to follow. */
  get isDeleted(): boolean {
    return this.workload !== undefined && (this.gone || this.workload.deleting);
  }
}

export class Owners {
  /** With the namespace, since anybody can write another team's uid into a pod. */
  private readonly byUid = new Map<string, KnownOwner>();
  private readonly byKey = new Map<string, KnownOwner>();

  /** `workload` is undefined for one that was deleted. Gives the owners that this has changed. */
  set(key: string, workload: Workload | undefined): KnownOwner[] {
    const old = this.byKey.get(key);
    const changed = [];
    if (old && old.workload?.uid !== workload?.uid) {
      old.gone = true;
      this.byKey.delete(key);
      this.forgetIfUnused(old);
      changed.push(old);
    }
    if (!workload) return changed;
    const owner = this.obtain(workload.kind, workload.namespace, workload);
    owner.workload = workload;
    owner.gone = false;
    this.byKey.set(key, owner);
    return [...changed, owner];
  }

  /** Notes that a pod or the PodGroup of `group` names this owner. Kinds that Headway does not read are left out. */
  linkReference(group: Group, reference: Owner | undefined): void {
    const kind = reference && workloadKindOf(reference);
    if (kind) this.link(group, this.obtain(kind, group.naming.namespace, reference));
  }

  /** An operator's job comes first, since it speaks for the Jobs that it makes. A new owner succeeds deleted ones. */
  link(group: Group, owner: KnownOwner): void {
    if (owner.groups.has(group)) return;
    if (!owner.gone) this.unlink(group, ({ gone }) => gone);
    owner.groups.add(group);
    group.owners = isOperatorKind(owner.kind) ? [owner, ...group.owners] : [...group.owners, owner];
  }

  unlink(group: Group, which: (owner: KnownOwner) => boolean = () => true): void {
    for (const owner of group.owners.filter(which)) {
      owner.groups.delete(group);
      this.forgetIfUnused(owner);
    }
    group.owners = group.owners.filter((owner) => owner.groups.has(group));
  }

  private obtain(
    kind: WorkloadKind,
    namespace: string,
    { name, uid }: Pick<Owner, "name" | "uid">,
  ): KnownOwner {
    const owner = this.byUid.get(`${namespace}/${uid}`) ?? new KnownOwner(kind, namespace, name, uid);
    this.byUid.set(`${namespace}/${uid}`, owner);
    return owner;
  }

  private forgetIfUnused(owner: KnownOwner): void {
    if (owner.groups.size === 0 && (owner.gone || !owner.workload))
      this.byUid.delete(`${owner.namespace}/${owner.uid}`);
  }
}
