import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { steadySeconds } from "../machine/clock.js";
import type { Device, GpuPool } from "./gpu-pool.js";
import { observeUse, type Tenants } from "./gpu-use.js";
import { readGpus } from "./nvidia-smi.js";
import type { Candidate } from "./selection.js";

const POLL_SECONDS = 7;
/** Nobody waits longer than this for `nvidia-smi`, counted from when it was asked. */
const PATIENCE_SECONDS = 5;
/** Without persistence mode the driver takes seconds for each GPU, so the time allowed grows until it is enough. */
const LEAST_TIMEOUT_SECONDS = 8;
const MOST_TIMEOUT_SECONDS = 60;

export interface GpuWatchContext {
  readonly pool: GpuPool;
  readonly runs: Tenants;
  readonly log: Log;
  /** The pool may have gained a GPU, or one may have gone into or out of service. */
  readonly looked: () => void;
}

/** Asks `nvidia-smi` in the background, and keeps the pool and the runs' records of use up to date. */
export class GpuWatch {
  private readonly closing = new AbortController();
  private isWatching = false;
  private timer: NodeJS.Timeout | undefined;
  private current: Promise<unknown> | undefined;
  private next: Promise<unknown> | undefined;
  private askedAt = steadySeconds();
  private timeoutSeconds = LEAST_TIMEOUT_SECONDS;
  private isAnswering = true;
  private readonly reported = new Map<Device, string>();

  constructor(
    private readonly context: GpuWatchContext,
    private readonly pollSeconds = POLL_SECONDS,
  ) {}

  /** Finds the GPUs, and refuses to go on if another server has one. Those that are slow to show are added later. */
  async open(): Promise<void> {
    const { pool } = this.context;
    this.isWatching = pool.mayBeReal;
    const taken = this.isWatching ? await this.withPatience(this.look()) : [];
    if (!this.isWatching) pool.assume();
    else if (taken === undefined) pool.expect("has not been found, as nvidia-smi does not answer");
    if (taken?.length) throw new HeadwayError("conflict", `${describeTaken(taken)} ${OVERLAP_ADVICE}`);
  }

  /** Resolves once the GPUs have been read anew, or that has taken too long. Undefined if they are not watched. */
  lookAgain(): Promise<unknown> | undefined {
    if (!this.isWatching || !this.isAnswering) return undefined;
    if (this.current === undefined) return this.withPatience(this.look());
    this.next ??= this.current.then(() => {
      this.next = undefined;
      return this.current ?? this.look();
    });
    return this.withPatience(this.next);
  }

  close(): void {
    this.closing.abort();
    clearTimeout(this.timer);
    this.context.pool.close();
  }

  private withPatience<T>(answer: Promise<T>): Promise<T | undefined> {
    const secondsLeft = Math.max(0, this.askedAt + PATIENCE_SECONDS - steadySeconds());
    return Promise.race([answer, sleep(secondsLeft * 1000, undefined, { ref: false })]);
  }

  private look(): Promise<Candidate[] | undefined> {
    clearTimeout(this.timer);
    const look = this.read().finally(() => {
      this.current = undefined;
      if (!this.isWatching || this.closing.signal.aborted) return;
      const secondsLeft = this.askedAt + this.pollSeconds - steadySeconds();
      this.timer = setTimeout(() => this.look(), Math.max(secondsLeft, this.pollSeconds / 5) * 1000);
    });
    this.current = look;
    return look;
  }

  /** Gives the GPUs that another server has, or undefined without an answer. */
  private async read(): Promise<Candidate[] | undefined> {
    const { pool, runs, log, looked } = this.context;
    const since = this.askedAt;
    const askedAt = steadySeconds();
    this.askedAt = askedAt;
    try {
      const reading = await readGpus(this.timeoutSeconds * 1000, this.closing.signal);
      const taken = await pool.update(reading);
      observeUse(pool, runs, { reading, askedAt, since });
      if (taken.length > 0) pool.warnOnce(describeTaken(taken));
      if (!this.isAnswering) log.info("nvidia-smi answers again.");
      this.isAnswering = true;
      this.report();
      looked();
      return taken;
    } catch (error) {
      this.noteSilence(error as NodeJS.ErrnoException);
      return undefined;
    } finally {
      const twice = 2 * (steadySeconds() - askedAt);
      this.timeoutSeconds = Math.min(Math.max(twice, LEAST_TIMEOUT_SECONDS), MOST_TIMEOUT_SECONDS);
    }
  }

  private noteSilence({ code, message }: NodeJS.ErrnoException): void {
    const { pool, log } = this.context;
    if (code === "ENOENT" && pool.devices.length === 0) this.isWatching = false;
    else if (this.isAnswering && !this.closing.signal.aborted) {
      log.warn(`nvidia-smi failed (${message}). The GPUs are taken to be as they last were.`);
    }
    this.isAnswering = false;
  }

  private report(): void {
    const { pool, log } = this.context;
    for (const device of pool.devices) {
      const trouble = device.fault ?? device.foreignUse;
      const kind = device.fault ? "fault" : trouble ? "use" : "none";
      if (kind === (this.reported.get(device) ?? "none")) continue;
      this.reported.set(device, kind);
      if (trouble) log.warn(`GPU ${device.number} ${trouble}. It gets no job until that ends.`);
      else log.info(`GPU ${device.number} is back.`);
    }
  }
}

const OVERLAP_ADVICE =
  "To use that server, ask its admin to run 'headway user add'. To run another, give it other GPUs with CUDA_VISIBLE_DEVICES, or none with --gpus 0.";

function describeTaken(taken: readonly Candidate[]): string {
  const numbers = taken.map(({ number }) => number).join(", ");
  return `Another Headway server on this machine hands out GPU${taken.length > 1 ? "s" : ""} ${numbers}.`;
}
