/** Which GPUs the server may hand out. */

import { HeadwayError } from "../../backend/errors.js";
import type { SeenGpu } from "./nvidia-smi.js";

export interface GpuChoice {
  /** The server's own `CUDA_VISIBLE_DEVICES`. */
  readonly visible: string | undefined;
  /** Its `--gpus`. */
  readonly count: number | undefined;
}

export interface Candidate {
  /** As `nvidia-smi` numbers it, or for a MIG instance, its place in the list. */
  readonly number: number;
  /** What goes into `CUDA_VISIBLE_DEVICES`. Absent for a GPU that is lost, until it comes back. */
  readonly name: string | undefined;
  /** The UUID of the whole GPU that it is, or is a part of. */
  readonly board?: string | undefined;
  readonly model?: string | undefined;
}

/** As in CUDA, the list ends at the first entry that cannot name a device. */
export function visibleEntries(visible: string | undefined): string[] | undefined {
  const entries = visible?.split(",").map((entry) => entry.trim());
  const end = entries?.findIndex((entry) => !/^(\d+$|GPU-|MIG-)/.test(entry));
  return entries && [...new Set(end === -1 ? entries : entries.slice(0, end))];
}

export function checkChoice({ visible, count = 0 }: GpuChoice): void {
  const allowed = visibleEntries(visible)?.length || Infinity;
  if (count <= allowed) return;
  throw new HeadwayError(
    "invalid",
    `--gpus is ${count}, but CUDA_VISIBLE_DEVICES=${visible} allows only ${allowed}.`,
  );
}

/** Where there is no `nvidia-smi` to ask, the server takes the admin's word. */
export function assumedGpus({ visible, count }: GpuChoice): Candidate[] {
  const entries = visibleEntries(visible) ?? [];
  const names =
    entries.length > 0 ? entries.slice(0, count) : Array.from({ length: count ?? 0 }, (_, i) => String(i));
  return names.map((name, place) => ({ name, number: /^\d+$/.test(name) ? Number(name) : place }));
}

/** The best first. MIG instances are offered only by name, or where no whole GPU is: no job could use both. */
export function findCandidates(seen: readonly SeenGpu[], visible: string | undefined): Candidate[] {
  const whole = seen.filter((gpu) => gpu.instances.length === 0);
  const unnamed = (whole.length > 0 ? whole : seen).flatMap(partsOf);
  const candidates = visibleEntries(visible)?.flatMap((entry) => resolve(entry, seen)) ?? unnamed;
  const isLost = ({ board }: Candidate): boolean =>
    !seen.some((gpu) => board && gpu.uuid === board && !gpu.fault);
  return candidates
    .map((candidate, place) => (isInstance(candidate) ? { ...candidate, number: place } : candidate))
    .sort((a, b) => Number(isLost(a)) - Number(isLost(b)));
}

export function isInstance({ name }: Pick<Candidate, "name">): boolean {
  return name?.startsWith("MIG-") ?? false;
}

function partsOf({ number, uuid, model, instances }: SeenGpu): Candidate[] {
  if (instances.length === 0) return [{ number, name: uuid, board: uuid, model }];
  return instances.map((part) => ({
    number,
    name: part.uuid,
    board: uuid,
    model: `${model} MIG ${part.profile}`,
  }));
}

/** A UUID may be cut short, as long as it fits one device only. */
function resolve(entry: string, seen: readonly SeenGpu[]): Candidate[] {
  if (entry.startsWith("MIG-")) {
    const parts = seen.flatMap(partsOf).filter(({ name }) => name?.startsWith(entry));
    return parts.length === 1 ? parts : [];
  }
  const gpus = seen.filter(({ number, uuid }) => String(number) === entry || uuid?.startsWith(entry));
  return gpus.length === 1 ? gpus.flatMap(partsOf) : [];
}
