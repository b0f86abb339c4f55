import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { parseStat, trySignal } from "../../src/local/launcher/proc.js";
import { readCgroupLimits } from "../../src/local/machine/capacity.js";
import { chooseGpus, queryGpus } from "../../src/local/machine/gpus.js";
import { startMachine, temporaryFolder } from "./machine.js";

afterEach(() => vi.unstubAllEnvs());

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

describe("GPUs", () => {
  const installed = ["GPU-aa11", "GPU-aa22", "GPU-bb33"].map((uuid, number) => ({ number, uuid }));

  test.each([
    [undefined, undefined, ["0", "1", "2"]],
    [undefined, 2, ["0", "1"]],
    ["2, 0", undefined, ["2", "0"]],
    ["2,0", 1, ["2"]],
    ["", undefined, []],
    ["-1", undefined, []],
    ["1,7,2", undefined, ["1"]],
    ["GPU-bb,2,0", undefined, ["GPU-bb", "0"]],
    ["GPU-aa", undefined, []],
    ["MIG-1,MIG-2", undefined, ["MIG-1", "MIG-2"]],
  ])("CUDA_VISIBLE_DEVICES=%s with --gpus %s gives %j", (visible, count, names) => {
    expect(chooseGpus(installed, visible, count).map((gpu) => gpu.name)).toEqual(names);
  });

  test("--gpus cannot reach beyond the server's own CUDA_VISIBLE_DEVICES", () => {
    expect(() => chooseGpus(installed, "2", 2)).toThrow("allows only 1");
  });

  function pretendNvidiaSmi(script: string) {
    vi.stubEnv("PATH", `${folderWith({ "nvidia-smi": `#!/bin/sh\n${script}` })}:${process.env.PATH}`);
  }

  test("jobs get the GPUs that nvidia-smi lists and the server may see", async () => {
    pretendNvidiaSmi("printf '0, GPU-aa11\\n1, GPU-aa22\\n2, GPU-bb33\\n'");
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "2,GPU-aa22");
    const machine = await startMachine({ gpus: undefined });
    expect(await machine.run("echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER", { gpus: 2 })).toMatchObject({
      output: "2,GPU-aa22 PCI_BUS_ID\n",
      placement: [{ gpus: [2, 1] }],
    });
  });

  test("a failing nvidia-smi is reported, and the server runs without GPUs", async () => {
    pretendNvidiaSmi("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18");
    vi.stubEnv("CUDA_VISIBLE_DEVICES", undefined);
    const machine = await startMachine({ gpus: undefined });
    expect(machine.logged).toEqual([
      expect.stringContaining("version mismatch"),
      expect.stringContaining("no GPUs"),
    ]);
  });

  test("a GPU that nvidia-smi cannot reach is reported and given to nobody, also with --gpus", async () => {
    pretendNvidiaSmi("printf '0, [GPU is lost]\\n1, GPU-aa22\\n2, GPU-bb33\\n'");
    vi.stubEnv("CUDA_VISIBLE_DEVICES", undefined);
    const machine = await startMachine({ gpus: 2 });
    expect(machine.logged[0]).toContain("0, [GPU is lost]");
    expect((await machine.run("echo $CUDA_VISIBLE_DEVICES", { gpus: 2 })).output).toBe("1,2\n");
  });

  test("an nvidia-smi that hangs is given up on", async () => {
    pretendNvidiaSmi("exec sleep 600");
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const warn = vi.fn();
    const answer = queryGpus({ warn });
    vi.advanceTimersByTime(60_000);
    expect(await answer).toBeUndefined();
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("did not answer"));
  });

  test("a job keeps its GPU when the next server knows the GPUs by other names", async () => {
    pretendNvidiaSmi("printf '0, GPU-aa11\\n1, GPU-bb22\\n'");
    vi.stubEnv("CUDA_VISIBLE_DEVICES", undefined);
    const machine = await startMachine({ gpus: undefined });
    await machine.submit("sleep 600", { gpus: 1 });
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "GPU-aa11,GPU-bb22");
    await machine.restart();
    expect((await machine.run("echo $CUDA_VISIBLE_DEVICES", { gpus: 1 })).output).toBe("GPU-bb22\n");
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
