import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { compare, readTraceFile } from "../../src/replay/index.js";

const MAIN = resolve("dist/cli/main.js");
const EXAMPLE = resolve("examples/synthetic-gpu-jobs.csv");
const folder = mkdtempSync(join(tmpdir(), "headway-simulate-"));
afterAll(() => rmSync(folder, { recursive: true }));

const JOBS =
  "id,submit,duration,gpus,queue\nfirst,0,100,2,lab\n=big,10,50,4,lab\n007,20,200,1,lab\nhuge,0,1,9,lab\n";
save("jobs.csv", JOBS);

function save(name: string, content: string | Uint8Array) {
  writeFileSync(join(folder, name), content);
}

function simulate(args: string, { input = "", heapMib = 1024 } = {}) {
  const command = [`--max-old-space-size=${heapMib}`, MAIN, "simulate", ...args.split(" ")];
  return spawnSync(process.execPath, command, { cwd: folder, encoding: "utf8", input });
}

test("-o json has the figures of each strategy, under its own name", () => {
  const { stdout, status } = simulate("- --gpus 4 --strategy FIFO,round-robin -o json", { input: JOBS });
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    jobs: 3,
    skipped: 1,
    results: [
      { strategy: "priority-based-fifo", meanWait: 220 / 3, p99Wait: 130, maxWait: 130, utilization: 3 / 7 },
      { strategy: "priority-based-traverse", meanWait: 70, meanBoundedSlowdown: expect.closeTo(2.4) },
    ],
  });
});

test("--schedule keeps ids as they are, unless a spreadsheet would run them", () => {
  save(
    "queue.yaml",
    "apiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\nmetadata: {name: lab}\nspec: {dequeueStrategy: fifo}",
  );
  expect(simulate("jobs.csv --gpus 4 -f queue.yaml --schedule out.csv").status).toBe(0);
  expect(readFileSync(join(folder, "out.csv"), "utf8")).toBe(
    "job,queue,submit,start,end\nfirst,lab,0,0,100\n'=big,lab,10,100,150\n007,lab,20,150,350\n",
  );
});

test.each([
  ["nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\nx,8000,1024,2,T4\ny,8000,1024,2,T4\n"],
  [
    "nodes.yaml",
    `apiVersion: v1\nkind: List\nitems:\n${["x", "y"]
      .map(
        (name) =>
          `- {apiVersion: v1, kind: Node, metadata: {name: ${name}}, status: {allocatable: {cpu: 8, memory: 1Gi, nvidia.com/gpu: 2}}}`,
      )
      .join("\n")}`,
  ],
])("--nodes reads %s", (name, content) => {
  save(name, content);
  expect(JSON.parse(simulate(`jobs.csv --nodes ${name} -o json`).stdout)).toMatchObject({
    jobs: 2,
    nodes: 2,
    capacity: { cpu: 16, memory: 2 ** 31, "nvidia.com/gpu": 4 },
    skippedByCause: { oversized: 2 },
  });
});

test("the example compares all strategies, recommends one and writes a report", () => {
  const { stdout, stderr } = simulate(`${EXAMPLE} --gpus 64 --strategy all --report report.html`);
  expect(stdout).toMatch(/STRATEGY +MEAN WAIT +P99 WAIT +MAX WAIT +SLOWDOWN +UTILIZATION +WEIGHED WAIT\n/);
  expect(stdout).toMatch(/^USER [\s\S]*JOB SIZE[\s\S]*Recommended: \w+/);
  expect(stderr).toBe("Wrote the report to report.html.\n");
  expect(readFileSync(join(folder, "report.html"), "utf8")).toContain("Mean against worst wait");
});

test("a trace that is big enough for threads gives the results that one thread does", async () => {
  const rows = Array.from(
    { length: 10_000 },
    (_, id) => `${id * 40},${1 + ((id * 37) % 90)},${1 + (id % 4)},90`,
  );
  save("long.csv", `submit,duration,gpus,limit\n${rows.join("\n")}`);
  const strategies = ["priority-based-fifo", "priority-based-traverse", "backfill"];
  const inTurn = compare(await readTraceFile(join(folder, "long.csv")), {
    capacity: { "nvidia.com/gpu": 4 },
    strategies,
  });
  expect(JSON.parse(simulate(`long.csv --gpus 4 --strategy ${strategies} -o json`).stdout)).toEqual(inTurn);
});

test("the example is what its generator makes", () => {
  const made = execFileSync(process.execPath, ["examples/synthetic-gpu-jobs.js"], { encoding: "utf8" });
  expect(made).toBe(readFileSync(EXAMPLE, "utf8"));
});

