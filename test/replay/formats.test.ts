import { describe, expect, test } from "vitest";
import { historyCsv } from "../../src/replay/history.js";
import { readTrace } from "../../src/replay/index.js";
import { GPU, read } from "./support.js";

const GIB = 2 ** 30;

describe("SWF", () => {
  const swf = `
    ; MaxNodes: 4
    ; MaxProcs: 32
    ; Note: queue, user, submit and duration are fields
    1  0  5 100  8 -1 -1 16 300 -1 1 7 2 -1 3 1 -1 -1
    2 10  5 400 -1 -1 -1  4 300 -1 1 -1 2 -1 4 1 -1 -1
    3 20  5  50  2 -1 -1  2  -1 -1 1 7 2 -1 3 1 -1 -1
    4 30  5   0  2 -1 -1  2 300 -1 5 7 2 -1 3 1 -1 -1
    5 40  5  50 -1 -1 -1 -1 300 -1 1 7 2 -1 3 1 -1 -1`;

  test("takes allocated CPUs, else requested, and a limit that is never below the run time", async () => {
    expect((await read(swf)).jobs).toMatchObject([
      { id: "1", submit: 0, duration: 100, limit: 300, user: "7", demand: { request: { cpu: 8 } } },
      { id: "2", submit: 10, duration: 400, limit: 400, user: undefined, demand: { request: { cpu: 4 } } },
      { id: "3", limit: undefined, queue: "default", priority: 1 },
    ]);
  });

  test("the machine is MaxProcs, not MaxNodes", async () => {
    expect((await read(swf)).machine).toEqual({ cpu: 32 });
  });

  test("counts skipped rows by cause", async () => {
    expect((await read(swf)).skipped).toEqual({ "without a positive duration": 1, "without a CPU count": 1 });
  });

  test("has queues only when asked", async () => {
    const { jobs } = await read(swf, { columns: { queue: "queue" } });
    expect(jobs.map((job) => job.queue)).toEqual(["queue-3", "queue-4", "queue-3"]);
    await expect(read(swf, { columns: { cpus: "x" } })).rejects.toThrow("SWF has fixed columns");
  });

  test.each([
    ["6 50 5 10 2", "jobs.csv:9: an SWF job has 18 fields, and this line has 5."],
    ["6 50 5 ten 2 -1 -1 2 300 -1 1 7 2 -1 3 1 -1 -1", "jobs.csv:9: field 4 (run time) is 'ten'"],
  ])("names the line of '%s'", async (line, message) => {
    await expect(read(`${swf}\n${line}`)).rejects.toThrow(message);
  });
});

