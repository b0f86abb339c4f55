import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { STRATEGY_NAMES } from "../../src/engine/index.js";
import { planComparison } from "../../src/replay/compare.js";
import { compare } from "../../src/replay/index.js";
import { GPU, read, run } from "./support.js";

const FIFO = "priority-based-fifo";
const TRAVERSE = "priority-based-traverse";
const gpus = (count: number) => ({ capacity: { [GPU]: count } });

/** On 4 GPUs "big" must wait for "first". "small" fits beside "first", but outlasts it. */
const THREE_JOBS = `
  id,submit,duration,gpus,limit
  first,0,100,2,100
  big,10,50,4,50
  small,20,200,1,200`;

describe("the event loop", () => {
  test("the strategy decides who goes first", async () => {
    expect((await run(THREE_JOBS, FIFO, gpus(4))).starts).toEqual({ first: 0, big: 100, small: 150 });
    expect((await run(THREE_JOBS, TRAVERSE, gpus(4))).starts).toEqual({ first: 0, big: 220, small: 20 });
    expect((await run(THREE_JOBS, "backfill", gpus(4))).starts).toEqual({ first: 0, big: 100, small: 150 });
  });

  test("an instant has all completions, then all arrivals, then one pass", async () => {
    const trace = "id,submit,duration,priority\na,0,10,1\nwaiting,5,10,1\nlow,10,10,1\nhigh,10,10,9";
    const { starts } = await run(trace, FIFO, { capacity: { cpu: 1 } });
    expect(starts).toEqual({ a: 0, high: 10, waiting: 20, low: 30 });
  });

  test("fractions of a second add up as they do on paper", async () => {
    const trace = "id,submit,duration,priority\na,0.7,0.1,1\nlow,0.75,1,1\nhigh,0.8,1,9";
    expect((await run(trace, FIFO, { capacity: { cpu: 1 } })).starts).toEqual({
      a: 0.7,
      high: 0.8,
      low: 1.8,
    });
  });

  test("a wake-up is an instant too", async () => {
    const queues = [{ name: "default", patience: 30 }];
    expect((await run(THREE_JOBS, "balance", { ...gpus(4), queues })).starts.small).toBe(40);
  });

  test("legacy blocking swaps which names block", async () => {
    expect((await run(THREE_JOBS, FIFO, { ...gpus(4), legacyBlocking: true })).starts.small).toBe(20);
  });

  test("jobs may have the same id", async () => {
    const { result } = await run("id,submit,duration\na,0,10\na,0,10", FIFO, { capacity: { cpu: 1 } });
    expect(result).toMatchObject({ jobs: 2, maxWait: 10 });
  });

  test("no strategy ever uses more than there is, or starts a job before its submission", async () => {
    const job = fc.tuple(
      fc.nat(500),
      fc.integer({ min: 1, max: 300 }),
      fc.integer({ min: 1, max: 8 }),
      fc.nat(9),
    );
    const property = fc.asyncProperty(fc.array(job, { minLength: 1, maxLength: 40 }), async (rows) => {
      const lines = rows.map((row, id) => `${id},${row},q${id % 2}`);
      const trace = await read(`id,submit,duration,gpus,priority,queue\n${lines.join("\n")}`);
      compare(trace, {
        ...gpus(8),
        queues: [{ name: "q0", preemption: "all" }],
        strategies: STRATEGY_NAMES,
        onSchedule(jobs) {
          const runs = [...jobs].map((each) => ({ ...each, gpus: rows[Number(each.job)]?.[2] ?? 0 }));
          for (const { start, submit } of runs) {
            const running = runs.filter((other) => other.start <= start && start < other.end);
            expect(running.reduce((sum, other) => sum + other.gpus, 0)).toBeLessThanOrEqual(8);
            expect(start).toBeGreaterThanOrEqual(submit);
          }
        },
      });
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe("machines", () => {
  const node = (name: string, count: number, model = "A100") => ({
    name,
    capacity: { cpu: 8, [GPU]: count },
    labels: { "nvidia.com/gpu.product": model },
  });
  const PODS = "name,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time,scheduled_time";

  test("on a pooled node, unnamed resources are unlimited", async () => {
    const { starts } = await run("id,submit,duration,cpus,gpus\na,0,9,500,1\nb,0,9,500,1", FIFO, gpus(2));
    expect(starts).toEqual({ a: 0, b: 0 });
  });

  test("but a queue's capability still limits them", async () => {
    const queues = [{ name: "default", capability: { cpu: 500 } }];
    const trace = "id,submit,duration,cpus,gpus\na,0,9,500,1\nb,0,9,500,1";
    expect((await run(trace, FIFO, { ...gpus(2), queues })).starts).toEqual({ a: 0, b: 9 });
  });

  test("without a size, the message has the flag and the peak demand", async () => {
    await expect(run(THREE_JOBS, FIFO, {})).rejects.toThrow(
      /Add --gpus N .* Peak demand was 7 GPUs and 3 CPUs/,
    );
  });

  test("a replica stays on one node, and a gang starts whole", async () => {
    const trace = "id,submit,duration,gpus,replicas\na,0,10,3,1\ngang,0,10,2,3\nwide,0,10,6,1";
    const { starts, comparison } = await run(trace, FIFO, { nodes: [node("x", 4), node("y", 4)] });
    expect(starts).toEqual({ a: 0, gang: 10 });
    expect(comparison).toMatchObject({ jobs: 2, skipped: 1, skippedByCause: { oversized: 1 } });
  });

  test("a job that the trace gives only a total for spans as few nodes as it can", async () => {
    const trace = "timestamp,duration,num_gpus,cluster\n0,10,7,a\n0,10,1,a\n0,10,1,a";
    expect((await run(trace, FIFO, { nodes: [node("x", 4), node("y", 4)] })).starts).toEqual({
      1: 0,
      2: 0,
      3: 10,
    });
  });

  test.each([{ nodes: [node("x", 2)] }, gpus(2)])(
    "a fraction of a GPU stays on one device",
    async (machine) => {
      const trace = `${PODS}\na,1,600,,0,10,0\nb,1,600,,0,10,0\nc,1,600,,0,10,0\nd,1,400,,0,10,0`;
      expect((await run(trace, TRAVERSE, machine)).starts).toEqual({ a: 0, b: 0, c: 10, d: 0 });
    },
  );

  test("a job keeps to its GPU models", async () => {
    const trace = `${PODS}\na,1,1000,T4,0,10,0\nb,1,1000,T4|P100,0,10,0\nc,1,1000,A10,0,10,0\nd,1,1000,,0,10,0`;
    const { starts, comparison } = await run(trace, TRAVERSE, {
      nodes: [node("x", 1, "Tesla-T4"), node("y", 4)],
    });
    expect(starts).toEqual({ a: 0, b: 10, d: 0 });
    expect(comparison.skippedByCause).toEqual({ oversized: 1 });
  });

  test("when no job fits, it says why", async () => {
    await expect(run("id,submit,duration,gpus\na,0,5,8", FIFO, gpus(4))).rejects.toThrow(
      /1 oversized.*8 GPUs/,
    );
  });
});

describe("queues", () => {
  const TWO_TEAMS = `
    id,submit,duration,gpus,queue
    loan,0,100,2,b
    loan2,1,100,2,b
    owner,40,10,2,a`;

  test("each keeps its own strategy unless one is given for all", async () => {
    const trace = THREE_JOBS.replace("limit", "limit,queue").replace(/0$/gm, "0,lab");
    const queues = [{ name: "lab", strategy: FIFO } as const];
    const own = await run(trace, undefined, { ...gpus(4), queues });
    expect([own.result?.strategy, own.starts.small]).toEqual([FIFO, 150]);
    expect((await run(trace, TRAVERSE, { ...gpus(4), queues })).starts.small).toBe(20);

    const mixed = await run(TWO_TEAMS, undefined, { ...gpus(4), queues: [{ name: "a", strategy: FIFO }] });
    expect(mixed.result?.strategy).toBe("per-queue");
  });

  test("a parent's capability binds its children", async () => {
    const queues = [
      { name: "org", capability: { [GPU]: 2 } },
      { name: "a", parent: "org" },
      { name: "b", parent: "org" },
    ];
    const { starts } = await run(TWO_TEAMS, FIFO, { ...gpus(8), queues });
    expect(starts).toEqual({ loan: 0, loan2: 100, owner: 200 });
  });

  test("jobs that a closed queue or a parent would keep for ever are skipped", async () => {
    const queues = [{ name: "a", closed: true }, { name: "b" }, { name: "c", parent: "b" }];
    const { comparison } = await run(`${TWO_TEAMS}\nok,0,1,1,root`, FIFO, { ...gpus(4), queues });
    expect(comparison).toMatchObject({
      jobs: 1,
      skippedByCause: { "in a closed queue": 1, "in a parent queue": 2 },
    });
  });

  test("a preempted job begins again, and its lost work is reported", async () => {
    const queues = [{ name: "a", preemption: "reclaim" } as const];
    const { starts, result } = await run(TWO_TEAMS, FIFO, { ...gpus(4), queues });
    expect(starts).toEqual({ loan: 0, owner: 40, loan2: 50 });
    expect(result).toMatchObject({ preemptions: 1, lostWork: 39 * 2, maxWait: 49 });
    expect(result?.utilization).toBeCloseTo(420 / (4 * 150));
  });

  test("a queue that waits for its share has received less of it", async () => {
    // Queue a deserves 2 GPUs from 40 to 110, and holds them from 100.
    const { result } = await run(TWO_TEAMS, FIFO, gpus(4));
    expect(result?.byQueue.map((queue) => queue.shareReceived)).toEqual([expect.closeTo(1 / 7, 3), 1]);
    expect(result?.fairness).toBeCloseTo((8 / 7) ** 2 / (2 * (1 / 49 + 1)), 3);
  });
});

describe("figures", () => {
  test("waits, slowdown and utilization, in all and by size", async () => {
    // Waits are 0, 90 and 130. The last job ends at 350.
    const { result } = await run(THREE_JOBS, FIFO, gpus(4));
    expect(result).toMatchObject({
      meanWait: 220 / 3,
      p99Wait: 130,
      maxWait: 130,
      meanBoundedSlowdown: expect.closeTo((1 + 140 / 50 + 330 / 200) / 3),
      utilization: 600 / (4 * 350),
      bySize: [
        { size: "1 GPU", jobs: 1, meanWait: 130, utilization: 200 / (4 * 350) },
        { size: "2-4 GPUs", jobs: 2, meanWait: 45, maxWait: 90, utilization: 400 / (4 * 350) },
      ],
    });
  });

  test("slowdown counts a short job as 10 s long, and is never below 1", async () => {
    const { result } = await run("id,submit,duration\na,0,2\nb,0,98\nc,0,1", FIFO, { capacity: { cpu: 1 } });
    expect(result?.meanBoundedSlowdown).toBeCloseTo((1 + 100 / 98 + 101 / 10) / 3);
  });

  test("p99 is the wait that 99 jobs in 100 stay within", async () => {
    const { result } = await run(`submit,duration\n${"0,1\n".repeat(200)}`, FIFO, { capacity: { cpu: 1 } });
    expect(result).toMatchObject({ p99Wait: 197, maxWait: 199 });
  });

  test("the timeline has the use and the backlog of each step", async () => {
    const { result } = await run("submit,duration,gpus\n0,60,4\n0,60,1", FIFO, gpus(4));
    const halves = (first: number, second: number) => [...Array(60).fill(first), ...Array(60).fill(second)];
    expect(result?.timeline).toEqual({
      start: 0,
      step: 1,
      use: halves(1, 0.25),
      backlog: halves(1, 0),
      peakBacklog: halves(1, 0),
    });
  });

  test("the peak is the most that waited at once, however briefly", async () => {
    const { result } = await run(`submit,duration\n${"0,1\n".repeat(50)}100000,1`, FIFO, {
      capacity: { cpu: 1 },
    });
    expect(result?.timeline.peakBacklog).toEqual([49, ...Array(119).fill(0)]);
    expect(result?.timeline.backlog[0]).toBeLessThan(2);
  });

  test("by user, those who used most first, and for the lighter half together", async () => {
    const trace = "submit,duration,user\n0,5,cy\n0,100,ana\n0,1,di\n0,50,bo\n0,1,";
    const { result } = await run(trace, FIFO, { capacity: { cpu: 1 } });
    expect(result?.byUser.map(({ user, meanWait }) => [user, meanWait])).toEqual([
      ["ana", 5],
      ["bo", 106],
      ["cy", 0],
      ["di", 105],
    ]);
    expect(result?.lighterUsers).toMatchObject({ users: 2, jobs: 2, meanWait: 52.5 });
  });

  test("one user's flood does not decide the recommendation, which says who gains and what it weighed", async () => {
    // A trickle of small jobs keeps the big one out. Next day the flood sets the mean and the worst wait.
    const trickle = Array.from({ length: 20 }, (_, index) => `${index * 1800},3600,1,3600,bo`);
    const flood = Array(500).fill("86400,3600,1,3600,ana");
    const trace = await read(
      ["submit,duration,gpus,limit,user", "10,7200,8,7200,cy", ...trickle, ...flood].join("\n"),
    );
    const { results, recommendation } = compare(trace, { ...gpus(8), strategies: [TRAVERSE, "backfill"] });
    expect(results[0]?.maxWait).toBe(results[1]?.maxWait);
    expect(recommendation).toEqual({
      strategy: "backfill",
      tradeOff: expect.stringContaining(
        "Jobs of 8 GPUs gain most: their worst wait is 59.8 min instead of 10.5 h.",
      ),
      weighed: expect.stringContaining("each of 2 job sizes alike and each of 3 users alike"),
    });
  });

  test("where nothing waits, it keeps the default and says so", async () => {
    const { recommendation } = compare(await read(THREE_JOBS), { ...gpus(8), strategies: STRATEGY_NAMES });
    expect(recommendation).toMatchObject({
      strategy: TRAVERSE,
      tradeOff: expect.stringContaining("No job waits"),
    });
  });
});

test("strategies that are replayed only once have the results that each has by itself", async () => {
  const job = fc.tuple(
    fc.nat(2000),
    fc.integer({ min: 1, max: 2000 }),
    fc.integer({ min: 1, max: 8 }),
    fc.nat(1),
    fc.nat(1),
  );
  const priorities = fc.constantFrom([1, 1], [8, 8], [1, 8], [3, 4]);
  const cases = [
    fc.array(job, { minLength: 5, maxLength: 25 }),
    priorities,
    fc.boolean(),
    fc.boolean(),
  ] as const;
  const property = fc.asyncProperty(...cases, async (rows, levels, byQueue, legacyBlocking) => {
    const lines = rows.map(([submit, duration, size, queue, level]) =>
      [submit, duration, size, `q${queue}`, levels[byQueue ? queue : level]].join(),
    );
    const trace = await read(`submit,duration,gpus,queue,priority\n${lines.join("\n")}`);
    const startsUnder = (strategies) => {
      const starts = [];
      const onSchedule = (jobs) => starts.push([...jobs]);
      compare(trace, {
        ...gpus(8),
        queues: [{ name: "q0", preemption: "all" }],
        legacyBlocking,
        strategies,
        onSchedule,
      });
      return starts;
    };
    expect(startsUnder(STRATEGY_NAMES)).toEqual(STRATEGY_NAMES.flatMap((name) => startsUnder([name])));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("without priorities, eight strategies take five replays", async () => {
  expect(
    planComparison(await read(THREE_JOBS), { ...gpus(4), strategies: STRATEGY_NAMES }).variants,
  ).toHaveLength(5);
});

describe("fair share", () => {
  const FLOOD = `submit,duration,gpus,user\n${"0,100,1,ana\n".repeat(20)}50,100,1,bo`;

  test("is compared on and off in one run", async () => {
    const { results, recommendation } = compare(await read(FLOOD), {
      ...gpus(1),
      fairShare: ["none", "past-use"],
    });
    expect(results).toMatchObject([
      { strategy: TRAVERSE, fairShare: "none", lighterUsers: { meanWait: 1950 } },
      { strategy: TRAVERSE, fairShare: "past-use", lighterUsers: { meanWait: 50 } },
    ]);
    expect(recommendation).toMatchObject({ fairShare: "past-use" });
  });

  test("holds between queues too", async () => {
    const trace = await read(FLOOD.replace("user", "queue"));
    const [result] = compare(trace, { ...gpus(1), fairShare: ["past-use"] }).results;
    expect(result?.byQueue).toMatchObject([{ queue: "ana" }, { queue: "bo", maxWait: 50 }]);
  });

  test("gives way to submission order, with a note", async () => {
    const queues = [{ name: "default", fairShare: "past-use" } as const];
    const { results, notes } = compare(await read(FLOOD), {
      ...gpus(1),
      queues,
      strategies: ["creationtime-based-fifo", FIFO],
    });
    // Under FIFO, the one job of Ana's that already holds the line keeps its place.
    expect(results.map(({ lighterUsers }) => lighterUsers?.meanWait)).toEqual([1950, 150]);
    expect(notes).toEqual([expect.stringContaining("keep to submission order")]);
  });
});

test("a queue's default-time gives limits to jobs that have none, and jobs that outran it are counted", async () => {
  // Only its limit shows that "small" ends before "first" does.
  const trace = "id,submit,duration,gpus,queue\nfirst,0,100,2,long\nbig,10,500,4,long\nsmall,20,50,1,short";
  const queues = [
    { name: "root", defaultTime: 100 },
    { name: "short", defaultTime: 60 },
  ];
  const { starts, comparison } = await run(trace, "backfill", { ...gpus(4), queues });
  expect(starts).toEqual({ first: 0, small: 20, big: 100 });
  expect(comparison.notes).toEqual([expect.stringContaining("1 job ran longer than default-time")]);
});
