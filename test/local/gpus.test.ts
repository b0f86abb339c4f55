import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { StandInGpus } from "../../examples/demo/stand-in-gpus.js";
import { GPU } from "../../src/engine/index.js";
import { parseReading } from "../../src/local/gpus/nvidia-smi.js";
import type { LocalOptions } from "../../src/local/index.js";
import { startServer } from "../support/server.js";
import { ADMIN, Machine, startMachine, temporaryFolder, until, waitFor } from "./machine.js";

afterEach(() => vi.unstubAllEnvs());

const LOST = { lost: "Unknown Error" };
const MIB = 2 ** 20;
const SHOW = "echo $CUDA_VISIBLE_DEVICES";

/** A machine with `count` GPUs, polled so often that a test need not wait, or with `poll: 600`, never. */
function lab(count: number, { visible = undefined as string | undefined, poll = 0.1, ...options } = {}) {
  const smi = new StandInGpus(join(temporaryFolder(), "smi"), count);
  vi.stubEnv("PATH", smi.env.PATH);
  vi.stubEnv("CUDA_VISIBLE_DEVICES", visible);
  const machine = new Machine({
    gpus: undefined,
    cpus: 16,
    gpuPollSeconds: poll,
    ...(options as Partial<LocalOptions>),
  });
  const list = () => machine.backend.gpus.list();
  const states = () => list().map(({ state }) => state);
  const shows = (...expected: string[]) =>
    until(() => states().join() === expected.join(), `GPUs to be ${expected}`);
  const uuids = smi.gpus.map(({ uuid }) => uuid);
  const reason = (id: string) => machine.backend.refineReason?.(id, machine.why(id)).message;
  return { smi, machine, list, states, shows, uuids, reason };
}

