/** What must happen between a gang's start and its first binding: gates lifted, volumes bound, devices allocated. */

import { pause } from "../api/watch.js";
import type { Member } from "../cluster/group.js";
import { keyOf } from "../objects/kinds.js";
import type { AdmissionGate } from "./admission-gate.js";
import { Backlog } from "./backlog.js";
import { type ClaimWrite, type ClaimWriterContext, Setback, writeClaims } from "./claim-writer.js";
import { nextDeviceWrite, nextRelease } from "./device-steps.js";
import { isUnderWay, nextVolumeWrite, unboundClaims } from "./volume-steps.js";

const MAX_IN_FLIGHT = 64;
const LOOK_AT_VOLUMES_MS = 100;
const RETRY_RELEASE_MS = 5000;

export interface PreparerContext extends ClaimWriterContext {
  readonly gate: AdmissionGate;
  /** How long a gang keeps its room while none of its volumes comes. */
  readonly volumeSeconds: number;
  /** Has the pod sit out for a while, with this as the cause. */
  readonly onRefused: (member: Member, cause: string) => void;
  readonly onReleased: () => void;
}

export function needsPreparing({ pod }: Member): boolean {
  return pod.needs.hasAdmissionGate || pod.volumeClaims.length > 0 || pod.deviceClaims.length > 0;
}

export class Preparer {
  readonly backlog = new Backlog(() => MAX_IN_FLIGHT);

  constructor(private readonly context: PreparerContext) {}

  /** True when every pod may be bound. Devices come last, since a volume may take minutes or never come. */
  async prepare(gang: readonly Member[], term: AbortSignal): Promise<boolean> {
    const { cluster, gate } = this.context;
    const { placement } = cluster;
    const write = (member: Member, next: () => ClaimWrite | undefined): Promise<void> =>
      writeClaims(this.context, term, () => {
        if (!member.isBinding) throw new Setback();
        return next();
      });
    const gated = gang.filter(({ pod }) => pod.needs.hasAdmissionGate);
    const withVolumes = gang.filter(({ pod }) => pod.volumeClaims.length > 0);
    const withDevices = gang.filter(({ pod }) => pod.deviceClaims.length > 0);
    return (
      (await this.forAll(gated, ({ pod }) => gate.lift(pod))) &&
      (await this.forAll(withVolumes, (it) => write(it, () => nextVolumeWrite(placement, it)))) &&
      (await this.volumesCome(gang, term)) &&
      (await this.forAll(withDevices, (it) => write(it, () => nextDeviceWrite(placement, it))))
    );
  }

  /** Call after a pass. Frees the claims of pods that still wait after a start that was cut short, by us or a crash. */
  releaseLeftovers(term: AbortSignal): void {
    const { cluster, log, onReleased } = this.context;
    const { leftovers, releasing, claims, users } = cluster.placement.devices;
    for (const [key, reserved] of leftovers) {
      const waiting = users.of(key).filter(({ node }) => node === undefined);
      const uids = reserved.filter((uid) => waiting.some(({ pod }) => pod.uid === uid));
      if (uids.length === 0 || !releasing.set(key, true)) continue;
      this.backlog.add(async () => {
        const failure = await setbackOf(
          writeClaims(this.context, term, () => nextRelease(claims.get(key), uids)),
        );
        if (failure?.message) log.warn(`Cannot free the ResourceClaim ${key}: ${failure.message}`);
        const done = (): void => {
          releasing.set(key, undefined);
          onReleased();
        };
        setTimeout(done, failure ? RETRY_RELEASE_MS : 0).unref();
      });
    }
  }

  /** Waits for all of them, also after one has failed, so that no write is under way when a start is taken back. */
  private async forAll(
    members: readonly Member[],
    work: (member: Member) => Promise<void>,
  ): Promise<boolean> {
    let hasFailed = false;
    const attempt = async (member: Member): Promise<void> => {
      const setback = hasFailed ? undefined : await setbackOf(work(member));
      if (setback) hasFailed = true;
      if (setback?.message) this.context.onRefused(member, setback.message);
    };
    await Promise.all(
      members.map(
        (member) => new Promise<void>((done) => this.backlog.add(() => attempt(member).then(done))),
      ),
    );
    return !hasFailed;
  }

  private async volumesCome(gang: readonly Member[], term: AbortSignal): Promise<boolean> {
    const { cluster, now, volumeSeconds, onRefused } = this.context;
    const { placement } = cluster;
    let last = { count: Infinity, at: now() };
    const watch = async (): Promise<void> => {
      for (;;) {
        if (term.aborted || !gang.every((member) => member.isBinding)) throw new Setback();
        const awaited = gang.flatMap((member) =>
          unboundClaims(placement, member).map((claim) => ({ member, claim })),
        );
        if (awaited.length === 0) return;
        const refused = awaited.find(({ claim }) => !isUnderWay(placement, claim));
        if (refused) {
          const { member, claim } = refused;
          onRefused(
            member,
            `no volume could be made for its claim ${claim.name} on node ${member.chosenNode}`,
          );
          throw new Setback();
        }
        if (awaited.length < last.count) last = { count: awaited.length, at: now() };
        if (now() >= last.at + volumeSeconds) {
          for (const { claim } of awaited) placement.volumes.overdue.set(keyOf(claim), true);
          throw new Setback();
        }
        await pause(LOOK_AT_VOLUMES_MS, term);
      }
    };
    return !(await setbackOf(watch()));
  }
}

async function setbackOf(work: Promise<void>): Promise<Setback | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof Setback) return error;
    throw error;
  }
}
