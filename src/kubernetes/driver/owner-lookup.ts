import { setTimeout as sleep } from "node:timers/promises";
import { type ApiClient, hasStatus } from "../api/client.js";
import type { Group } from "../cluster/group.js";
import type { KnownOwner } from "../cluster/owners.js";
import { type Kind, pathOf } from "../objects/kinds.js";

const FIRST_LOOK_MS = 200;
const NEXT_LOOK_MS = 2000;

export interface LookupListener {
  gone(owner: KnownOwner): void;
  /** It exists. If its watch found no such CRD, that has been installed since. */
  exists(kind: Kind): void;
}

/** Tells an owner that its watch has yet to bring from one that no longer exists, or may not be read. */
export class OwnerLookup {
  private readonly looking = new WeakSet<KnownOwner>();

  constructor(
    private readonly client: ApiClient,
    private readonly listener: LookupListener,
  ) {}

  check(group: Group, owner: KnownOwner): void {
    if (this.looking.has(owner)) return;
    this.looking.add(owner);
    void this.look(group, owner).finally(() => this.looking.delete(owner));
  }

  private async look({ naming: { namespace } }: Group, owner: KnownOwner): Promise<void> {
    for (let waitMs = FIRST_LOOK_MS; ; waitMs = NEXT_LOOK_MS) {
      await sleep(waitMs, undefined, { ref: false });
      if (!owner.isAwaited || owner.groups.size === 0) return;
      try {
        const found = await this.client.find(pathOf(owner.kind, { namespace, name: owner.name }));
        if (found?.metadata.uid !== owner.uid) return this.listener.gone(owner);
        this.listener.exists(owner.kind);
      } catch (error) {
        // The watches report an API server that is down. This only asks again.
        if (hasStatus(error, 403)) return this.listener.gone(owner);
      }
    }
  }
}