describe("sacct", () => {
  const header = "JobID|JobName|User|Partition|Account|Submit|Elapsed|Timelimit|State|AllocTRES";
  const job = (id: string, rest: string, name = "train") =>
    `${id}|${name}|ana|gpu|lab|2024-01-31T10:00:00|${rest}`;

  test("takes a job's totals from its TRES", async () => {
    const tres = "billing=12,cpu=12,gres/gpu=4,gres/gpu:a100=4,gres/gpumem=8G,mem=62.50G,node=2";
    const { jobs } = await read(`${header}\n${job("7_3", `1-02:00:03|2-00:00:00|CANCELLED by 5|${tres}`)}`);
    expect(jobs).toEqual([
      {
        id: "7_3",
        submit: Date.UTC(2024, 0, 31, 10) / 1000,
        duration: 93_603,
        limit: 172_800,
        priority: 1,
        queue: "gpu",
        user: "ana",
        demand: { request: { cpu: 12, memory: 62.5 * GIB, [GPU]: 4 }, replicas: 1, span: 2 },
      },
    ]);
  });

  test("adds up typed GPUs where a site tracks only those", async () => {
    const { jobs } = await read(
      `${header}\n${job("1", "10:00|UNLIMITED|FAILED|cpu=1,gres/gpu:t4=1,gres/gpu:l4=2")}`,
    );
    expect(jobs).toMatchObject([{ duration: 600, limit: undefined, demand: { request: { [GPU]: 3 } } }]);
  });

  test("steps are no jobs, and jobs that never ran or still run are skipped", async () => {
    const trace = await read(
      [
        header,
        job("1", "00:01:00|Partition_Limit|COMPLETED|cpu=1"),
        job("1.batch", "00:01:00||COMPLETED|cpu=1"),
        job("1.0", "00:01:00||COMPLETED|cpu=1"),
        job("2_[1-9%2]", "00:00:00|01:00:00|PENDING|"),
        job("3", "00:05:00|01:00:00|RUNNING|cpu=1"),
      ].join("\n"),
    );
    expect(trace.jobs).toMatchObject([{ id: "1", limit: undefined }]);
    expect(trace.skipped).toEqual({ "without a positive duration": 1, "still running": 1 });
    expect(trace.notes).toEqual(["Ignored 2 rows for steps of jobs."]);
  });

  test.each(["a|b|c", '"half quoted', "it's"])("a job may be called %s", async (name) => {
    const { jobs } = await read(`${header}\n${job("1", "00:01:00|01:00:00|COMPLETED|cpu=2", name)}`);
    expect(jobs).toMatchObject([{ user: "ana", duration: 60, demand: { request: { cpu: 2 } } }]);
  });

  test.each([
    ["in the middle", "JobID|SubmitLine|Submit|Elapsed|NCPUS", "1|COMMAND|TIME|01:00|2", "2|x|TIME|01:00|3"],
    ["at the end", "JobID|Submit|Elapsed|NCPUS|SubmitLine", "1|TIME|01:00|2|COMMAND", "2|TIME|01:00|3|x"],
  ])("a command of several lines may stand %s", async (_, ...lines) => {
    const text = lines.join("\n").replace("COMMAND", "sbatch --wrap 'make\n\nls | wc\n'");
    for (const time of ["2024-01-31T10:00:00", "1706695200"]) {
      expect((await read(text.replaceAll("TIME", time))).jobs).toMatchObject([
        { id: "1", submit: 1_706_695_200, duration: 60, demand: { request: { cpu: 2 } } },
        { id: "2", submit: 1_706_695_200, duration: 60, demand: { request: { cpu: 3 } } },
      ]);
    }
  });

  test.each([
    ["JobID|JobName|Submit|Elapsed|NCPUS\n1|a", "jobs.csv:2: this row is cut short."],
    [
      "JobID|JobName|Submit|Elapsed|NCPUS\n1|a\n2|b|2024-01-31T10:00:00|01:00|1",
      "jobs.csv:2: this row is cut",
    ],
    ["JobID|Submit|Elapsed|NCPUS|JobName\n1|2024-01", "jobs.csv:2: the header has 5 columns"],
  ])("a row that was cut short is not taken for such a command: %j", async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  test("a job can arrive when it became eligible, and AllocGRES counts all its nodes", async () => {
    const text = `
      JobID|Submit|Eligible|Elapsed|NCPUS|NNodes|AllocGRES
      1|2024-01-31T09:00:00|2024-01-31T10:00:00|01:00|8|2|gpu:4
      2|2024-01-31T09:00:00|Unknown|00:00|8|2|`;
    expect(await read(text, { columns: { submit: "eligible" } })).toMatchObject({
      jobs: [{ submit: 1_706_695_200, demand: { request: { [GPU]: 4 } } }],
      skipped: { "without a positive duration": 1 },
    });
  });

  test.each([
    ["4Gn", 8 * GIB],
    ["1Gc", 8 * GIB],
    ["8192M", 8 * GIB],
    ["2147484672Mn", 8 * GIB],
  ])("without TRES, ReqMem %s on 2 nodes with 8 CPUs is 8Gi", async (memory, bytes) => {
    const { jobs } = await read(`
      JobID|Submit|ElapsedRaw|TimelimitRaw|NCPUS|NNodes|ReqMem|ReqGRES|
      1|2024-01-31T10:00:00|90|30|8|2|${memory}|gpu:v100:2|`);
    expect(jobs).toMatchObject([
      { duration: 90, limit: 1800, demand: { request: { memory: bytes, [GPU]: 4 } } },
    ]);
  });

  test("XDMoD's layout needs no header", async () => {
    const times = "2016-12-22T07:00:00|2016-12-22T07:00:00|2016-12-22T07:00:05|2016-12-22T08:00:05";
    const line = `9|9|c|part|qos|acct|grp|1|bo|2|${times}|01:00:00|0:0|COMPLETED|1|4|4|1Gn|cpu=4|cpu=4,gres/gpu=1|02:00:00|n1|a|b`;
    expect((await read(line)).jobs).toMatchObject([
      { id: "9", queue: "part", user: "bo", duration: 3600, limit: 7200, demand: { request: { [GPU]: 1 } } },
    ]);
  });

  test("another column can be the queue, or none", async () => {
    const text = `${header}\n${job("1", "00:01:00||COMPLETED|cpu=1")}`;
    expect((await read(text, { columns: { queue: "account" } })).jobs[0]?.queue).toBe("lab");
    expect((await read(text, { columns: { queue: "" } })).jobs[0]?.queue).toBe("default");
  });

  test.each([
    ["JobID|JobName|Partition|AllocCPUS|State\n1|a|b|1|COMPLETED", "there is no Submit column"],
    ["JobID    JobName  Partition\n-------- -------- ---------", "--parsable2"],
    ["1|ana|2024-01-31T10:00:00|00:01:00", "needs its header"],
  ])("says how to export it properly: %s", async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});

test("openb: a fraction of a GPU, models, and pods that never ran", async () => {
  const trace = await read(`
    name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
    a,700,1024,1,460,T4|P100,LS,Running,10,500,100
    b,8000,2048,2,1000,,BE,Failed,20,70,20
    c,1000,1024,0,0,,BE,Pending,30,90,`);
  expect(trace.jobs).toMatchObject([
    {
      submit: 10,
      duration: 400,
      demand: { request: { cpu: 0.7, memory: GIB, [GPU]: 0.46 }, gpuModels: ["T4", "P100"] },
    },
    { submit: 20, duration: 50, demand: { request: { cpu: 8, [GPU]: 2 }, gpuModels: undefined } },
  ]);
  expect(trace.skipped).toEqual({ "that never ran": 1 });
});

test("Philly: unsorted rows are numbered in the file's order, and the cluster is the queue", async () => {
  const { jobs } = await read(`
    timestamp,duration,num_gpus,gpu_time,cluster
    2017-10-09 07:00:00,66.0,16,1056.0,aa11
    2017-10-09 06:00:00,10.0,1,10.0,bb22`);
  expect(jobs).toMatchObject([
    { id: "2", submit: Date.UTC(2017, 9, 9, 6) / 1000, queue: "bb22", limit: undefined },
    { id: "1", duration: 66, queue: "aa11", demand: { request: { [GPU]: 16 }, span: "as-needed" } },
  ]);
});

describe("our own CSV", () => {
  test("a job asks for 1 CPU and has priority 1 unless told", async () => {
    expect((await read("id,submit,duration\na,0,5")).jobs).toMatchObject([
      { priority: 1, queue: "default", limit: undefined, demand: { request: { cpu: 1 }, replicas: 1 } },
    ]);
  });

  test("a limit below the duration is raised to it, and an empty one is none", async () => {
    const { jobs } = await read("id,submit,duration,limit\na,0,50,10\nb,0,50,\nc,0,50,1h");
    expect(jobs.map((job) => job.limit)).toEqual([50, undefined, 3600]);
  });

  test("jobs with equal requests share one demand", async () => {
    const { jobs } = await read("id,submit,duration,gpus\na,0,5,2\nb,1,9,2");
    expect(jobs[0]?.demand).toBe(jobs[1]?.demand);
  });

  test("knows common column names, and the units in them", async () => {
    const { jobs } = await read(
      "Job ID,Arrival Time,Run time (min),num_gpus,mem_gib,Owner\na,5,1.5,2,16,ana",
    );
    expect(jobs).toMatchObject([
      { id: "a", submit: 5, duration: 90, user: "ana", demand: { request: { [GPU]: 2, memory: 16 * GIB } } },
    ]);
  });

  test("start and end stand in for a duration", async () => {
    expect((await read("submit,start,end\n0,10,35")).jobs).toMatchObject([{ duration: 25 }]);
  });

  test("other columns and units can be named", async () => {
    const options = { columns: { submit: "t", duration: "length" }, units: { duration: "h", submit: "ms" } };
    expect((await read("t,length\n1500,2", options)).jobs).toMatchObject([{ submit: 1.5, duration: 7200 }]);
  });

  test("a misspelt column gets a note with the likely name", async () => {
    const { notes } = await read("id,submit,duration,priorty\na,0,5,9");
    expect(notes).toEqual([
      "Column 'priorty' was ignored. If it is priority, add --column priority=priorty.",
    ]);
  });

  test("history reads back as the runs, with formulas guarded on the way", async () => {
    const ran = {
      id: "7",
      queue: "lab",
      user: '=cmd|"x",y',
      priority: -2,
      name: "train",
      state: "failed",
      queuedAt: 1_700_000_000.25,
      startedAt: 1_700_000_010,
      finishedAt: 1_700_000_012.5,
      resources: { cpu: 0.5, memory: GIB, [GPU]: 2 },
      replicas: 3,
      limit: 60,
    };
    const lines = [];
    for await (const line of historyCsv([[], [ran]])) lines.push(line);
    expect(lines[1]).toBe(
      `7,2023-11-14T22:13:20.250Z,2.5,0.5,${GIB},2,3,-2,lab,"'=cmd|""x"",y",60,2023-11-14T22:13:30.000Z,failed,train,\n`,
    );
    expect((await readTrace(lines)).jobs).toEqual([
      {
        id: "7",
        submit: ran.queuedAt,
        duration: 2.5,
        limit: 60,
        priority: -2,
        queue: "lab",
        user: ran.user,
        demand: { request: ran.resources, replicas: 3 },
      },
    ]);
  });
});