describe("which GPUs are handed out", () => {
  test.each([
    [undefined, undefined, [0, 1, 2]],
    [undefined, 2, [0, 1]],
    [undefined, 5, [0, 1, 2]],
    ["2, 0", undefined, [0, 2]],
    ["2,0", 1, [2]],
    ["", undefined, []],
    ["1,-1,2", undefined, [1]],
    ["GPU-", undefined, []],
  ])("CUDA_VISIBLE_DEVICES=%s with --gpus %s gives %j", async (visible, gpus, indexes) => {
    const { machine, list, uuids } = lab(3, { visible, gpus });
    await machine.start();
    expect(list().map(({ index, uuid }) => [index, uuid])).toEqual(
      indexes.map((index) => [index, uuids[index]]),
    );
  });

  test("--gpus cannot reach beyond the server's own CUDA_VISIBLE_DEVICES", async () => {
    await expect(lab(3, { visible: "2", gpus: 2 }).machine.start()).rejects.toThrow("allows only 1");
  });

  test("a job is told its GPUs by UUID, and keeps them when the driver renumbers", async () => {
    const { smi, machine, uuids, shows } = lab(3);
    await machine.start();
    await machine.submit(`${SHOW} >>seen; sleep 600`, { gpus: 2 });
    expect(await machine.lines("seen")).toEqual([`${uuids[0]},${uuids[1]}`]);

    smi.gpus.shift();
    smi.set(0, {});
    await shows("failed", "allocated", "free");
    await machine.restart();
    expect((await machine.run(SHOW, { gpus: 1 })).output).toBe(`${uuids[2]}\n`);
  });

  test("a job that was given its GPU by number keeps it under a server that knows UUIDs", async () => {
    const { machine, uuids } = lab(2, { visible: "", gpus: 2 });
    await machine.start();
    await machine.submit("sleep 600", { gpus: 1 });
    vi.stubEnv("CUDA_VISIBLE_DEVICES", undefined);
    await machine.restart();
    expect((await machine.run(SHOW, { gpus: 1 })).output).toBe(`${uuids[1]}\n`);
  });

  test("--gpus does not bring back a GPU that is lost at the start, but the GPU itself can", async () => {
    const { smi, machine, uuids, states, reason } = lab(3, { gpus: 3 });
    smi.set(1, LOST);
    await machine.start();
    expect(states()).toEqual(["free", "failed", "free"]);
    const id = await machine.submit(SHOW, { gpus: 3 });
    expect(reason(id)).toContain("GPU 1 has failed (Unable to determine the device handle");

    smi.set(1, {});
    await machine.ended(id);
    expect((await machine.output(id)).trim().split(",").sort()).toEqual([...uuids].sort());
  });

  test("a driver that does not work gives no GPU to anybody, until it does", async () => {
    const { smi, machine, states, shows } = lab(2, { gpus: 2 });
    smi.fail("Failed to initialize NVML: Driver/library version mismatch");
    await machine.start();
    expect([states(), machine.logged[0]]).toEqual([
      ["failed", "failed"],
      expect.stringContaining("version mismatch"),
    ]);
    smi.set(0, {});
    await shows("free", "free");
  });

  test("fractions share a device, never straddle two, and keep it over a restart", async () => {
    const { machine, list } = lab(2);
    await machine.start();
    const ids = [];
    for (const gpus of [0.5, 0.75, 0.25])
      ids.push(await machine.submit(waitFor("go$HEADWAY_JOB_ID"), { gpus }));
    await machine.restart();
    const holders = () => list().map(({ jobs }) => jobs.map(({ id }) => id));
    expect(holders()).toEqual([[ids[0]], [ids[1], ids[2]]]);

    machine.touch(`go${ids[2]}`);
    await machine.ended(ids[2]);
    const [large, half] = [
      await machine.submit("true", { gpus: 0.75 }),
      await machine.submit("sleep 600", { gpus: 0.5 }),
    ];
    expect([machine.job(large).state, holders()]).toEqual(["pending", [[ids[0], half], [ids[1]]]]);
  });

  test("an urgent job evicts the job on a GPU that it can use, not the one on a drained GPU", async () => {
    const { machine, uuids } = lab(2);
    await machine.start();
    await machine.queues({ name: "default", preemption: "priority" });
    await machine.submit("sleep 600", { gpus: 1, priority: 2 });
    const spared = await machine.submit("sleep 600", { gpus: 1, priority: 1 });
    await machine.backend.gpus.setDrained([1], true);
    expect((await machine.run(SHOW, { gpus: 1, priority: 9 })).output).toBe(`${uuids[0]}\n`);
    expect(machine.history(spared)).toEqual(["submitted", "started"]);
  });

  test("MIG instances are handed out one to a replica", async () => {
    const { smi, machine } = lab(1);
    const instances = ["a", "b"].map((end) => `MIG-${smi.gpus[0].uuid.slice(4, -1)}${end}`);
    smi.set(0, { instances });
    await machine.start();
    await expect(machine.submit("true", { gpus: 2 })).rejects.toThrow("only one MIG instance");
    expect((await machine.run(SHOW, { gpus: 1, replicas: 2 })).output).toBe(`${instances.join("\n")}\n`);
  });

  test("a second server is refused the GPUs of the first, but may have others or pretend ones", async () => {
    await lab(2, { visible: "0" }).machine.start();
    vi.stubEnv("CUDA_VISIBLE_DEVICES", undefined);
    await expect(startMachine({ gpus: undefined })).rejects.toThrow(
      "Another Headway server on this machine hands out GPU 0.",
    );
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "1");
    expect((await startMachine({ gpus: undefined })).backend.gpus.list()).toHaveLength(1);
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "");
    expect((await startMachine({ gpus: 8 })).backend.gpus.list()).toHaveLength(8);
  });
});

