import { once } from "node:events";
import { realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { expect, test } from "vitest";
import { resultOf, until } from "../support/server.js";
import { gpus, lab, UNTIL_FINISHED } from "./support.js";

test("submit prints the id alone, and the command gets its exact arguments, directory and environment", async () => {
  const { server, run, ok } = await lab();
  const script = 'printf "[%s]" "$@" "$PWD" "$SECRET" "$HEADWAY_JOB_ID"';
  const args = ["sh", "-c", script, "sh", "a b", "", "--help", "--", "$HOME", "é\n"];

  const { stdout } = await run("submit --wait --", args, { env: { SECRET: "hunter2" } });

  expect(stdout).toBe("1\n");
  expect(await ok("logs 1")).toBe(`[a b][][--help][--][$HOME][é\n][${realpathSync(server.dir)}][hunter2][1]`);
  expect((await ok("why 1 -o json")) + server.log).not.toContain("hunter2");
});

test("--env sets a variable over the caller's own, and a job without -q goes to the one leaf that names its user", async () => {
  const { server, ok } = await lab();
  await server.api("POST", "/queues", { name: "mine", users: [userInfo().username] });
  await ok("submit --wait --env HOME=/a,b=c --env PATH -- printenv HOME");
  expect(await ok("logs 1")).toBe("/a,b=c");
  expect((await server.job("1")).queue).toBe("mine");
});

test("flags after the command are the command's, with a warning for ours unless -- came first", async () => {
  const { run, json } = await lab();
  expect(await run("submit --wait echo --gpus 9")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("--gpus comes after the command"),
  });
  expect(await json("logs 1")).toEqual({ id: "1", log: "--gpus 9\n" });
  expect((await run("submit echo --time=1h")).stderr).toContain("--time comes after");
  expect((await run("submit --cpus 1 -- echo --gpus 9")).stderr).toBe("");
  expect((await run("submit -- echo --gpus 9")).stderr).toBe("");
  expect((await run("submit echo --epochs 9")).stderr).toBe("");
});

test("jobs -q of a parent lists the jobs below it, and an empty list names its filter", async () => {
  const { server, run, json } = await lab();
  const queues = [
    { name: "org" },
    { name: "team", parent: "org" },
    { name: "a", parent: "team" },
    { name: "b", parent: "org" },
    { name: "idle" },
  ];
  await server.api("POST", "/apply", { queues });
  for (const queue of ["a", "b", "default"]) await server.submit(UNTIL_FINISHED, { queue });

  expect(await json("jobs -q org")).toMatchObject([{ id: "1" }, { id: "2" }]);
  expect(await json("jobs -q org --last 1")).toMatchObject([{ id: "2" }]);
  expect(await json("jobs -q team")).toMatchObject([{ id: "1" }]);
  expect(await json("jobs -q root")).toHaveLength(3);
  expect((await run("jobs -q idle -u analyst")).stderr).toMatch(
    /^No job of analyst in queue idle is waiting/,
  );
});

test("jobs -o json gives every promised field, and finished jobs only with --all", async () => {
  const { ok, json } = await lab();
  await ok("submit --wait -- true");
  await ok(
    "submit --name train -p -3 --cpus 500m --memory 1GiB --gpus 2 --time 1h30m -- sh -c",
    UNTIL_FINISHED,
  );

  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT.*Z$/);
  expect(await json("jobs")).toMatchObject([
    {
      id: "2",
      name: "train",
      queue: "default",
      user: expect.any(String),
      state: "running",
      priority: -3,
      submittedAt: time,
      startedAt: time,
      finishedAt: null,
      exitCode: null,
      resources: { cpu: 0.5, memory: 2 ** 30, "nvidia.com/gpu": 2 },
      limit: 5400,
      position: null,
      reason: null,
      estimatedStart: null,
    },
  ]);
  expect((await json("jobs --all"))[0]).toMatchObject({
    id: "1",
    state: "succeeded",
    exitCode: 0,
    priority: 1,
    resources: { cpu: 1 },
  });
  expect(await json("jobs --all --last 1")).toMatchObject([{ id: "2" }]);
  expect(await json("jobs --state failed")).toEqual([]);
});

