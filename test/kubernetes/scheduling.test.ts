import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import {
  CRD_SETS,
  noControlPlane,
  POD_GROUPS,
  PODS,
  QUEUES,
  TestCluster,
  VOLCANO_DATA,
} from "./support/cluster.js";
import { GPU, gang, node, pod, podGroup, podsOf, priorityClass } from "./support/objects.js";

describe.skipIf(noControlPlane).each(CRD_SETS)("with %s CRDs", (whose) => {
  const cluster = new TestCluster(whose);
  let server: TestServer;

  beforeAll(async () => {
    await cluster.create(priorityClass("low", 1), priorityClass("high", 8));
    server = await cluster.serve([
      "--scheduler-name=headway",
      "--scheduler-name=volcano",
      "--log-level=debug",
    ]);
  });
  afterEach(async () => {
    await cluster.clearFor(server);
    expect(server.log).not.toMatch(/forbidden|Cannot (write|record)/);
  });

  async function addHalfFullNode() {
    await cluster.create(node("n1"), pod("running", { gpus: 4, activeDeadlineSeconds: 3600 }));
    await cluster.untilBound("running");
  }

  describe("behind a job that needs the whole node", () => {
    test.each(["creationtime-based-fifo", "priority-based-fifo", "balance", "intelligent"])(
      "%s starts nothing until that job has run",
      async (strategy) => {
        await cluster.addQueue("lab", { strategy });
        await addHalfFullNode();
        await cluster.create(
          pod("big", { queue: "lab", gpus: 8, priorityClassName: "high" }),
          pod("small", { queue: "lab" }),
        );
        expect(await cluster.untilWaiting("small", "Blocked")).toContain("default/big");

        await cluster.setPhase("Succeeded", "running");
        await cluster.untilBound("big");
        expect(await cluster.bound()).toEqual(["big"]);
      },
    );

    test.each(["creationtime-based-traverse", "priority-based-traverse", "intelligent", "adaptive"])(
      "%s starts a small job of the same, ordinary priority",
      async (strategy) => {
        await cluster.addQueue("lab", { strategy });
        await addHalfFullNode();
        await cluster.create(pod("big", { queue: "lab", gpus: 8 }), pod("small", { queue: "lab" }));
        await cluster.untilBound("small");
        expect(await cluster.bound()).toEqual(["running", "small"]);
      },
    );

    test("balance starts the small job once its patience has run out, though nothing else happens", async () => {
      await cluster.addQueue("lab", { strategy: "balance", annotations: { "headway/patience": "1s" } });
      await addHalfFullNode();
      const before = Date.now();
      await cluster.create(pod("big", { queue: "lab", gpus: 8 }), pod("small", { queue: "lab" }));
      await cluster.untilBound("small");
      expect(Date.now() - before).toBeGreaterThanOrEqual(1000);
    });

    test("backfill starts only the job whose limit ends before the reservation", async () => {
      await cluster.addQueue("lab", { strategy: "backfill" });
      await addHalfFullNode();
      await cluster.create(
        pod("big", { queue: "lab", gpus: 8 }),
        pod("long", { queue: "lab", annotations: { "headway/time-limit": "2h" } }),
        pod("short", { queue: "lab", annotations: { "headway/time-limit": "10m" } }),
      );
      await cluster.untilBound("short");
      await cluster.untilWaiting("long", "Reserved");
    });
  });

  test.each([
    ["creationtime-based-fifo", "zulu"],
    ["priority-based-fifo", "mike"],
  ])("%s starts %s first, of jobs made within one second", async (strategy, first) => {
    await cluster.addQueue("lab", { strategy });
    const job = (name: string, priorityClassName: string) =>
      pod(name, { queue: "lab", gpus: 8, priorityClassName });
    await cluster.create(job("zulu", "low"), job("yankee", "low"), job("mike", "high"), job("alpha", "high"));
    await until(async () => (await server.jobs("state=pending")).length === 4);
    await cluster.create(node("n1"));
    await cluster.untilBound(first);
  });

  test("kubectl annotate switches the strategy live, and kubectl describe says why pods wait", async () => {
    await cluster.addQueue("lab", { dequeueStrategy: "fifo" });
    await addHalfFullNode();
    await cluster.create(gang("big", 2, { queue: "lab", gpus: 4 }), gang("small", 1, { queue: "lab" }));
    // Only the job that lacks room has the reason that makes an autoscaler add nodes.
    await cluster.untilWaiting("big-0", "Unschedulable");
    await cluster.untilWaiting("small-0", "Blocked");
    await until(async () => (await cluster.eventsOf("small-0")).length > 0);
    expect(await cluster.kubectl("describe", "pod", "small-0")).toMatch(
      /Message: .*default\/big[\s\S]*FailedScheduling/,
    );
    expect(await cluster.kubectl("describe", "podgroup", "big")).toMatch(/8 GPUs[\s\S]*NotEnoughResources/);

    await cluster.kubectl("annotate", "queue", "lab", "volcano.sh/dequeue-strategy=priority-based-traverse");
    await cluster.untilBound("small-0");
    await until(async () => (await cluster.get(`${PODS}/small-0`)).status.message === undefined);
  });

  test("the specification's queues apply, and its four log lines appear", async () => {
    const capability = { cpu: "1000", memory: "1000Gi" };
    await cluster.addQueue("critical-queue", { strategy: "priority-based-fifo", weight: 100, capability });
    await cluster.addQueue("my-queue", { strategy: "invalid-strategy", weight: 1 });
    await cluster.addQueue("plain-queue", { weight: 1 });
    await cluster.create(node("n1"), gang("job1", 1, { queue: "critical-queue", schedulerName: "volcano" }));
    await cluster.untilBound("job1-0");

    const fallback = "using default strategy 'priority-based-traverse'";
    expect(server.log).toContain(
      `Invalid dequeue strategy 'invalid-strategy' for queue 'my-queue', ${fallback}`,
    );
    expect(server.log).toContain(`No dequeue strategy annotation found for queue 'plain-queue', ${fallback}`);
    expect(server.log).toContain(
      "Try to allocate resource to Jobs in Queue <critical-queue> with strategy <priority-based-fifo>",
    );
    expect(server.log).toContain("Try to allocate resource to 1 tasks of Job <default/job1>");
  });

  test("a PodGroup and its queue show each step from admission to the end", async () => {
    await cluster.addQueue("lab");
    await cluster.create(node("n1"), podGroup("train", { queue: "lab", minMember: 2 }));
    await cluster.untilPhase("train", "Inqueue");
    await cluster.create(podsOf("train", 2, { gpus: 3 }));
    await cluster.untilPhase("train", "Running");
    const queueStatus = async () => (await cluster.get(`${QUEUES}/lab`)).status;
    await expect
      .poll(queueStatus, { timeout: 30_000 })
      .toMatchObject({ running: 1, allocated: { [GPU]: "6", cpu: "2" } });

    await cluster.setPhase("Succeeded", "train-0", "train-1");
    expect(await cluster.untilPhase("train", "Completed")).toMatchObject({ succeeded: 2 });
    await until(async () => (await queueStatus()).allocated?.[GPU] === undefined);
    expect(await server.job("default/train")).toMatchObject({ state: "succeeded", exitCode: 0, replicas: 2 });
  });

  test("of PodGroups without pods, a priority FIFO queue starts the late, urgent one next", async () => {
    await cluster.addQueue("lab", { strategy: "priority-based-fifo" });
    await cluster.create(node("n1"), gang("first", 1, { queue: "lab", gpus: 8 }));
    await cluster.untilBound("first-0");
    await cluster.create(
      podGroup("whole", { queue: "lab" }),
      podGroup("small", { queue: "lab" }),
      podGroup("urgent", { queue: "lab", priorityClassName: "high" }),
    );
    for (const name of ["whole", "small", "urgent"]) await cluster.untilPhase(name, "Inqueue");
    await cluster.create(
      podsOf("whole", 1, { gpus: 8 }),
      podsOf("small", 1),
      podsOf("urgent", 1, { gpus: 8 }),
    );
    await cluster.setPhase("Succeeded", "first-0");
    await cluster.untilBound("urgent-0");
    expect(await cluster.bound()).toEqual(["urgent-0"]);
  });

  test("a pod that is larger than every node says so with both numbers, and holds no quota", async () => {
    await cluster.addQueue("lab", { capability: { [GPU]: "8" } });
    await cluster.create(
      node("n1", { gpus: 4 }),
      node("n2", { gpus: 4 }),
      pod("huge", { queue: "lab", gpus: 8 }),
    );
    await cluster.create(gang("fits", 2, { queue: "lab", gpus: 4 }));
    await cluster.untilBound("fits-0", "fits-1");
    expect((await server.job("default/huge")).reason).toMatchObject({
      code: "Oversized",
      needed: 8,
      available: 4,
    });
  });

  test("a closed queue admits and starts nothing, and a broken branch stops only itself", async () => {
    await cluster.addQueue("shut");
    await cluster.addQueue("orphan", { parent: "missing" });
    await server.cli(["queue", "close", "shut"]);
    await until(async () => (await server.cli(["queues"])).stdout.match(/closed/i));
    await cluster.create(
      node("n1"),
      gang("early", 1, { queue: "shut" }),
      pod("lost", { queue: "orphan" }),
      pod("fine"),
    );
    await cluster.untilBound("fine");
    await cluster.untilWaiting("early-0", "QueueClosed");
    await cluster.untilPhase("early", "Pending");
    expect((await server.job("default/lost")).reason?.message).toContain("missing");
    await until(async () =>
      (await cluster.eventsOf("orphan")).some(({ message }) => message.includes("missing")),
    );

    await server.cli(["queue", "open", "shut"]);
    await cluster.untilBound("early-0");
    expect(await cluster.bound()).toEqual(["early-0", "fine"]);
  });

  test("another scheduler's PodGroup is left alone, and its pods use up room", async () => {
    const theirs = { schedulerName: "other", nodeName: "n1", gpus: 8 };
    await cluster.create(node("n1"), podsOf("theirs", 1, theirs), pod("ours"));
    await cluster.untilWaiting("ours", "Unschedulable");
    await cluster.create(podGroup("theirs"), podGroup("later"));
    await cluster.untilPhase("later", "Inqueue");
    expect((await cluster.get(`${POD_GROUPS}/theirs`)).status).toBeUndefined();
  });

  if (whose !== "our") {
    test("Volcano's example queues apply unchanged, and a child keeps to the node group of its root", async () => {
      const files = ["queue-basic", "queue-deserved-1", "queues-parent-tree", "queue-nodegroup-affinity"];
      await cluster.kubectl(
        "apply",
        ...files.flatMap((file) => ["-f", join(VOLCANO_DATA, "manifests", `${file}.yaml`)]),
      );
      await until(async () => (await cluster.get(`${QUEUES}/backend-team`)).status?.running === 0);
      const production = node("n2", { labels: { "volcano.sh/nodegroup-name": "production" } });
      await cluster.create(node("n1", { gpus: 1 }), production, pod("api", { queue: "backend-team" }));
      await cluster.untilBound("api");
      expect((await cluster.get(`${PODS}/api`)).spec.nodeName).toBe("n2");
    });
    return;
  }

  describe("preemption", () => {
    const budget = async (disruptionsAllowed: number) => {
      const path = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
      const spec = { maxUnavailable: disruptionsAllowed, selector: { matchLabels: { app: "guarded" } } };
      await cluster.plane.call("POST", path, { metadata: { name: "guard" }, spec });
      const status = {
        observedGeneration: 1,
        disruptionsAllowed,
        currentHealthy: 2,
        desiredHealthy: 1,
        expectedPods: 2,
      };
      await cluster.plane.call("PATCH", `${path}/guard/status`, { status });
    };

    test("evicts a whole gang, tells it why, and binds the preemptor only once the room is free", async () => {
      await cluster.addQueue("lab", { annotations: { "headway/preemption": "priority" } });
      await cluster.create(node("n1"), gang("victim", 2, { queue: "lab", gpus: 4 }));
      await cluster.untilBound("victim-0", "victim-1");
      await cluster.create(pod("urgent", { queue: "lab", gpus: 4, priorityClassName: "high" }));
      await cluster.untilWaiting("urgent", "Preempting");
      await until(async () => (await cluster.evicted()).length === 2);
      await until(async () =>
        (await cluster.eventsOf("victim-0")).some((it) =>
          /Preempted by job default\/urgent/.test(it.message),
        ),
      );
      expect(await server.job("default/victim")).toMatchObject({ preemptedBy: "default/urgent" });

      await cluster.remove("victim-0", "victim-1");
      await cluster.untilBound("urgent");
    });

    test("takes back a loan from another queue, and no more than that", async () => {
      await cluster.addQueue("owner", {
        deserved: { [GPU]: "4" },
        annotations: { "headway/preemption": "reclaim" },
      });
      await cluster.addQueue("borrower", { deserved: { [GPU]: "4" } });
      await cluster.create(node("n1"), gang("elastic", 2, { queue: "borrower", gpus: 4, minMember: 1 }));
      await cluster.untilBound("elastic-0", "elastic-1");
      await cluster.create(pod("home", { queue: "owner", gpus: 4 }));
      await cluster.remove(await until(async () => (await cluster.evicted())[0]));
      await cluster.untilBound("home");
      expect(await cluster.bound()).toHaveLength(2);
    });

    test("leaves a gang whole when its budget covers only one pod, and evicts another job instead", async () => {
      await cluster.addQueue("lab", { annotations: { "headway/preemption": "priority" } });
      await cluster.create(
        node("n1"),
        node("n2"),
        pod("plain", { queue: "lab", gpus: 8, priorityClassName: "low" }),
      );
      await cluster.create(gang("guarded", 2, { queue: "lab", gpus: 4, labels: { app: "guarded" } }));
      await cluster.untilBound("plain", "guarded-0", "guarded-1");
      await cluster.setPhase("Running", "plain", "guarded-0", "guarded-1");
      await budget(1);
      await cluster.create(pod("marker", { gpus: 0 }));
      await cluster.untilBound("marker");

      await cluster.create(pod("urgent", { queue: "lab", gpus: 8, priorityClassName: "high" }));
      await until(async () => (await cluster.evicted()).length > 0);
      expect(await cluster.evicted()).toEqual(["plain"]);
      expect(server.log).toMatch(/Cannot evict default\/guarded .*PodDisruptionBudget guard/);
    });
  });
});
