/** Other systems' exports, whose columns and rows are not always what they seem. */

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compare, readTrace } from "../../src/replay/index.js";
import { GPU, read, run } from "./support.js";

const FIFO = "priority-based-fifo";
const TEN = "2025-03-01T10:00:00";
const TEN_SECONDS = Date.UTC(2025, 2, 1, 10) / 1000;
const nodes = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ name: `n${index}`, capacity: { cpu: 48, [GPU]: 8 } }));

describe("the separator is that with which the file makes sense", () => {
  const nodeList = Array.from({ length: 40 }, (_, index) => `r${index}n1`).join();
  const xdmod = (id: number) =>
    `${id}|${id}|c|p|q|a|g|1|bo|2|${TEN}|${TEN}|${TEN}|${TEN}|01:00:00|0:0|COMPLETED|40|80|80|1Gn|cpu=80|cpu=80|02:00:00|${nodeList}|run`;

  test("though a job's nodes have more commas than its row has bars", async () => {
    expect((await read(`${xdmod(1)}\n${xdmod(2)}`)).jobs).toMatchObject([{ id: "1" }, { id: "2" }]);
  });

  test("though a title has more commas than the header has semicolons", async () => {
    expect((await read("submit;duration;a, b, c, d\n0;5;x")).jobs).toMatchObject([{ duration: 5 }]);
  });

  test("a damaged first row is not dropped in silence", async () => {
    const { notes } = await read(`0:0|COMPLETED|1\n${xdmod(2)}`);
    expect(notes).toEqual(["Ignored 1 line at the top, from '0:0|COMPLETED|1'."]);
  });
});

