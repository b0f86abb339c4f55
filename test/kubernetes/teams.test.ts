/** Two tenants on a real control plane, each with a ServiceAccount that has rights in its own namespace only. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import { noControlPlane, QUEUES, TestCluster } from "./support/cluster.js";
import { batchJob, GPU, node, pod, priorityClass, queue } from "./support/objects.js";

const RBAC = "rbac.authorization.k8s.io/v1";

describe.skipIf(noControlPlane)("two teams", () => {
  const cluster = new TestCluster();
  let server: TestServer;
  let a: Awaited<ReturnType<typeof addTenant>>;
  let b: typeof a;

  async function addTenant(namespace: string) {
    const metadata = { name: "member", namespace };
    const rules = [{ apiGroups: ["", "batch"], resources: ["pods", "jobs", "services"], verbs: ["*"] }];
    await cluster.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    await cluster.plane.addServiceAccount(namespace);
    await cluster.create(
      { apiVersion: "v1", kind: "ServiceAccount", metadata },
      { apiVersion: RBAC, kind: "Role", metadata, rules },
      {
        apiVersion: RBAC,
        kind: "RoleBinding",
        metadata,
        roleRef: { kind: "Role", name: "member" },
        subjects: [{ kind: "ServiceAccount", ...metadata }],
      },
    );
    const token = await cluster.plane.tokenOf(namespace, "member");
    const env = { KUBECONFIG: cluster.plane.writeKubeconfig(namespace, { token }), HEADWAY_TOKEN: token };
    const run = (line: string) => server.cli(line.split(" "), { env });
    const ok = async (line: string) => {
      const { code, stdout, stderr } = await run(line);
      expect(code, `headway ${line}: ${stderr}`).toBe(0);
      return stdout.trimEnd();
    };
    const pods = async (job: string) =>
      (await cluster.get(`/api/v1/namespaces/${namespace}/pods?labelSelector=job-name=${job}`)).items;
    return {
      token,
      run,
      ok,
      pods,
      submit: (name: string, flags = "") =>
        ok(`submit -n ${namespace} --image trainer --name ${name} ${flags}`.trim()),
      get: (path: string) => server.request("GET", path, { token }),
      untilBound: (job: string, count: number) =>
        until(async () => {
          const bound = (await pods(job)).filter(
            ({ spec, status }) => spec.nodeName && status.phase === "Pending",
          );
          return bound.length === count && bound;
        }, `${count} pods of ${job} to be bound`),
      end: (ending: { metadata: { name: string } }[], status: object) =>
        Promise.all(
          ending.map(({ metadata: { name } }) =>
            cluster.plane.call("PATCH", `/api/v1/namespaces/${namespace}/pods/${name}/status`, { status }),
          ),
        ),
    };
  }

  const untilReason = (id: string, code: string) =>
    until(
      async () => (await server.jobs()).find((job) => job.id === id && job.reason?.code === code),
      `${id} to wait as ${code}`,
    );
  const metrics = async () =>
    (await fetch(`${server.url}/metrics`, { headers: { authorization: `Bearer ${server.token}` } })).text();

  beforeAll(async () => {
    cluster.plane.startControllers();
    await cluster.create(priorityClass("high", 8));
    [a, b] = [await addTenant("team-a"), await addTenant("team-b")];
    server = await cluster.serve();
  });
  afterEach(async () => {
    for (const namespace of ["team-a", "team-b"]) {
      await cluster.plane.call("DELETE", `/apis/batch/v1/namespaces/${namespace}/jobs`, {
        propagationPolicy: "Background",
      });
    }
    await cluster.clearFor(server);
  });

  test("each has its own queue, and cannot use the other's to evict it", async () => {
    await cluster.addQueue("a", { annotations: { "headway/users": "team-a", "headway/preemption": "all" } });
    await cluster.create(node("n1"));
    await a.submit("train", "--replicas 2 --gpus 4");
    await a.untilBound("train", 2);
    await b.submit("raid", "-q a -p high --gpus 8");
    await b.submit("typo", "-q aa");
    expect((await server.job("team-a/train")).queue).toBe("a");
    await until(async () =>
      (await b.pods("raid"))[0]?.status.conditions?.some(({ reason }) => reason === "Forbidden"),
    );
    expect(await cluster.evicted()).toEqual([]);
    expect(await metrics()).toContain('headway_waiting_jobs{queue="a",reason="Forbidden"} 1');
    expect(await metrics()).toContain('headway_waiting_jobs{queue="(unknown)",reason="QueueNotFound"} 1');
  });

  test("fair share does not tell one who the other is, or what it has used", async () => {
    await cluster.addQueue("fair", { annotations: { "headway/fair-share": "past-use" } });
    const job = (name: string, namespace: string) => pod(name, { namespace, queue: "fair", gpus: 8 });
    await cluster.create(node("n1"), job("first", "team-b"));
    await cluster.untilBound("first");
    await cluster.create(job("second", "team-b"), job("light", "team-a"));

    expect(await until(async () => (await server.job("team-b/second"))?.placedBy)).toContain("team-a");
    const { placedBy } = await (await b.get("/jobs/second")).json();
    expect(placedBy).toContain("more than 1 other.");
  });

  test("one sees its own jobs, and of the other's only that they are ahead", async () => {
    await cluster.addQueue("shared", { strategy: "fifo" });
    const secret = (name: string, options: object) =>
      pod(name, { namespace: "team-a", queue: "shared", ...options });
    await cluster.create(
      node("n1"),
      secret("secret-done", {}),
      secret("secret-runs", { activeDeadlineSeconds: 600 }),
    );
    await cluster.untilBound("secret-done", "secret-runs");
    await a.end([{ metadata: { name: "secret-done" } }], { phase: "Succeeded" });
    await cluster.create(secret("secret-waits", { gpus: 8 }), secret("mine", { queue: "default", gpus: 0 }));
    await untilReason("team-a/secret-waits", "Resources");
    await b.submit("mine", "-q shared --gpus 1");
    const told = await until(async () => (await b.pods("mine"))[0]?.status.message);

    expect(told).toContain("(hidden)");
    expect(await b.ok("why mine")).toMatch(/team-b.mine is 2nd in queue shared/);
    expect(await (await b.get("/queues/shared/line")).json()).toMatchObject({
      total: 2,
      jobs: [{ position: 2 }],
    });
    const paths = [
      "/jobs",
      "/jobs?search=secret",
      "/jobs?search=team-a/secret-runs",
      "/jobs/mine",
      "/queues",
      "/queues/shared/line",
      "/queues/shared/past-use",
      "/timeline",
      "/history",
    ];
    for (const path of paths) {
      const answer = await b.get(path);
      expect([answer.status, await answer.text()], path).toEqual([
        200,
        expect.not.stringMatching(/secret|team-a/),
      ]);
    }
    for (const path of [
      "/jobs/team-a%2Fsecret-runs",
      "/jobs/secret-runs/wait",
      "/jobs?id=team-a/secret-runs",
    ]) {
      expect((await b.get(path)).status, path).toBe(404);
    }
    const { jobs } = await (await a.get("/jobs?queue=shared")).json();
    expect(jobs.map(({ id }) => id).sort()).toEqual(
      ["done", "runs", "waits"].map((it) => `team-a/secret-${it}`),
    );
    for (const [query, found] of [
      ["search=RUNS team-a", ["team-a/secret-runs"]],
      ["search=%23secret-runs", ["team-a/secret-runs"]],
      ["search=team-a/secret-runs", ["team-a/secret-runs"]],
      ["search=secret-done&since=2999-01-01T00:00:00Z", []],
    ]) {
      const { jobs: listed } = await (await a.get(`/jobs?${query}`)).json();
      expect(
        listed.map(({ id }) => id),
        query,
      ).toEqual(found);
    }
  });

  test("tokens are Kubernetes' own, and only who may edit Queues is an admin", async () => {
    const userOf = async (token: string) => (await server.request("GET", "/info", { token })).json();
    expect(await b.ok("token")).toBe(b.token);
    expect((await userOf(b.token)).user).toEqual({
      name: "system:serviceaccount:team-b:member",
      admin: false,
    });
    expect((await userOf((await server.cli(["token"])).stdout.trim())).user).toEqual({
      name: "admin",
      admin: true,
    });
    expect((await server.request("POST", "/queues", { token: b.token, body: { name: "b" } })).status).toBe(
      403,
    );
    expect(
      (await server.request("POST", "/session", { token: null, body: { secret: b.token } })).status,
    ).toBe(204);
    for (const [audience, status] of [
      ["headway", 200],
      ["another-service", 401],
    ] as const) {
      const token = await cluster.kubectl(
        "-n",
        "team-b",
        "create",
        "token",
        "member",
        "--audience",
        audience,
      );
      expect((await server.request("GET", "/info", { token: token.trim() })).status).toBe(status);
    }
  });

  test("a gang that lost a node shows as degraded, and then frees its other GPUs", async () => {
    await cluster.addQueue("a", { annotations: { "headway/users": "team-a" } });
    await cluster.create(node("n1"), node("n2"));
    await a.submit("train", "--replicas 2 --gpus 8");
    await a.untilBound("train", 2);
    await cluster.plane.call("DELETE", "/api/v1/nodes/n2");
    await until(async () => (await metrics()).includes('headway_queue_degraded_gangs{queue="a"} 1'));
    expect(await a.ok("jobs")).toMatch(/degraded.*has 1 of the 2 pods/);

    await server.cli(["queue", "set", "a", "--gang-timeout", "1s"]);
    await until(async () => (await cluster.evicted()).length === 2);
    await a.end(
      (await a.pods("train")).filter(({ spec }) => spec.nodeName === "n1"),
      { phase: "Failed" },
    );
    expect((await server.untilState("team-a/train", "pending")).note).toContain("Sent back in line after 1s");
  });

  test("an array's pods get their indexes, and what waits for it ends when one has failed", async () => {
    await cluster.create(node("n1"));
    await a.submit("sweep", "--array 3,7,9%2 --env RATE=$(x)");
    await a.submit("report", "--after sweep");
    await untilReason("team-a/report", "Dependency");
    const first = await a.untilBound("sweep", 2);
    expect(first.map(({ metadata }) => metadata.annotations["headway/array-index"])).toEqual(["3", "7"]);
    expect(first[0].spec.containers[0].env).toContainEqual({ name: "RATE", value: "$$(x)" });
    expect(first[0].spec.containers[0].volumeMounts).toContainEqual({
      name: "shared-memory",
      mountPath: "/dev/shm",
    });

    await a.end(first, { phase: "Failed" });
    await a.end(await a.untilBound("sweep", 1), { phase: "Succeeded" });
    await server.untilState("team-a/sweep", "failed");
    expect(await server.untilState("team-a/report", "cancelled")).toMatchObject({
      startedAt: null,
      note: "It depended on job team-a/sweep, which failed.",
    });
  });

  test("a held job keeps its place, and its dependant starts once it has succeeded", async () => {
    await a.submit("first", "--node-selector disk=ssd");
    await a.submit("second", "--after first");
    await a.ok("hold team-a/first");
    await untilReason("team-a/first", "Held");
    await until(async () => (await a.pods("first")).length === 0);
    await cluster.create(node("n1"), node("n2", { labels: { disk: "ssd" } }));
    await a.ok("release team-a/first");
    const [bound] = await a.untilBound("first", 1);
    expect(bound.spec.nodeName).toBe("n2");
    expect((await a.run("hold team-a/first")).stderr).toContain("is running");
    await a.end([bound], { phase: "Succeeded" });
    await a.untilBound("second", 1);
  });

  test("--retries does not retry a timeout", async () => {
    await cluster.create(node("n1"));
    await a.submit("slow", "--time 1m --retries 3");
    await a.end(await a.untilBound("slow", 1), { phase: "Failed", reason: "DeadlineExceeded" });
    await server.untilState("team-a/slow", "timeout");
    expect((await a.pods("slow")).filter(({ spec }) => spec.nodeName)).toHaveLength(1);
  });

  test("a Job that jumped the line by understating its limit is evicted, and waits as one without a limit", async () => {
    await cluster.addQueue("lab", { strategy: "backfill" });
    await cluster.create(node("n1"), pod("first", { queue: "lab", gpus: 4, activeDeadlineSeconds: 3600 }));
    await cluster.untilBound("first");
    await cluster.create(pod("wide", { queue: "lab", gpus: 8 }));
    await cluster.untilWaiting("wide", "Unschedulable");
    const job = batchJob("quick", 1, { queue: "lab", gpus: 4, annotations: { "headway/time-limit": "1s" } });
    await cluster.create({ ...job, metadata: { name: "quick", namespace: "team-b" } });
    const overtaker = await b.untilBound("quick", 1);
    await cluster.setPhase("Succeeded", "first");
    await until(async () => (await cluster.evicted()).length === 1);
    await b.end(overtaker, { phase: "Failed" });
    await cluster.untilBound("wide");
    expect(await server.untilState("team-b/quick", "pending")).toMatchObject({
      limit: null,
      note: expect.stringContaining("outstayed"),
    });
  });

  test("an autoscaler is asked only for the pods that would start on new nodes", async () => {
    await cluster.addQueue("capped", { capability: { [GPU]: 8 } });
    const names = ["j1", "j2", "over"];
    await cluster.create(
      node("cpu", { gpus: 0 }),
      names.map((name) => pod(name, { queue: "capped", gpus: name === "over" ? 16 : 8 })),
    );
    await cluster.untilWaiting("j1", "Unschedulable");
    await until(async () => (await cluster.pods()).every(({ status }) => status.conditions));
    const asking = async () =>
      (await cluster.pods()).filter(({ status }) => status.conditions?.[0].reason === "Unschedulable");
    expect(await asking()).toHaveLength(1);
    expect(await cluster.untilWaiting("over", "Oversized")).toContain("capability");

    await cluster.remove(...names);
    await a.submit("sweep", "-q capped --array 0-4 --gpus 4");
    await until(async () => (await a.pods("sweep")).filter(({ status }) => status.conditions).length === 5);
    await until(async () => (await asking()).length === 2);
  });

  test("a new scheduler keeps the clock of balance", async () => {
    await cluster.addQueue("lab", { strategy: "balance", annotations: { "headway/patience": "1h" } });
    await cluster.create(node("n1"), pod("runs", { gpus: 4 }));
    await cluster.untilBound("runs");
    await cluster.create(pod("head", { queue: "lab", gpus: 8 }), pod("next", { queue: "lab" }));
    await cluster.untilWaiting("head", "Unschedulable");
    const ends = async () =>
      Math.floor(Date.parse((await server.api("GET", "/queues/lab")).holder.until) / 1000);
    const before = await ends();
    await until(() => Date.now() / 1000 > before - 3600 + 1);
    await server.restart();
    expect(await ends()).toBe(before);
  });

  test("Volcano's controller can still write a queue's state, also after a command has", async () => {
    const apply = (state: string) => {
      const file = join(server.dir, "queue.json");
      writeFileSync(file, JSON.stringify({ ...queue("lab"), spec: undefined, status: { state } }));
      return cluster.kubectl(
        "apply",
        "--server-side",
        "--subresource=status",
        "--field-manager=queue-controller",
        "-f",
        file,
      );
    };
    await cluster.addQueue("lab");
    await apply("Closing");
    await server.cli(["queue", "open", "lab"]);
    expect((await cluster.get(`${QUEUES}/lab`)).status.state).toBe("Open");
    await apply("Closed");
    expect((await cluster.get(`${QUEUES}/lab`)).status.state).toBe("Closed");
  });

  test("--standby writes nothing, though nobody else leads", async () => {
    const { gateway, kubeconfig } = await cluster.openGateway();
    await cluster.create(
      node("n1"),
      pod("theirs", { schedulerName: "volcano" }),
      pod("big", { schedulerName: "volcano", gpus: 9 }),
    );
    const standby = await cluster.serve(["--standby", "--scheduler-name=volcano"], kubeconfig);
    onTestFinished(() => standby.dispose());
    expect((await standby.job("default/big")).reason?.code).toBe("Oversized");
    await standby.stop();
    // Asking who it is, or what it may do, is a POST, and stores nothing.
    expect(gateway.requests.filter((line) => !/^GET |^POST \S*selfsubject\w*reviews/.test(line))).toEqual([]);
  });
});