describe("a GPU that is out of service", () => {
  test("when one dies between two polls, it costs one run and no retry, and every job succeeds elsewhere", async () => {
    const { smi, machine, uuids, states } = lab(2, { poll: 600 });
    await machine.start();
    smi.set(0, LOST);
    const script = `[ $CUDA_VISIBLE_DEVICES != ${uuids[0]} ] || { echo >>deaths; exit 1; }`;
    const id = await machine.submit(script, { gpus: 1, array: { indexes: [...Array(10).keys()] } });
    await machine.ended(id);

    expect([machine.states(id), machine.read("deaths")]).toEqual([Array(10).fill("succeeded"), "\n"]);
    expect(machine.history(`${id}_0`)).toEqual([
      "submitted",
      "started",
      "gpu-failed",
      "started",
      "succeeded",
    ]);
    expect(states()).toEqual(["failed", "free"]);
  });

  test("a job that fails on a healthy GPU has failed", async () => {
    const { smi, machine } = lab(2);
    smi.set(1, LOST);
    await machine.start();
    expect(await machine.run("exit 3", { gpus: 1 })).toMatchObject({ state: "failed", exitCode: 3 });
  });

  test.each([
    [
      "a stranger's process",
      { processes: [{ pid: process.pid }] },
      "foreign",
      `by process ${process.pid} (python)`,
    ],
    ["memory that no listed process holds", { memory: 70_000 }, "foreign", "68.36Gi of its memory taken"],
    ["a need for a reset", { temperature: "[GPU requires reset]" }, "failed", "has failed (requires reset)"],
  ])(
    "%s keeps jobs away, is named in their reason, and passes by itself",
    async (_, trouble, state, words) => {
      const { smi, machine, shows, reason } = lab(1);
      await machine.start();
      smi.set(0, trouble);
      await shows(state);
      const id = await machine.submit("true", { gpus: 1 });
      expect([machine.job(id).state, reason(id)]).toEqual(["pending", expect.stringContaining(words)]);
      smi.set(0, {});
      expect((await machine.ended(id)).state).toBe("succeeded");
    },
  );

  test("a desktop does not make a GPU foreign", async () => {
    const { smi, machine, states } = lab(1);
    const names = ["/usr/lib/xorg/Xorg", "/usr/libexec/gnome-remote-desktop-daemon"];
    smi.set(0, { memory: 1500, processes: names.map((name) => ({ pid: process.pid, name })) });
    await machine.start();
    expect(states()).toEqual(["free"]);
  });

  test("a drained GPU keeps its job, gets no other, and stays drained over a restart", async () => {
    const { machine, list, states } = lab(1);
    await machine.start();
    const first = await machine.submit(waitFor("go"), { gpus: 1 });
    const second = await machine.submit("true", { gpus: 1 });
    await machine.backend.gpus.setDrained([0], true);
    expect(list()).toMatchObject([{ state: "drained", jobs: [{ id: first }] }]);
    machine.touch("go");
    await machine.ended(first);
    await machine.restart();
    expect([states(), machine.job(second).state]).toEqual([["drained"], "pending"]);

    await expect(machine.backend.gpus.setDrained([0, 7], false)).rejects.toThrow("There is no GPU 7");
    await machine.backend.gpus.setDrained([0], false);
    expect((await machine.ended(second)).state).toBe("succeeded");
  });

  test("a server starts without an nvidia-smi that hangs, and its jobs wait for GPUs that are real", async () => {
    const { smi, machine, uuids } = lab(1, { gpus: 1 });
    smi.hang(true);
    await machine.start();
    const id = await machine.submit(SHOW, { gpus: 1 });
    expect(machine.job(id).state).toBe("pending");
    smi.hang(false);
    await machine.ended(id);
    expect(await machine.output(id)).toBe(`${uuids[0]}\n`);
  });

  test("an nvidia-smi that hangs holds up no start, failure, cancellation or shutdown", async () => {
    const { smi, machine, states } = lab(2);
    await machine.start();
    smi.hang(true);
    await until(() => existsSync(join(smi.env.PATH.split(":")[0], "hung")));
    const endless = await machine.submit("sleep 600", { gpus: 1 });
    expect((await machine.run("true", { gpus: 1 })).state).toBe("succeeded");
    expect((await machine.run("false", { gpus: 1 })).state).toBe("failed");
    await machine.control.cancel(endless, ADMIN);
    await machine.ended(endless);
    expect(states()).toEqual(["free", "free"]);
    await machine.stop();
  });
});

