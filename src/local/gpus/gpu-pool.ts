import type { Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { GpuState } from "../../backend/gpus.js";
import type { Gpu, Job } from "../jobs/job.js";
import { GpuLocks } from "./gpu-locks.js";
import type { Reading, SeenGpu } from "./nvidia-smi.js";
import {
  assumedGpus,
  type Candidate,
  checkChoice,
  findCandidates,
  type GpuChoice,
  visibleEntries,
} from "./selection.js";

/** One of the server's GPUs. It keeps its number for as long as the server runs, even if the driver renumbers. */
export interface Device extends Candidate {
  name: string | undefined;
  /** The last that `nvidia-smi` said of its board. */
  seen?: SeenGpu | undefined;
  /** These two end a sentence that begins with the GPU. */
  fault?: string | undefined;
  foreignUse?: string | undefined;
  /** The jobs that use it without holding it. */
  strays?: readonly Job[];
  /** When a job's last process on it ended, on the steady clock. */
  releasedAt?: number;
}

/** The GPUs that the server hands out, and which of them are out of service. */
export class GpuPool {
  readonly devices: Device[] = [];
  /** By name. */
  readonly drained = new Set<string>();
  private readonly locks = new GpuLocks();
  private readonly warned = new Set<string>();

  constructor(
    private readonly choice: GpuChoice,
    private readonly log: Log,
  ) {
    checkChoice(choice);
  }

  /** Whether `nvidia-smi` has anything to say of them. */
  get mayBeReal(): boolean {
    return this.most > 0 && visibleEntries(this.choice.visible)?.length !== 0;
  }

  private get most(): number {
    return this.choice.count ?? visibleEntries(this.choice.visible)?.length ?? Infinity;
  }

  /** The devices that a run was given, perhaps by an earlier server that knew them by number or a shorter name. */
  findAll(gpus: readonly Gpu[]): Device[] {
    const find = ({ number, name }: Gpu): Device | undefined =>
      this.devices.find((device) => isUuid(name) && device.name?.startsWith(name)) ??
      this.devices.find((device) => device.number === number && !(isUuid(name) && isUuid(device.name)));
    return [...new Set(gpus.flatMap((gpu) => find(gpu) ?? []))];
  }

  /** For the devices that a start names. The engine knows each by its number. */
  toGpus(engineNames: readonly string[]): Gpu[] {
    const numbers = engineNames.map(Number).sort((a, b) => a - b);
    return this.numbered(numbers).map(({ number, name = "" }) => ({ number, name }));
  }

  /** Why it gets no job, if that is so. */
  outage(device: Device): { readonly state: GpuState; readonly cause: string } | undefined {
    if (device.fault) return { state: "failed", cause: device.fault };
    if (this.drained.has(device.name ?? "")) return { state: "drained", cause: "is drained" };
    return device.foreignUse ? { state: "foreign", cause: device.foreignUse } : undefined;
  }

  assume(): void {
    this.devices.push(...assumedGpus(this.choice));
  }

  /** Keeps places for the GPUs that the admin has named, so that jobs may wait for them. */
  expect(fault: string): void {
    if (this.devices.length > 0) return;
    this.devices.push(...assumedGpus(this.choice).map(({ number }) => ({ number, name: undefined, fault })));
  }

  /** Takes in the GPUs that are new, and notes which have failed. Returns those that another server has. */
  async update({ gpus, problem }: Reading): Promise<Candidate[]> {
    const taken: Candidate[] = [];
    const candidates = findCandidates(gpus, this.choice.visible);
    for (const candidate of candidates) if (!(await this.admit(candidate))) taken.push(candidate);
    if (gpus.length === 0) this.expect("has not been found");
    for (const device of this.devices) {
      device.seen = gpus.find((gpu) => gpu.uuid !== undefined && gpu.uuid === device.board);
      device.fault = findFault(device, problem);
    }

    if (problem) this.warnOnce(`nvidia-smi: ${problem}`);
    const found = this.devices.filter(({ name }) => name).length;
    if (found < this.most && this.most < Infinity && taken.length === 0) {
      this.warnOnce(
        `Only ${found} of the ${this.most} GPUs that were asked for were found. For pretend ones, set CUDA_VISIBLE_DEVICES to nothing.`,
      );
    }
    const isLeftOut = (gpu: SeenGpu): boolean =>
      gpu.instances.length > 0 && !candidates.some(({ board }) => board === gpu.uuid);
    for (const { number } of this.choice.visible === undefined ? gpus.filter(isLeftOut) : []) {
      this.warnOnce(
        `GPU ${number} is divided with MIG and is left out. CUDA_VISIBLE_DEVICES can name its instances.`,
      );
    }
    return taken;
  }

  warnOnce(message: string): void {
    if (!this.warned.has(message)) this.log.warn(message);
    this.warned.add(message);
  }

  /** The devices with these numbers. It is an error if one is missing. */
  numbered(numbers: readonly number[]): Device[] {
    return numbers.map((number) => {
      const device = this.devices.find((each) => each.number === number);
      if (device) return device;
      const known = this.devices.map((each) => each.number).join(", ") || "none";
      throw new HeadwayError("not-found", `There is no GPU ${number}. This server has: ${known}.`);
    });
  }

  close(): void {
    this.locks.releaseAll();
  }

  /** False if it is wanted, but another server has it. */
  private async admit(candidate: Candidate): Promise<boolean> {
    const { devices } = this;
    const { name, number } = candidate;
    if (devices.some((device) => (name ? device.name === name : device.number === number))) return true;
    const isFull = devices.length >= this.most;
    const places = devices.filter((device) => device.name === undefined);
    const place =
      places.find((device) => device.number === number) ?? (isFull && name ? places[0] : undefined);
    if (isFull && !place) return true;
    if (name && !(await this.locks.take(name))) return false;

    if (place) Object.assign(place, candidate, { number: place.number });
    else devices.push({ ...candidate, number: this.freeNumberFrom(number) });
    return true;
  }

  private freeNumberFrom(number: number): number {
    return this.devices.some((device) => device.number === number) ? this.freeNumberFrom(number + 1) : number;
  }
}

export function engineName({ number }: Device): string {
  return String(number);
}

function isUuid(name = ""): boolean {
  return /^(GPU|MIG)-/.test(name);
}

function findFault({ name, board, seen }: Device, problem: string | undefined): string | undefined {
  if (seen === undefined) return `has failed (${problem ?? "nvidia-smi does not list it"})`;
  if (seen.fault) return `has failed (${seen.fault})`;
  const isThere =
    name === board ? seen.instances.length === 0 : seen.instances.some(({ uuid }) => uuid === name);
  return isThere ? undefined : "has gone with a change of MIG instances";
}