test("why and jobs name a waiting job's place, its blocker and its expected start", async () => {
  const { server, ok, json } = await lab();
  await server.api("POST", "/queues", { name: "research", strategy: "fifo" });
  await server.submit(UNTIL_FINISHED, { queue: "research", limit: 600, ...gpus(1) });
  await server.submit("true", { queue: "research", name: "pretrain", limit: 600, ...gpus(4) });
  await server.submit("true", { queue: "research", name: "sweep", ...gpus(1) });

  expect((await ok("why 3")).split("\n")).toEqual([
    "Job 3 (sweep) is 2nd in queue research (priority-based-fifo).",
    expect.stringMatching(/job 2 \(pretrain\) holds the line.*needs 4 GPUs and 3 are free/),
    expect.stringMatching(/^Expected start: .*\d\d:\d\d, if running jobs use their limits/),
    `Directory: ${server.dir}`,
  ]);
  expect(await json("why 3")).toMatchObject({ position: 2, reason: { code: "Blocked", blockedBy: "2" } });
  expect(await ok("why 1")).toMatch(/is running in queue research.*\n.*with GPU 0\. Its limit is 10m\./);
  expect(await ok("jobs -q research")).toMatch(/^3 +sweep +research .* pending .* 2 .*Blocked: /m);
});

test("submit --dry-run says when the job would start, and submits nothing", async () => {
  const { server, ok, json } = await lab();
  await server.submit(UNTIL_FINISHED, { limit: 600, ...gpus(3) });
  const limitEnds = Date.parse((await server.job("1")).startedAt) + 600_000;

  expect(await ok("submit --dry-run --gpus 1 -- true")).toMatch(/^It would start now in queue default/);
  expect(await ok("submit --dry-run --gpus 2 -- true")).toMatch(
    /would be 1st.*\n.*2 GPUs.*\nExpected start: .*\d\d:\d\d/,
  );
  const { estimate } = JSON.parse(await ok("submit --dry-run --gpus 2 -o json -- true"));
  expect(Math.abs(Date.parse(estimate.start) - limitEnds)).toBeLessThan(1000);
  expect(await json("jobs --all")).toHaveLength(1);
});

test("wait, --wait and logs -f return the job's exit code: of several, the first that isn't 0", async () => {
  const { server, run } = await lab();
  expect(await run("submit --wait -- sh -c", ["echo out; exit 7"])).toMatchObject({ code: 7, stdout: "1\n" });
  expect(await run("logs -f 1")).toMatchObject({ code: 7, stdout: "out\n" });
  await server.submit("true");
  await server.submit("exit 3");

  const { code, stdout, stderr } = await run("wait 2 3 1");
  expect({ code, stdout }).toEqual({ code: 3, stdout: "" });
  expect(stderr).toMatch(/^Job 3 .* failed with exit code 3.*\nJob 1 .* failed with exit code 7/);
});

test("a cancelled job never counts as a success, and its dependant ends with the cause", async () => {
  const { server, run, ok } = await lab();
  await server.submit(`trap 'exit 0' TERM; echo ready; ${UNTIL_FINISHED}`);
  await ok("submit --after 1 -- true");
  await until(() => server.output("1"));

  await ok("cancel 1");

  expect((await run("wait 1")).code).not.toBe(0);
  expect(await run("wait 2")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/before it started\. .*job 1/i),
  });
});

test("an array's id stands for all its jobs", async () => {
  const { run, ok, json } = await lab();
  const id = await ok("submit --array 0-6:2%2 -- sh -c", "exit $HEADWAY_ARRAY_INDEX");

  expect((await run(`wait ${id}`)).code).toBe(2);
  expect(await ok(`why ${id}`)).toMatch(/^Job 1_2 .* failed/);
  expect((await json(`jobs ${id}`)).map((job) => [job.array.index, job.exitCode])).toEqual([
    [0, 0],
    [2, 2],
    [4, 4],
    [6, 6],
  ]);
});

test("replicas start together, each with a log of its own, and retries run a failed job again", async () => {
  const { ok } = await lab();
  await ok("submit --wait --replicas 2 -- sh -c", "echo $RANK of $WORLD_SIZE");
  expect(await ok("logs --replica 1 1")).toBe("1 of 2");
  await ok("submit --wait --retries 1 -- sh -c", "[ -e tried ] || { touch tried; exit 1; }");
});

