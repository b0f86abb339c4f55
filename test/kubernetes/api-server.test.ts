import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { afterEach, describe, expect, test } from "vitest";
import { until } from "../support/server.js";
import { noControlPlane, TestCluster } from "./support/cluster.js";
import { CHART_NAMESPACE } from "./support/control-plane.js";
import { gang, node, pod, podGroup, podsOf, queue } from "./support/objects.js";

const ALONE = ["--no-leader-election"];
const WRITES = /^(?!GET)/;
const POD_LISTS = /^GET \/api\/v1\/pods\?limit/;
const POD_WATCHES = /^GET \/api\/v1\/pods\?watch/;

describe.skipIf(noControlPlane)("talking to the API server", () => {
  const cluster = new TestCluster();
  afterEach(async () => {
    await cluster.stopServers();
    await cluster.clear();
  });

  async function serveThroughGateway(user?: object) {
    const { gateway, kubeconfig } = await cluster.openGateway(user);
    return { gateway, server: await cluster.serve(ALONE, kubeconfig) };
  }

  test("it reads a long list page by page", async () => {
    const empty = Array.from({ length: 510 }, (_, index) => node(`empty-${index}`, { gpus: 0 }));
    await cluster.plane.createAll([...empty, node("last"), pod("job")]);
    const { gateway } = await serveThroughGateway();
    await cluster.untilBound("job");
    expect(gateway.count(/^GET \/api\/v1\/nodes\?.*continue=/)).toBe(1);
  });

  test("it resumes a watch that was cut, without a new list", async () => {
    const { gateway } = await serveThroughGateway();
    await cluster.create(node("n1"), pod("before"));
    await cluster.untilBound("before");
    const resume = gateway.stall(POD_WATCHES);
    gateway.cutConnections();
    await cluster.create(pod("meanwhile"));
    resume();
    await cluster.untilBound("meanwhile");
    expect(gateway.count(POD_LISTS)).toBe(1);
  });

  test("after 410 Gone it lists again, and notices what was deleted meanwhile", async () => {
    await cluster.create(node("n1"), pod("old", { gpus: 8 }));
    const { gateway } = await serveThroughGateway();
    await cluster.untilBound("old");
    const missed = (async () => {
      await until(() => gateway.count(POD_WATCHES) > 1);
      await cluster.remove("old");
      await cluster.create(pod("new", { gpus: 8 }));
      return 410;
    })();
    gateway.intercept = (line) =>
      POD_WATCHES.test(line) && gateway.count(POD_LISTS) === 1 ? missed : undefined;
    gateway.cutConnections();
    await missed;
    await cluster.untilBound("new");
    expect(gateway.count(POD_LISTS)).toBe(2);
  });

  test("after 429 Too Many Requests it waits as long as it was told to", async () => {
    const { gateway } = await serveThroughGateway();
    const times: number[] = [];
    gateway.intercept = (line) =>
      line.endsWith("/binding") && times.push(Date.now()) === 1 ? 429 : undefined;
    await cluster.create(node("n1"), pod("job"));
    await cluster.untilBound("job");
    expect(times).toHaveLength(2);
    expect(times[1] - times[0]).toBeGreaterThan(900);
  });

  test("it picks up a rotated token when the old one is refused", async () => {
    const tokenFile = join(cluster.plane.dir, "token");
    writeFileSync(tokenFile, cluster.token);
    const { gateway, server } = await serveThroughGateway({ tokenFile });
    const fresh = await cluster.plane.tokenOf(CHART_NAMESPACE, "headway");
    expect(fresh).not.toBe(cluster.token);
    writeFileSync(tokenFile, `${fresh}\n`);
    gateway.intercept = (_, { authorization }) => (authorization === `Bearer ${fresh}` ? undefined : 401);
    await cluster.create(node("n1"), pod("job"));
    await cluster.untilBound("job");
    expect(server.log).not.toMatch(/WARN/);
  });

  test("it takes a token from a credential plugin", async () => {
    const apiVersion = "client.authentication.k8s.io/v1";
    const credential = { apiVersion, kind: "ExecCredential", status: { token: cluster.token } };
    await serveThroughGateway({ exec: { apiVersion, command: "echo", args: [JSON.stringify(credential)] } });
    await cluster.create(node("n1"), pod("job"));
    await cluster.untilBound("job");
  });

  test("a malformed object is reported on itself and in the log, and stops nothing else", async () => {
    const server = await cluster.serve(ALONE);
    await cluster.create(
      queue("typo", { annotations: { "headway/patience": "soon" } }),
      podGroup("odd", {
        minMember: 1,
        subGroupPolicy: [{ name: "keyless" }],
      }),
      podGroup("greedy", { minMember: 1, minResources: { cpu: "plenty" } }),
      podsOf("greedy", 1),
      podsOf("odd", 1),
      pod("vague", { queue: "typo", annotations: { "headway/time-limit": "a while" } }),
      pod("absurd", {
        containers: [{ name: "main", image: "x", resources: { requests: { memory: "7Ei" } } }],
      }),
      node("n1"),
    );
    await cluster.untilBound("odd-0", "vague");
    expect(await cluster.untilWaiting("absurd", "Unschedulable")).toContain("Oversized");
    await until(async () => (await server.job("default/greedy")).reason?.message.includes("minResources"));
    for (const [name, fault] of Object.entries({ typo: "soon", odd: "matchLabelKeys", vague: "a while" })) {
      const events = () => cluster.eventsOf(name);
      await until(async () =>
        (await events()).some((it) => it.reason === "Misconfigured" && it.message.includes(fault)),
      );
      expect(server.log).toContain(fault);
    }
  });

  test("a backlog is explained once, and a start at its front rewrites little of it", async () => {
    const backlog = Array.from({ length: 300 }, (_, index) => pod(`job-${index}`, { gpus: 8 }));
    await cluster.create(node("n1"), queue("default", { strategy: "fifo" }));
    await cluster.plane.createAll(backlog);
    const { gateway } = await serveThroughGateway();
    const statusWrites = () => gateway.count(/^PATCH .*pods.*status/);
    await until(async () => (await cluster.pods()).every(({ status }) => status.conditions));
    await until(async () => {
      const before = gateway.count(WRITES);
      await sleep(1500);
      return gateway.count(WRITES) === before;
    }, "the writes to end");
    expect(statusWrites()).toBe(299);

    await cluster.setPhase("Succeeded", ...(await cluster.bound()));
    await until(async () => (await cluster.bound()).length === 1 && statusWrites() > 299);
    await sleep(1000);
    expect(statusWrites()).toBeLessThanOrEqual(299 + 101);
  });

  test.each([
    ["has no rights", async () => ({ token: await cluster.plane.tokenOf("default", "default") }), /RBAC/],
    ["is not accepted", async () => ({ token: "stale" }), /401 Unauthorized/],
  ])("it refuses to start, and says why, when its account %s", async (_, user, message) => {
    const kubeconfig = cluster.plane.writeKubeconfig("bad", await user());
    await expect(cluster.serve([], kubeconfig)).rejects.toThrow(message);
  });

  test("it starts with the arguments of the chart's Deployment, and answers its probes and its Service", async () => {
    const deployment = await cluster.get(`/apis/apps/v1/namespaces/${CHART_NAMESPACE}/deployments/headway`);
    const [{ args, livenessProbe, readinessProbe }] = deployment.spec.template.spec.containers;
    const secret = await cluster.get(`/api/v1/namespaces/${CHART_NAMESPACE}/secrets/headway-token`);
    const [token, tokenFile] = [atob(secret.data.token), join(cluster.plane.dir, "api-token")];
    writeFileSync(tokenFile, token);
    const onLoopback = ["--host=127.0.0.1", "--port=0", `--token-file=${tokenFile}`];
    const server = await cluster.serve([...args.slice(1), ...onLoopback]);

    async function statusOf(path: string, headers: Record<string, string>) {
      const { statusCode, body } = await request(server.url + path, { headers });
      await body.dump();
      return statusCode;
    }
    for (const { httpGet } of [livenessProbe, readinessProbe]) {
      expect(await statusOf(httpGet.path, { host: "10.244.0.7:7717" })).toBe(200);
    }
    const asClient = { host: `headway.${CHART_NAMESPACE}.svc:7717`, authorization: `Bearer ${token}` };
    expect(await statusOf("/api/v1/queues", asClient)).toBe(200);
  });

  test("it schedules plain pods without the CRDs, and uses them once they are installed", async () => {
    await cluster.kubectl("delete", "crd", "queues.scheduling.volcano.sh", "podgroups.scheduling.volcano.sh");
    await cluster.serve(ALONE);
    await cluster.create(node("n1"), pod("plain"));
    await cluster.untilBound("plain");

    await cluster.plane.installChart();
    await cluster.create(queue("lab"), gang("train", 2, { queue: "lab" }));
    await cluster.untilBound("train-0", "train-1");
  });
});
