import { afterEach, describe, expect, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import { noControlPlane, POD_GROUPS, TestCluster } from "./support/cluster.js";
import { CHART_NAMESPACE } from "./support/control-plane.js";
import { GPU, node, pod, podGroup, queue } from "./support/objects.js";

const CONFIG_MAPS = `/api/v1/namespaces/${CHART_NAMESPACE}/configmaps`;
const SHORT_LEASE = ["--lease-duration=3s"];

const runsOf = async (server: TestServer) => (await server.api("GET", "/runs")).runs;
const useOf = async (server: TestServer) => (await server.api("GET", "/usage")).usage[0];
const secondsOf = (run) => (Date.parse(run.finishedAt) - Date.parse(run.startedAt)) / 1000;

describe.skipIf(noControlPlane)("the ledger on Kubernetes", () => {
  const cluster = new TestCluster();
  afterEach(async () => {
    await cluster.stopServers();
    await cluster.clear();
    await cluster.plane.call("DELETE", CONFIG_MAPS);
  });

  /** A launcher without GPUs and two workers of 8, which end as `phase` and are deleted. */
  async function train(server: TestServer, phase: "Succeeded" | "Failed") {
    const pods = [0, 8, 8].map((gpus, index) => pod(`train-${index}`, { gpus, group: "train" }));
    const names = pods.map(({ metadata }) => metadata.name);
    const before = (await runsOf(server)).length;
    await cluster.create(podGroup("train", { minMember: 3 }), ...pods);
    await cluster.untilBound(...names);
    await cluster.setPhase(phase, ...names);
    await until(async () => (await runsOf(server)).length > before);
    await cluster.remove(...names);
    await cluster.plane.call("DELETE", `${POD_GROUPS}/train`);
  }

  test("every run of a name is kept with its true size, and totals outlive a restart and a failover", async () => {
    await cluster.create(node("a"), node("b"));
    const first = await cluster.serve(SHORT_LEASE);
    for (const phase of ["Succeeded", "Failed", "Succeeded"] as const) await train(first, phase);
    const runs = await runsOf(first);
    expect(runs.map((run) => [run.id, run.state, run.resources[GPU] * run.replicas])).toEqual(
      ["succeeded", "failed", "succeeded"].map((state) => ["default/train", state, 16]),
    );
    const use = await useOf(first);
    expect(use).toMatchObject({ name: "default", jobs: 3 });
    expect(use.seconds[GPU]).toBeGreaterThan(0);
    expect(use.seconds[GPU]).toBeLessThanOrEqual(
      16 * runs.reduce((sum, run) => sum + secondsOf(run) + 0.002, 0),
    );

    await first.restart();
    expect(await runsOf(first)).toEqual(runs);
    const second = await cluster.serve(SHORT_LEASE);
    expect((await useOf(second)).seconds[GPU]).toBeCloseTo(use.seconds[GPU], 6);
    expect(await second.cli(["history"])).toMatchObject({
      stderr: expect.stringContaining("Runs are known from"),
    });

    await cluster.create(pod("long", { gpus: 2 }));
    await cluster.untilBound("long");
    await until(async () => (await second.jobs("state=running")).length === 1);
    await first.kill();
    await until(async () => (await second.api("GET", "/info")).leading);
    await cluster.setPhase("Succeeded", "long");
    const long = await until(async () => (await runsOf(second))[0]);
    await second.stop();
    const total = await useOf(await cluster.serve(SHORT_LEASE));
    expect(total.jobs).toBe(4);
    // A standby has a pod's start only to the second.
    expect(Math.abs(total.seconds[GPU] - use.seconds[GPU] - 2 * secondsOf(long))).toBeLessThanOrEqual(
      2 * 1.1,
    );
  });

  test("the first pass after a restart goes by the use of pods that are long gone", async () => {
    const fair = queue("default", { annotations: { "headway/fair-share": "past-use" } });
    await cluster.create(node("a"), node("b"), fair, {
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: "light" },
    });
    const server = await cluster.serve(["--no-leader-election"]);
    await train(server, "Succeeded");
    await server.stop();

    await cluster.plane.call("DELETE", "/api/v1/nodes/b");
    await cluster.create(pod("earlier", { gpus: 8 }));
    await cluster.plane.addServiceAccount("light");
    await cluster.create(pod("later", { gpus: 8, namespace: "light" }));
    await cluster.serve(["--no-leader-election"]);
    expect(await until(async () => (await cluster.bound())[0])).toBe("later");
  });

  test("a sign-out on one replica ends the session on the others, and on those that come later", async () => {
    const first = await cluster.serve();
    const sameToken = ["--token-file", `${first.home}/token`];
    const second = await cluster.serve(sameToken);
    const signedIn = await first.request("POST", "/session", { token: null, body: { secret: first.token } });
    const cookie = signedIn.headers.get("set-cookie")?.split(";")[0] ?? "";
    const send = (to: TestServer, method: string, path: string) =>
      to.request(method, path, { token: null, headers: { cookie, origin: to.url } });
    const events = await send(second, "GET", "/events");
    expect(events.status).toBe(200);

    expect((await send(first, "DELETE", "/session")).status).toBe(204);
    await expect(events.text()).rejects.toThrow();
    for (const server of [first, second, await cluster.serve(sameToken)]) {
      expect((await send(server, "GET", "/info")).status).toBe(401);
    }
  });
});
