import { afterEach, describe, expect, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import { noControlPlane, TestCluster } from "./support/cluster.js";
import { CHART_NAMESPACE } from "./support/control-plane.js";
import { gang, node, pod } from "./support/objects.js";

const BINDINGS = /^POST .*\/binding$/;
const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${CHART_NAMESPACE}/leases`;
const ALONE = ["--no-leader-election"];
const SHORT_LEASE = ["--lease-duration=4s"];

const namesOf = (job: string, size: number) => Array.from({ length: size }, (_, index) => `${job}-${index}`);
const leads = async (server: TestServer) => (await server.api("GET", "/info")).leading;

describe.skipIf(noControlPlane)("through faults", () => {
  const cluster = new TestCluster();
  afterEach(async () => {
    await cluster.stopServers();
    await cluster.clear();
    await cluster.plane.call("DELETE", LEASES);
  });

  /** Two gangs, each of which needs every node. */
  async function addRivals(size: number) {
    await cluster.plane.createAll(namesOf("node", size).map((name) => node(name)));
    for (const name of ["first", "second"]) {
      const [group, ...pods] = gang(name, size, { gpus: 8 });
      await cluster.create(group);
      await cluster.plane.createAll(pods);
    }
  }

  async function expectOnlyBound(names: string[]) {
    await cluster.untilBound(...names);
    expect((await cluster.bound()).sort()).toEqual(names.toSorted());
  }

  /** Starts a server whose bindings hang after the first few, and waits for that. */
  async function serveUntilStalled(allowed: number, flags: string[]) {
    const { gateway, kubeconfig } = await cluster.openGateway();
    const resume = gateway.stall(BINDINGS, allowed);
    const server = await cluster.serve(flags, kubeconfig);
    await until(async () => (await cluster.bound()).length === allowed && gateway.count(BINDINGS) > allowed);
    return { gateway, server, resume };
  }

  async function untilEvicted(count: number) {
    await until(async () => (await cluster.evicted()).length === count, `${count} evictions`);
    await cluster.remove(...(await cluster.evicted()));
  }

  test("after kill -9 in the middle of its binds, a gang of 100 is completed and its rival holds nothing", async () => {
    await addRivals(100);
    const { server } = await serveUntilStalled(30, ALONE);
    await server.kill();

    await cluster.serve(ALONE);
    await expectOnlyBound(namesOf("first", 100));
    await cluster.untilWaiting("second-0", "Unschedulable");
    expect(await cluster.evicted()).toEqual([]);
  });

  test("on SIGTERM it finishes the gang that it is binding", async () => {
    await addRivals(4);
    const { server, resume } = await serveUntilStalled(2, ALONE);
    const stopped = server.stop();
    await until(() => server.log.includes("Stopping on SIGTERM"));
    resume();
    expect(await stopped).toBe(0);
    expect(await cluster.bound()).toEqual(namesOf("first", 4));
  });

  test("a binding that fails, or whose answer is lost, is tried again, and its room stays taken", async () => {
    await addRivals(4);
    const { gateway, kubeconfig } = await cluster.openGateway();
    const faults = { "first-1": [500, 503], "first-2": ["lose-answer"], "first-3": [500, 500, 500, 500] };
    gateway.intercept = (line) => faults[/pods\/(.*)\/binding/.exec(line)?.[1] ?? ""]?.shift();
    await cluster.serve(ALONE, kubeconfig);
    await expectOnlyBound(namesOf("first", 4));
    expect(Object.values(faults).flat()).toEqual([]);
    expect(gateway.count(/second.*binding/)).toBe(0);
  });

  test("a gang with a pod that can never be bound gives back what it holds", async () => {
    await addRivals(3);
    const { gateway, kubeconfig } = await cluster.openGateway();
    gateway.intercept = (line) => (line.endsWith("first-1/binding") ? 403 : undefined);
    const server = await cluster.serve(ALONE, kubeconfig);
    expect(await cluster.untilWaiting("first-1", "Held")).toContain("refused by the test");

    await untilEvicted(2);
    await expectOnlyBound(namesOf("second", 3));
    expect((await server.job("default/first")).note).toContain("only 2 of the 3 pods");
  });

  test("when a node goes in the middle of a gang's binds, the rest is bound on one that exists", async () => {
    await addRivals(3);
    const { gateway, kubeconfig } = await cluster.openGateway();
    let resume = () => {};
    const failure = new Promise<number>((resolve) => {
      resume = () => resolve(503);
    });
    const isFirstTry = (line: string) =>
      line.endsWith("first-2/binding") && gateway.count(/first-2.binding/) === 1;
    gateway.intercept = (line) => (isFirstTry(line) ? failure : undefined);
    const server = await cluster.serve(ALONE, kubeconfig);
    await cluster.untilBound("first-0", "first-1");

    const used = (await cluster.pods()).map(({ spec }) => spec.nodeName);
    const chosen = namesOf("node", 3).find((name) => !used.includes(name));
    await cluster.plane.call("DELETE", `/api/v1/nodes/${chosen}`);
    await cluster.create(node("spare"));
    await until(async () => (await server.api("GET", "/nodes")).nodes.some(({ name }) => name === "spare"));
    resume();
    await expectOnlyBound(namesOf("first", 3));
    expect((await cluster.pods()).map(({ spec }) => spec.nodeName)).toContain("spare");
  });

  test("when a pod is replaced in the middle of its gang's binds, the new one completes the gang", async () => {
    await addRivals(3);
    const { resume } = await serveUntilStalled(2, ALONE);
    const bound = await cluster.bound();
    const lost = namesOf("first", 3).find((name) => !bound.includes(name)) ?? "";
    await cluster.remove(lost);
    await cluster.create(pod(lost, { group: "first", gpus: 8 }));
    resume();
    await expectOnlyBound(namesOf("first", 3));
  });

  test("it outlasts a restart of the API server, and says that it is not ready meanwhile", async () => {
    await addRivals(3);
    const server = await cluster.serve(SHORT_LEASE);
    await expectOnlyBound(namesOf("first", 3));

    await cluster.plane.kill("kube-apiserver");
    await until(async () => (await fetch(`${server.url}/readyz`)).status === 503);
    await cluster.plane.startApiServer();
    await cluster.setPhase("Succeeded", ...namesOf("first", 3));
    await expectOnlyBound(namesOf("second", 3));
    await until(async () => (await fetch(`${server.url}/readyz`)).ok);
  });

  test("a standby answers questions, writes nothing, and completes the gang of a leader that was killed", async () => {
    await addRivals(4);
    const { server: leader } = await serveUntilStalled(2, SHORT_LEASE);
    const { gateway, kubeconfig } = await cluster.openGateway();
    const standby = await cluster.serve(SHORT_LEASE, kubeconfig);
    expect((await standby.job("default/second")).reason?.code).toBe("Resources");
    expect(await leads(standby)).toBe(false);
    expect(gateway.count(/^(?!GET|.*selfsubjectreviews)/)).toBe(0);

    await leader.kill();
    await expectOnlyBound(namesOf("first", 4));
    expect(gateway.count(BINDINGS)).toBe(2);
  });

  describe("a leader", () => {
    test("that cannot renew its Lease stops binding before another begins", async () => {
      const { gateway, kubeconfig } = await cluster.openGateway();
      const old = await cluster.serve(SHORT_LEASE, kubeconfig);
      const next = await cluster.serve(SHORT_LEASE);
      gateway.intercept = (line) => (line.includes("/leases") ? 503 : undefined);
      await until(() => leads(next));
      expect(await leads(old)).toBe(false);

      await addRivals(2);
      await expectOnlyBound(namesOf("first", 2));
      await until(async () => (await old.jobs("state=running")).length === 1);
      expect(gateway.count(BINDINGS)).toBe(0);
    });

    test("that is stopped hands its Lease on, without the wait", async () => {
      const old = await cluster.serve(["--lease-duration=1h"]);
      const next = await cluster.serve(SHORT_LEASE);
      await old.stop();
      await until(() => leads(next));
      await cluster.create(node("n1"), pod("job"));
      await cluster.untilBound("job");
    });
  });
});
