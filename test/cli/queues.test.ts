import { userInfo } from "node:os";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/server.js";
import { gpus, lab, UNTIL_FINISHED } from "./support.js";

const GPU = "nvidia.com/gpu";

function manifest(name: string, spec = "{}", strategy = "balance") {
  return `apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: ${name}
  annotations:
    volcano.sh/dequeue-strategy: "${strategy}"
spec: ${spec}
`;
}

test("the example manifests apply without a warning, and a second time change nothing", async () => {
  const { run, ok } = await lab();
  const files = ["-f", resolve("examples/teams.yaml"), "-f", resolve("examples/priorities.yaml")];

  expect(await run("apply", files)).toMatchObject({
    stderr: "",
    stdout:
      "queue/research created\nqueue/production created\nqueue/students created\npriorityclass/urgent created\npriorityclass/background created\n",
  });
  expect((await ok("apply", ...files)).match(/unchanged/g)).toHaveLength(5);
  await ok("submit -q production -p urgent -- true");
  expect(await ok("why 1 -o json")).toContain('"priority": 9');
});

test("an unknown strategy in a manifest falls back with the specified warning, which the server logs too", async () => {
  const { server, run } = await lab();
  const warning =
    "Invalid dequeue strategy 'lifo' for queue 'a', using default strategy 'priority-based-traverse'";

  const result = await run("apply -f -", [], { input: manifest("a", "{}", "lifo") });

  expect(result).toEqual({ code: 0, stdout: "queue/a created\n", stderr: `warning: stdin:6: ${warning}\n` });
  await until(() => server.log.includes(warning));
});

test("a manifest saved on Windows gives the same queue", async () => {
  const { ok, write } = await lab();
  const text = manifest("a", "\n  weight: 3");
  write("clean.yaml", text);
  write("windows.yaml", Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));

  await ok("apply -f clean.yaml");
  expect(await ok("apply -f windows.yaml")).toBe("queue/a unchanged");
});

test("apply is all or nothing, and names the line at fault", async () => {
  const { refused, json, write } = await lab();
  const faults = [
    [manifest("b", "{weight: many}"), "q.yaml:15: spec.weight"],
    [manifest("b", "{parent: missing}"), /q\.yaml:15: .*missing/],
    [manifest("b", "{parent: b}"), "q.yaml:15: "],
    [manifest("b", "{capability: {cpu: 1}, guarantee: {resource: {cpu: 2}}}"), /q\.yaml:15: .*guarantee/],
    ["kind: PodGroup", "q.yaml:9: A PodGroup needs Kubernetes"],
  ] as const;

  for (const [fault, message] of faults) {
    write("q.yaml", `${manifest("a")}---\n${fault}`);
    expect(await refused("apply -f q.yaml")).toMatch(message);
  }
  expect(await json("queues")).toMatchObject([{ name: "default" }]);
});

test("queue set changes only what it names, and queues -o yaml applies back unchanged", async () => {
  const { server, ok, write } = await lab();
  const definition = async () => (await server.api("GET", "/queues/lab")).definition;
  await ok(
    "queue create lab --strategy PaiStrategyBalance --patience 90s --weight 2 --capability gpus=2,memory=1Gi --no-reclaimable --users analyst,intern",
  );
  const created = {
    name: "lab",
    strategy: "balance",
    patience: 90,
    reclaimable: false,
    users: ["analyst", "intern"],
  };
  expect(await definition()).toEqual({ ...created, weight: 2, capability: { [GPU]: 2, memory: 2 ** 30 } });

  await ok("queue set lab --capability cpus=3,memory= --unset weight --max-priority -1");
  expect(await definition()).toEqual({ ...created, maxPriority: -1, capability: { [GPU]: 2, cpu: 3 } });

  write("all.yaml", await ok("queues -o yaml"));
  expect(await ok("apply -f all.yaml")).toContain("queue/lab unchanged");
  expect(await ok("queue delete lab")).toBe("queue/lab deleted");
  expect((await server.request("GET", "/queues/lab")).status).toBe(404);
});

test("a dry run lists the jobs that a strategy would start, and the real change starts them", async () => {
  const { server, ok, json } = await lab();
  await ok("queue set default --strategy fifo");
  await server.submit(UNTIL_FINISHED, { limit: 600, ...gpus(2) });
  await server.submit("true", { name: "big", limit: 600, ...gpus(4) });
  await server.submit(UNTIL_FINISHED, { name: "small", limit: 3600, ...gpus(1) });

  const preview = await ok("queue set default --strategy traverse --dry-run");
  expect(preview).toMatch(/^3 +small +default +starts now/m);
  expect(preview).toMatch(/^2 +big +default +5\dm\w* later/m);
  expect((await json("queue set default --strategy backfill --dry-run")).preview.startNow).toEqual([]);
  expect(await server.job("3")).toMatchObject({ state: "pending", strategy: "priority-based-fifo" });

  await ok("queue set default --strategy traverse");
  await server.untilState("3", "running");
});

test("a closed queue refuses jobs and names the command that opens it, also after an apply", async () => {
  const { run, ok } = await lab();
  await ok("queue create lab");
  await ok("queue close lab");
  await run("apply -f -", [], { input: manifest("lab") });

  const { code, stderr } = await run("submit -q lab -- true");
  expect(code).not.toBe(0);
  expect(stderr).toContain("headway queue open lab");
  await ok("queue open lab");
  await ok("submit -q lab --wait -- true");
});