test("a queue's name stays text in the terminal", () => {
  const { stdout } = simulate("- --cpus 1", { input: "submit,duration,queue\n0,5,\x1b[2Jx\n0,5,y" });
  expect(stdout).toContain("\\u001b[2Jx");
  expect(stdout).not.toContain("\x1b");
});

test.each([
  ["jobs.csv", "Add --gpus N"],
  ["missing.csv --gpus 4", "Cannot read missing.csv: there is no such file."],
  ["jobs.csv --gpus 4 --strategy best", "The valid names are creationtime-based-fifo"],
  ["jobs.csv --gpus 4 --strategy all --schedule out.csv", "one strategy"],
  ["jobs.csv --gpus 4 --schedule ./jobs.csv", "it is one of the inputs"],
  ["jobs.csv --gpus 4 --report nowhere/report.html", "there is no such folder"],
  ["jobs.csv --gpus 4 --report jobs.csv/report.html", "there is no such folder"],
  ["jobs.csv --gpus 4 --schedule out --report ./out", "the schedule goes there"],
  ["jobs.csv --gpus 4 --schedule -", "name a file"],
  ["- --gpus 4 -f -", "Only one file can be read from stdin."],
  ["jobs.csv --gpus 4 --nodes jobs.csv", "cannot be used with"],
  ["jobs.csv --nodes jobs.csv", "jobs.csv holds no nodes"],
  ["jobs.csv --gpus 4 --column queue=queu", "Did you mean 'queue'?"],
  ["jobs.csv --gpus 4 --unit duration=GiB", "'GiB' is not a unit of duration"],
])("simulate %s is refused", (args, message) => {
  expect(simulate(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

describe("in a heap of 64 MiB", () => {
  const rows = (header: string, count: number, row: (index: number) => string) =>
    `${header}\n${Array.from({ length: count }, (_, index) => row(index)).join("\n")}`;
  const capped = (flags: string, content: string | Uint8Array) => {
    save("big", content);
    return simulate(`big ${flags} -o json`, { heapMib: 64 });
  };
  const NOTE = "x".repeat(10_000);
  const NAME = "x".repeat(500);
  const ON_NODES = "--nodes two-nodes.csv";
  save("two-nodes.csv", "name,cpus\na,64\nb,64");

  test.each([
    ["one huge line", "--cpus 1", () => gzipSync("x".repeat(1e8)), "longer than the limit of 1 MiB"],
    ["endless padding", "--cpus 1", () => gzipSync(JOBS + `${" ".repeat(1e5)}\n`.repeat(1000)), "200 times"],
    ["too many jobs at once", "--cpus 1", () => rows("submit,duration", 1e5, () => "0,1"), "all that waits"],
    ["too many jobs", "--cpus 1", () => rows("submit,duration", 3e5, () => "0,1"), "memory for only"],
    [
      "long names",
      "--cpus 1",
      () => rows("id,user,submit,duration", 6e4, (index) => `${NAME}${index},${NAME}${index},0,1`),
      "memory for only",
    ],
    [
      "no two jobs alike",
      "--memory 1Ti",
      () => rows("submit,duration,memory", 3e4, (index) => `0,1,${1e9 + index}`),
      "of so many sizes",
    ],
    [
      "many sizes of huge gang",
      ON_NODES,
      () => rows("submit,duration,replicas", 100, (index) => `0,1,${50_000 + index}`),
      "of so many sizes",
    ],
    [
      "a burst of gangs",
      ON_NODES,
      () => rows("submit,duration,replicas", 3e4, () => "0,1,64"),
      "all that waits",
    ],
    [
      "unclear numbers",
      "--cpus 1",
      () => rows("submit;duration;note", 8000, () => `0;1.500;${NOTE}`),
      "--decimal",
    ],
  ])("%s: a refusal, not a crash", (_, flags, content, message) => {
    expect(capped(flags, content())).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });

  test("100,000 jobs are replayed, if few wait at once", () => {
    const content = rows("submit,duration", 1e5, (index) => `${index},1`);
    expect(JSON.parse(capped("--cpus 1", content).stdout)).toMatchObject({ jobs: 1e5 });
  });

  test("a file bigger than the heap is replayed, if its jobs fit", () => {
    const content = rows("id,submit,duration,note", 8000, (index) => `a-long-job-name-${index},0,1,${NOTE}`);
    expect(JSON.parse(capped("--cpus 1", content).stdout)).toMatchObject({
      jobs: 8000,
      results: [{ maxWait: 7999 }],
    });
  });
});
