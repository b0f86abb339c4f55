import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseStat, trySignal } from "../../src/local/launcher/proc.js";
import { readCgroupLimits } from "../../src/local/machine/capacity.js";
import { temporaryFolder } from "./machine.js";

function folderWith(files: Record<string, string>) {
  const root = temporaryFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${text}\n`, { mode: 0o755 });
  }
  return root;
}

describe("container limits", () => {
  test("with cgroup v2, the tightest limit on the way to the root counts", () => {
    const root = folderWith({
      "proc/self/cgroup": "0::/pod/app",
      "sys/fs/cgroup/pod/cpu.max": "250000 100000",
      "sys/fs/cgroup/pod/memory.max": "max",
      "sys/fs/cgroup/pod/app/cpu.max": "max 100000",
      "sys/fs/cgroup/pod/app/memory.max": "1073741824",
    });
    expect(readCgroupLimits(root)).toEqual({ cpus: 2.5, memory: 2 ** 30 });
  });

  test("with cgroup v1, a container finds its limits at the mount point", () => {
    const root = folderWith({
      "proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "400000",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
      "sys/fs/cgroup/memory/memory.limit_in_bytes": "2147483648",
    });
    expect(readCgroupLimits(root)).toEqual({ cpus: 4, memory: 2 ** 31 });
  });

  test("a quota of -1, or no control groups at all, is no limit", () => {
    const unlimited = { cpus: Infinity, memory: Infinity };
    const root = folderWith({
      "proc/self/cgroup": "1:cpu:/",
      "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1",
      "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
    });
    expect(readCgroupLimits(root)).toEqual(unlimited);
    expect(readCgroupLimits(folderWith({}))).toEqual(unlimited);
  });
});

test("a process's name cannot disguise its status, and a zombie is not alive", () => {
  const stat = (state: string, threads: number) =>
    `42 (a) R 9 (b) ${state} 7 42 40 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 ${threads} 0 12345 0 0`;
  expect(parseStat(stat("S", 1))).toMatchObject({
    pid: 42,
    parent: 7,
    session: 40,
    startTicks: 12345,
    alive: true,
  });
  expect(parseStat(stat("Z", 1))?.alive).toBe(false);
  expect(parseStat(stat("Z", 3))?.alive).toBe(true);
});

test("no signal goes to init, to a group, or to everybody", () => {
  const kill = vi.spyOn(process, "kill").mockReturnValue(true);
  onTestFinished(() => kill.mockRestore());
  for (const pid of [1, 0, -1, -42, 2.5, Number.NaN, 42]) trySignal(pid, "SIGCONT");
  expect(kill.mock.calls).toEqual([[42, "SIGCONT"]]);
});