test("hold, release and priority move a job in its line", async () => {
  const { server, ok } = await lab();
  await server.submit(UNTIL_FINISHED, gpus(4));
  await server.submit("true", gpus(4));
  await server.submit("true", gpus(4));

  await ok("hold 2");
  expect(await server.job("2")).toMatchObject({ position: 2, reason: { code: "Held" } });
  await ok("release 2");
  expect(await server.job("2")).toMatchObject({ position: 1, reason: { code: "Resources" } });
  await ok("priority 2 -5");
  expect(await server.job("2")).toMatchObject({ position: 2, priority: -5 });
});

test("a wrong id among several does not spare the others from cancel", async () => {
  const { server, refused } = await lab();
  await server.submit(UNTIL_FINISHED);
  expect(await refused("wait 1 99")).toContain("99");
  expect(await refused("cancel 99 1")).toContain("99");
  await server.untilState("1", "cancelled");
});

test.each(["SIGKILL", "SIGTERM"] as const)(
  "wait and logs -f go on through a server's %s and restart",
  async (signal) => {
    const { server, finish } = await lab();
    await server.submit(`echo before; ${UNTIL_FINISHED}; echo after; exit 5`);
    const follower = server.spawn(["logs", "-f", "1"]);
    const waiter = server.spawn(["submit", "--wait", "sh", "-c", `${UNTIL_FINISHED}; exit 6`]);
    const results = Promise.all([resultOf(follower), resultOf(waiter)]);
    await Promise.all([once(follower.stdout, "data"), once(waiter.stdout, "data")]);

    await server.stop(signal);
    finish();
    await server.start();

    expect(await results).toMatchObject([{ code: 5, stdout: "before\nafter\n" }, { code: 6 }]);
  },
);

test("a reader that leaves early, as head does, causes no error", async () => {
  const { server } = await lab();
  await server.untilState(await server.submit("seq 2000000"), "succeeded");
  const reader = server.spawn(["logs", "1"]);
  reader.stdout.once("data", () => reader.stdout.destroy());
  expect(await resultOf(reader)).toMatchObject({ code: 0, stderr: "" });
});

test("a job's name stays text in a terminal, and comes back exactly in JSON", async () => {
  const { server, ok, json } = await lab();
  const name = "a\u001b[2J\nb\u009b\u202e";
  await server.submit(UNTIL_FINISHED, { name, ...gpus(4) });
  await server.api("PATCH", "/queues/default", { strategy: "fifo" });
  await server.submit("true", { name, ...gpus(4) });
  await server.submit("true");

  for (const line of ["jobs", "why 1", "why 3", "queues", "jobs -o json"]) {
    expect(await ok(line), line).toContain(String.raw`a\u001b[2J\nb\u009b\u202e`);
  }
  expect((await json("why 1")).name).toBe(name);
});

test("history is a trace that simulate replays", async () => {
  const { ok, json, write } = await lab();
  await ok("submit --wait --gpus 2 -- sleep 0.1");
  write("history.csv", await ok("history"));

  expect(await json("simulate history.csv --gpus 2")).toMatchObject({ jobs: 1, skipped: 0 });
  expect(await json("history")).toMatchObject([{ id: "1", state: "succeeded" }]);
});

test("what only the server can judge is refused with exit 2 and the cause", async () => {
  const { refused } = await lab();
  expect(await refused("submit -q reserch -- true")).toContain("reserch");
  expect(await refused("submit --gpus 8 -- true")).toMatch(/8 GPUs.*4/);
  expect(await refused("submit -p urgent -- true")).toContain("urgent");
  expect(await refused("submit --after 9 -- true")).toContain("9");
  expect(await refused("submit --image alpine")).toContain("needs Kubernetes");
  expect(await refused("jobs -q reserch")).toContain("reserch");
  expect(await refused("why ../queues")).toContain("../queues");
  expect(await refused("logs 9")).toContain("9");
});

test("a shell line in one word gets a warning, and a path with spaces does not", async () => {
  const { run } = await lab();
  expect((await run("submit --", ["echo a | cat"])).stderr).toContain("sh -c");
  expect((await run("submit --", ["./my project/train.sh"])).stderr).not.toContain("warning");
});