test("queues draws the tree, with use, loans and the job that holds a line", async () => {
  const { server, ok } = await lab();
  const queues = [
    { name: "org" },
    { name: "a", parent: "org", strategy: "fifo", deserved: { [GPU]: 1 }, capability: { [GPU]: 4 } },
    { name: "b", parent: "org" },
  ];
  await server.api("POST", "/apply", { queues });
  await server.submit(UNTIL_FINISHED, { queue: "a", ...gpus(3) });
  await server.submit("true", { queue: "a", name: "big", ...gpus(2) });

  const tree = await ok("queues");
  expect(tree).toMatch(
    /^org .*\n├─ a +priority-based-fifo +open +1 +1 +1 +3\/1\/4 .* 2 GPUs +job 2 \(big\) holds .*\n└─ b /m,
  );
});

test("a guarantee that the machine cannot keep gets a warning", async () => {
  const { run } = await lab();
  expect(await run("queue create greedy --guarantee gpus=40,cpus=4")).toEqual({
    code: 0,
    stdout: "queue/greedy created\n",
    stderr: "warning: Queue greedy is guaranteed 40 GPUs, but the nodes have 4.\n",
  });
});

test("a misspelt resource in a quota's flag gets the likely name", async () => {
  const { run } = await lab();
  expect((await run("queue create lab --capability gpsu=1")).stderr).toContain(
    "Did you mean 'nvidia.com/gpu'?",
  );
  expect((await run("queue set lab --capability gpsu=,amd.com/gpu=1")).stderr).toBe("");
});

test("the root's capability can be set, and is shown and exported", async () => {
  const { ok, refused, write } = await lab();
  await ok("queue set root --capability gpus=2");
  await ok("queue set root --capability cpus=3");

  expect(await ok("queues")).toMatch(/capability of root.*: 2 GPUs, 3 CPUs\.$/);
  write("all.yaml", await ok("queues -o yaml"));
  await ok("queue delete root");
  await ok("apply -f all.yaml");
  expect(await refused("submit --gpus 3 -- true")).toContain("root");
});

test("the root cannot be given a parent", async () => {
  const { ok, refused } = await lab();
  await ok("queue create lab");

  expect(await refused("queue set root --parent lab")).toContain("cannot be under lab");
});

test("opening a queue below a closed one warns that it stays closed", async () => {
  const { server, run } = await lab();
  const queues = [
    { name: "org", closed: true },
    { name: "team", parent: "org" },
    { name: "a", parent: "team" },
  ];
  await server.api("POST", "/apply", { queues });

  expect((await run("queue open a")).stderr).toBe(
    "warning: Queue a stays closed while org, above it, is closed.\n",
  );
  expect((await run("queue open org")).stderr).toBe("");
});

test("a queue gives jobs a default time and bounds their limits, and a misspelt user gets a warning", async () => {
  const { server, run, ok, refused } = await lab();
  const { username } = userInfo();
  expect((await run(`queue create lab --max-time 2h --users ${username},${username}x`)).stderr).toContain(
    `names ${username}x, but this machine has no such user. Did you mean '${username}'?`,
  );
  await ok("queue create quick --parent lab --default-time 10m");
  expect(await refused("queue set quick --max-time 5m")).toContain("longer than its max-time");
  await server.api("POST", "/queues", { name: "slow", parent: "lab" });
  const limitOf = async (id: string) => (await server.job(id)).limit;

  expect(await limitOf(await server.submit("true", { queue: "quick" }))).toBe(600);
  expect(await limitOf(await server.submit("true", { queue: "slow" }))).toBe(7200);
  await expect(server.submit("true", { queue: "quick", limit: 7201 })).rejects.toThrow(
    "longest in queue quick is 2h",
  );

  const { token } = await server.api("POST", "/users", { name: username });
  const id = await server.submit("true", { queue: "default", hold: true });
  const change = async (body: object) =>
    (await server.request("PATCH", `/jobs/${id}`, { token, body })).status;
  expect([await change({ queue: "quick" }), await limitOf(id)]).toEqual([204, 600]);
  expect([
    await change({ limit: 7201 }),
    await change({ limit: null }),
    await change({ limit: 7200 }),
  ]).toEqual([403, 403, 204]);
  await server.api("PATCH", `/jobs/${id}`, { limit: 9000 });
});

test("why says what has set a job's place, where that is not its priority or submission", async () => {
  const { server, ok } = await lab();
  await server.api("PATCH", "/queues/default", { strategy: "intelligent", agingInterval: 0.01 });
  await server.submit("sleep 600", gpus(4));
  const id = await server.submit("true", gpus(1));
  expect(await ok(`why ${id}`)).toMatch(/^.*priority.* 1 .* 6\b/m);
});

test("fair share is refused with an order by submission, as a flag and in a file, and its settings read back", async () => {
  const { ok, json, refused, write } = await lab();
  await ok(
    "queue set default --fair-share past-use --half-life 1d --user-capability gpus=2,memory=1Gi --min-runtime 5m",
  );
  await ok("queue set default --user-capability gpus=,cpus=3");
  const settings = { fairShare: "past-use", halfLife: 86_400, minRuntime: 300 };
  const definition = { name: "default", ...settings, userCapability: { cpu: 3, memory: 2 ** 30 } };
  expect((await json("queues"))[0].definition).toEqual(definition);

  const manifest = await ok("queues -o yaml");
  write("same.yaml", manifest);
  expect((await json("apply -f same.yaml")).changes).toMatchObject([{ action: "unchanged" }]);
  expect(await refused("queue set default --strategy creationtime-based-fifo")).toContain("submission order");
  write(
    "clash.yaml",
    manifest.replace(
      "annotations:",
      "annotations:\n    volcano.sh/dequeue-strategy: creationtime-based-fifo",
    ),
  );
  expect(await refused("apply -f clash.yaml")).toMatch(/clash.yaml:\d+.*submission order/);
});