describe("what a job uses", () => {
  test("its record has its peak of GPU memory, its utilization, and the GPUs that it was not given", async () => {
    const { smi, machine, shows, list } = lab(2);
    await machine.start();
    const id = await machine.submit(`env -i setsid sleep 600 & echo $! >pid; ${waitFor("go")}`, { gpus: 1 });
    const [pid] = await machine.pids("pid");
    smi.set(0, { utilization: 80, memory: 9000, processes: [{ pid, memory: 8000 }] });
    smi.set(1, { memory: 1000, processes: [{ pid, memory: 1000 }] });
    await shows("allocated", "foreign");
    expect(list()[1]?.note).toBe(`It is used by job ${id} of ${ADMIN.name}, which was not given it.`);
    await until(() => machine.job(id).use?.gpuBusySeconds);

    smi.set(0, {});
    smi.set(1, {});
    await until(() => machine.job(id).use?.gpuIdleSeconds);
    const usage = () => machine.backend.ledger.use({ since: 0, until: Infinity });
    expect(await usage()).toMatchObject([{ gpuIdleSeconds: expect.any(Number), strayRuns: 1 }]);
    machine.touch("go");
    await machine.ended(id);
    await machine.restart();
    const { gpuSeconds = 0, gpuBusySeconds = 0, gpuIdleSeconds = 0, ...use } = machine.job(id).use ?? {};
    expect(use).toMatchObject({ peakGpuMemory: 9000 * MIB, strayGpus: [1] });
    expect(gpuBusySeconds / (gpuSeconds - gpuIdleSeconds)).toBeCloseTo(0.8);
    expect(await usage()).toMatchObject([{ gpuIdleSeconds: expect.closeTo(gpuIdleSeconds), strayRuns: 1 }]);
  });

  test("the command line and the metrics show who holds a GPU idle", async () => {
    const smi = new StandInGpus(join(temporaryFolder(), "smi"), 2);
    const server = await startServer(["--cpus", "2"], smi.env);
    onTestFinished(() => server.dispose());
    const id = await server.submit("sleep 600", { resources: { [GPU]: 1 } });
    await until(async () => (await server.job(id)).use?.gpuUtilization === 0);

    expect((await server.cli(["gpus", "drain", "1"])).stderr).toBe("GPU 1 is drained.\n");
    expect(JSON.parse((await server.cli(["gpus", "-o", "json"])).stdout)).toMatchObject([
      { index: 0, uuid: smi.gpus[0].uuid, model: "NVIDIA A100-SXM4-80GB", state: "allocated", jobs: [id] },
      { index: 1, state: "drained", jobs: [], utilization: 0, memoryUsed: 4 * MIB },
    ]);
    const waiting = await server.submit("true", { resources: { [GPU]: 1 }, limit: 60 });
    expect(await server.job(waiting)).toMatchObject({
      estimatedStart: null,
      reason: { message: expect.stringContaining("GPU 1 is drained.") },
    });
    expect((await server.cli(["jobs"])).stdout).toMatch(/GPU USE.*\n.* 0%, 4Mi/);
    expect((await server.cli(["usage"])).stdout).toContain("IDLE GPU-HOURS");
    const headers = { authorization: `Bearer ${server.token}` };
    const metrics = await (await fetch(`${server.url}/metrics`, { headers })).text();
    expect(metrics).toContain(`headway_gpu_holder{gpu="0",queue="default",user="${ADMIN.name}"} 1`);
    expect(metrics).toContain('headway_gpu_utilization_ratio{gpu="0"} 0');
  });
});

describe("nvidia-smi's answers", () => {
  const LIST = "GPU 0: NVIDIA A30 (UUID: GPU-aa)\nGPU 2: NVIDIA A30 (UUID: GPU-cc)";
  const GONE = "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error";

  test("with one GPU lost and no table at all, the list says which still work", () => {
    const { gpus, problem } = parseReading(`${LIST}\n${GONE}`, GONE, GONE);
    expect([gpus.map(({ uuid }) => uuid), problem]).toEqual([["GPU-aa", undefined, "GPU-cc"], GONE]);
  });

  test("a figure that a GPU does not support is no fault", () => {
    const table = "0, GPU-aa, NVIDIA GB10, [N/A], [Insufficient Permissions], [Not Supported], 40";
    expect(parseReading("", table, "GPU-aa, 12, [N/A], /opt/a, b/python")).toEqual({
      gpus: [{ number: 0, uuid: "GPU-aa", model: "NVIDIA GB10", instances: [] }],
      processes: [{ gpu: "GPU-aa", pid: 12, name: "/opt/a, b/python" }],
    });
  });
});
