/**
 * How much memory a task holds: what its processes have allocated, in RAM or swap. Pages that they share count once,
 * and the cache of files, mapped or not, does not count.
 */

import type { Family } from "./family.js";
import { readShortFile } from "./proc.js";

/** An exact count walks every page. It may take this share of the time: more if the task may be over its limit. */
const EXACT_SHARE = 0.001;
const EXACT_SHARE_NEAR_LIMIT = 0.05;

/** After so many readings without a change, only every third is taken. */
const STEADY_READINGS = 10;
const STEADY_STRIDE = 3;

export class MemoryGauge {
  peak = 0;
  private exactAtMs = 0;
  private exactTookMs = 0;
  private steadyFor = 0;
  private lastOver: number | undefined;
  private held = new Map<number, { readonly sizes: string; readonly bytes: number }>();

  constructor(
    private readonly family: Family,
    private readonly limit = Infinity,
  ) {}

  /** A reading over the limit awaits a second one. */
  get isInDoubt(): boolean {
    return this.lastOver !== undefined;
  }

  /** True if the peak has risen. */
  measure(): boolean {
    if (++this.steadyFor > STEADY_READINGS && this.steadyFor % STEADY_STRIDE > 0 && !this.isInDoubt)
      return false;
    const bytes = this.read();
    if (bytes === undefined) return false;
    // A child counts twice from vfork to exec, and so may pages that change hands while they are counted.
    const sure = bytes <= this.limit ? bytes : Math.min(bytes, this.lastOver ?? 0);
    this.lastOver = sure <= this.limit && bytes > this.limit ? bytes : undefined;
    if (sure <= this.peak) return false;
    this.peak = sure;
    return true;
  }

  /** Undefined when an exact count is needed, but not yet due. */
  private read(): number | undefined {
    const pids = [...this.family.members.keys()];
    const atMost = this.readAtMost(pids);
    if (pids.length <= 1 || atMost <= this.peak) return atMost;

    const share = atMost > this.limit ? EXACT_SHARE_NEAR_LIMIT : EXACT_SHARE;
    const beganMs = performance.now();
    if (!this.isInDoubt && beganMs < this.exactAtMs + this.exactTookMs / share) return undefined;
    const exact = sum(pids.map(readShare));
    this.exactAtMs = performance.now();
    this.exactTookMs = this.exactAtMs - beganMs;
    return exact;
  }

  /** With shared pages in full. A process is read again only if its sizes have changed, which costs far less to ask. */
  private readAtMost(pids: readonly number[]): number {
    const earlier = this.held;
    this.held = new Map();
    let total = 0;
    for (const pid of pids) {
      const sizes = readShortFile(`/proc/${pid}/statm`);
      const known = earlier.get(pid);
      const held = known?.sizes === sizes ? known : { sizes, bytes: readHeld(pid) };
      if (held !== known) this.steadyFor = 0;
      this.held.set(pid, held);
      total += held.bytes;
    }
    return total;
  }
}

function readHeld(pid: number): number {
  const status = readShortFile(`/proc/${pid}/status`);
  return sum(["RssAnon", "RssShmem", "VmSwap"].map((name) => bytesIn(status, name) ?? 0));
}

/** With shared pages divided among those who share them. Linux before 5.3 does not say which are files'. */
function readShare(pid: number): number {
  const rollup = readShortFile(`/proc/${pid}/smaps_rollup`);
  const files = bytesIn(rollup, "Pss_File") ?? bytesIn(readShortFile(`/proc/${pid}/status`), "RssFile") ?? 0;
  return Math.max(0, (bytesIn(rollup, "Pss") ?? 0) - files) + (bytesIn(rollup, "SwapPss") ?? 0);
}

function bytesIn(text: string, name: string): number | undefined {
  const at = text.indexOf(`\n${name}:`);
  return at < 0 ? undefined : Number.parseInt(text.slice(at + name.length + 2), 10) * 1024;
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