describe("sacct --delimiter", () => {
  const TITLES = "JobID JobName User Partition Submit Elapsed State ReqTRES AllocTRES NodeList".split(" ");
  const tres = "billing=8,cpu=8,gres/gpu=2,mem=1G,node=2";
  const row = (id: string, name: string, nodeList: string) => [
    id,
    name,
    "ana",
    "gpu",
    TEN,
    "01:00:00",
    "COMPLETED",
    "billing=1,cpu=1,node=1",
    tres,
    nodeList,
  ];

  test("any delimiter gives the same jobs, also where a name holds it", async () => {
    const usual = fc.constantFrom(",", ";", "\t", " ", "^|^", "::", "||", "_SEP_", "XXX", " | ", "§", "\x1f");
    const unusual = fc.string({ unit: fc.constantFrom(..."^|~#@%<>!"), minLength: 1, maxLength: 20 });
    const property = fc.asyncProperty(
      fc.oneof(usual, unusual),
      fc.boolean(),
      async (delimiter, isParsable) => {
        const rows = [TITLES, row("1", `a${delimiter}b`, "n1"), row("2", "lr=3", "n[1,3],m2")];
        const text = rows.map((cells) => cells.join(delimiter) + (isParsable ? delimiter : "")).join("\n");
        const request = { cpu: 8, memory: 2 ** 30, [GPU]: 2 };
        const job = { user: "ana", queue: "gpu", duration: 3600, demand: { request, span: 2 } };
        expect((await readTrace([text])).jobs).toMatchObject([job, job]);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("a spreadsheet may have saved it again", async () => {
    const { jobs } = await read(`JobID,Submit,Elapsed,State,AllocTRES\n1,${TEN},01:00,FAILED,"${tres}"`);
    expect(jobs).toMatchObject([{ duration: 60, demand: { request: { [GPU]: 2 } } }]);
  });

  test.each(["2025/03/01-10:00:00", "2025-03-01_10:00", "20250301T10:00:00", "01.03.2025 10:00"])(
    "a site's time format, %s",
    async (time) => {
      const { jobs } = await read(`JobID|Submit|Elapsed|NCPUS\n1|${time}|01:00|1`);
      expect(jobs).toMatchObject([{ submit: TEN_SECONDS }]);
    },
  );
});

describe("sacct --json", () => {
  const boxed = (number: number, set = true) => ({ set, infinite: false, number });
  const job = (id: number, changes = {}) => ({
    job_id: id,
    user: "ana",
    account: "lab",
    partition: "gpu",
    array: { job_id: 0, task_id: boxed(0, false) },
    state: { current: ["COMPLETED"] },
    steps: [{ time: { elapsed: 1 }, tres: {} }],
    time: { submission: TEN_SECONDS, start: TEN_SECONDS + 5, elapsed: 90, limit: boxed(30) },
    tres: {
      allocated: [
        { type: "cpu", name: "", count: 8 },
        { type: "mem", name: "", count: 1024 },
        { type: "gres", name: "gpu", count: 2 },
        { type: "gres", name: "gpu:a100", count: 2 },
      ],
      requested: [],
    },
    ...changes,
  });

  test("gives the jobs that --parsable2 gives, in old and new versions of Slurm", async () => {
    const old = {
      array: { job_id: 7, task_id: 0 },
      state: { current: "FAILED" },
      time: { ...job(0).time, limit: 0xffffffff },
    };
    const jobs = [job(1), job(8, old), job(3, { state: { current: ["RUNNING"] } })];
    const fromText = await read(`
      JobID|User|Partition|Submit|Elapsed|Timelimit|State|AllocTRES
      1|ana|gpu|${TEN}|01:30|30:00|COMPLETED|cpu=8,mem=1G,gres/gpu=2
      7_0|ana|gpu|${TEN}|01:30|UNLIMITED|FAILED|cpu=8,mem=1G,gres/gpu=2`);
    const trace = await read(JSON.stringify({ meta: {}, jobs }, null, 2));
    expect(trace.jobs).toEqual(fromText.jobs);
    expect(trace.skipped).toEqual({ "still running": 1 });
  });

  test("may be one long line, or several exports, and takes --column", async () => {
    const text = JSON.stringify({ jobs: Array.from({ length: 3000 }, (_, id) => job(id)) });
    const trace = await readTrace([text, "\n", JSON.stringify({ jobs: [job(0)] })], {
      columns: { queue: "account" },
    });
    expect(text.length).toBeGreaterThan(2 ** 20);
    expect([trace.jobs.length, trace.jobs[0]?.queue, trace.skipped]).toEqual([3000, "lab", { repeated: 1 }]);
  });

  test.each([
    [
      JSON.stringify({ jobs: [job(1), job(2)] }).slice(0, -30),
      "job 2 of its list: the JSON is damaged or cut short",
    ],
    [JSON.stringify({ jobs: [job(1), { job_id: 2, submit_time: 5 }] }), "job 2 of its list: time is missing"],
    ['{"items": []}', "JSON is read as sacct --json writes it"],
  ])("says what is wrong with other JSON: %#", async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});

describe("a column's values outweigh its name", () => {
  const day = "2020-06-01";

  test("a queue that is the wait gives way to the next candidate", async () => {
    const trace = await read(`
      job_id,vc,submit_time,start_time,duration,queue
      1,vcA,${day} 10:00:00,${day} 10:00:00,3600,0
      2,vcA,${day} 10:01:00,${day} 11:00:00,3600,3540`);
    expect(trace.jobs).toMatchObject([{ queue: "vcA" }, { queue: "vcA" }]);
    expect(trace.columns).toMatchObject({ used: { queue: ["vc"] }, leftOut: ["queue"] });
    expect(trace.notes).toEqual(["Column 'queue' was left out: it holds waiting times, not queues."]);
  });

  test("queues may still be numbered, and a column that the user names is taken", async () => {
    expect((await read("submit,start,duration,queue\n0,0,5,1\n0,9,5,2")).jobs[1]?.queue).toBe("2");
    const named = await read("submit,start,duration,queue\n0,9,5,9", { columns: { queue: "queue" } });
    expect(named.jobs[0]?.queue).toBe("9");
  });

  test.each([
    ["counts the wait", 4200, 3600],
    ["is in minutes", 60, 3600],
    ["is in milliseconds", 3_600_000, 3600],
    ["is merely different", 3000, 3000],
  ])("a duration that %s", async (_, stated, meant) => {
    const { jobs } = await read(
      `submit,start,end,duration\n${day} 09:50,${day} 10:00,${day} 11:00,${stated}`,
    );
    expect(jobs).toMatchObject([{ duration: meant }]);
  });

  test("a gpu column of models gives way to the count", async () => {
    const { jobs } = await read("submit,duration,gpu,gpu_count\n0,5,A100,4");
    expect(jobs[0]?.demand.request[GPU]).toBe(4);
  });
});

describe("resource columns", () => {
  test("requests and workers are read", async () => {
    const { starts } = await run(
      "job_name,gpu_model,cpu_request,gpu_request,worker_num,submit_time,duration\na,A10,6,1,16,0,60\nb,A10,6,1,16,0,60",
      FIFO,
      { nodes: nodes(2) },
    );
    expect(starts).toEqual({ a: 0, b: 60 });
  });

  test("one with a strange name gets a note, and a measurement does not", async () => {
    const { notes, columns } = await read("submit,duration,plan_gpu,cpu_time\n0,5,1,9");
    expect(notes).toEqual(["Column 'plan_gpu' was ignored. If it is gpus, add --column gpus=plan_gpu."]);
    expect(columns).toEqual({
      used: { submit: ["submit"], duration: ["duration"] },
      leftOut: ["plan_gpu", "cpu_time"],
    });
  });

  test.each(["gpu_num,node_num\na,0,9,16,2\nb,0,9,16,2", "gpus_per_node,nodes\na,0,9,8,2\nb,0,9,8,2"])(
    "a job on several nodes runs in as many parts: %j",
    async (rest) => {
      expect((await run(`id,submit,duration,${rest}`, FIFO, { nodes: nodes(3) })).starts).toEqual({
        a: 0,
        b: 9,
      });
    },
  );
});

describe("rows that are no job of their own are counted", () => {
  const header = "JobID|Submit|Start|Elapsed|State|NCPUS";

  test("a job in two exports runs once, and a requeued one twice", async () => {
    const first = `1|${TEN}|${TEN}|10:00|REQUEUED|1`;
    const trace = await read(
      [header, first, header, first, `1|${TEN}|2025-03-01T11:00:00|10:00|COMPLETED|1`].join("\n"),
    );
    expect([trace.jobs.length, trace.skipped]).toEqual([2, { repeated: 1 }]);
  });

  test.each([
    ["job_id,submit,duration\n1,0,5\n2,0,5\n1,0,5", 2],
    ["id,submit,duration\n1,0,5\nid,submit,duration\n1,0,5", 1],
    ["job_id,worker,submit,duration\n1,a,0,5\n1,b,0,5", 2],
    ["job_name,submit,duration\nsweep,0,5\nsweep,0,5", 2],
    ["submit,duration\n0,5\n0,5", 2],
  ])("%j has %i jobs", async (text, count) => {
    expect((await read(text)).jobs.length).toBe(count);
  });

  test("steps show by their empty fields where there is no JobID", async () => {
    const trace = await read(`User|Submit|Elapsed|AllocTRES\na|${TEN}|01:00|cpu=8\n|${TEN}|01:00|cpu=8`);
    expect([trace.jobs.length, trace.notes]).toEqual([1, ["Ignored 1 row for steps of jobs."]]);
  });

  test("SWF's parts are summed up by the job's own line, or else added", async () => {
    const line = (job: number, runTime: number, status: number) =>
      `${job} 0 0 ${runTime} 4 -1 -1 4 -1 -1 ${status} 1 1 1 1 1 -1 -1`;
    const trace = await read(
      [line(1, 200, 1), line(1, 100, 2), line(1, 100, 3), line(2, 10, 2), line(2, 20, 4)].join("\n"),
    );
    expect(trace.jobs).toMatchObject([
      { id: "1", duration: 200 },
      { id: "2", duration: 30 },
    ]);
    expect(trace.notes).toEqual(["Took 4 rows with status 2 to 4 as parts of jobs."]);
  });

  test("rows may be open at either end", async () => {
    const trace = await read(`
      instance_sn,gpu_request,creation_time,scheduled_time,deletion_time
      before,1,,,40
      whole,1,10.0,12.0,500.0
      after,1,10.0,12.0,
      zero,1,10.0,12.0,0
      never,1,10.0,,30`);
    expect(trace.jobs).toMatchObject([{ id: "whole", duration: 488 }]);
    expect(trace.skipped).toEqual({ "begun before the trace": 1, "still running": 2, "that never ran": 1 });
  });
});

test("PBS accounting is refused by name", async () => {
  await expect(read("03/01/2025 11:00:00;E;1.srv;user=u1 queue=gpu")).rejects.toThrow("PBS accounting");
});

test("a queue that differs from a configured one only in letter case is that queue, with a note", async () => {
  const queues = [{ name: "gpu", capability: { cpu: 1 } }];
  const { results, notes } = compare(await read("submit,duration,queue\n0,5,GPU\n0,5,GPU"), {
    capacity: { cpu: 8 },
    queues,
  });
  expect(results).toMatchObject([{ maxWait: 5, byQueue: [{ queue: "gpu" }] }]);
  expect(notes).toEqual([expect.stringContaining("'GPU' was taken for 'gpu'")]);
});
