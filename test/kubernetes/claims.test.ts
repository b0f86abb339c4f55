/** On a real control plane, with Kubernetes' own volume and claim controllers. The test is the provisioner. */

import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import {
  allocated,
  claiming,
  claimTemplate,
  DEVICE_CLAIMS,
  deviceClaim,
  deviceClass,
  fromTemplate,
  GPU_DRIVER,
  handMadeClass,
  mounting,
  SELECTED_NODE,
  scratchVolume,
  slice,
  storageClass,
  volume,
  volumeClaim,
} from "./support/claims.js";
import { noControlPlane, PODS, TestCluster } from "./support/cluster.js";
import { GPU, gang, node, pod, podGroup } from "./support/objects.js";

const VOLUME_CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
const GATE = { schedulingGates: [{ name: "scheduling.volcano.sh/queue-allocation-gate" }] };

describe.skipIf(noControlPlane)("before a gang is bound", () => {
  const cluster = new TestCluster();
  let server: TestServer;

  beforeAll(async () => {
    cluster.plane.startControllers("persistentvolume-binder,ephemeral-volume,resourceclaim-controller");
    await cluster.create(storageClass("ssd"), handMadeClass("local"));
    server = await cluster.serve(["--no-leader-election"]);
  });
  afterEach(() => cluster.clearFor(server));

  const nodeOf = async (name: string) => (await cluster.get(`${PODS}/${name}`)).spec.nodeName;
  const selectedNode = (name: string) =>
    until(async () => {
      const { items } = await cluster.get(VOLUME_CLAIMS);
      return items.find(({ metadata }) => metadata.name === name)?.metadata.annotations?.[SELECTED_NODE];
    }, `a node to be selected for ${name}`);
  const untilClaimBound = (name: string) =>
    until(async () => (await cluster.get(`${VOLUME_CLAIMS}/${name}`)).status.phase === "Bound");

  async function provision(name: string, on?: string) {
    const selected = await selectedNode(name);
    const { namespace, uid } = (await cluster.get(`${VOLUME_CLAIMS}/${name}`)).metadata;
    await cluster.create(volume(name, "ssd", { on: on ?? selected, claimRef: { namespace, name, uid } }));
    await untilClaimBound(name);
    return selected;
  }

  async function restart(...flags: string[]) {
    await cluster.stopServers();
    server = await cluster.serve(["--no-leader-election", ...flags]);
  }

  test("all its new volumes are made, each on its pod's node, while it keeps its room", async () => {
    await cluster.create(node("n1"), node("n2"), gang("g", 2, { gpus: 8, ...scratchVolume("ssd") }));
    const first = await provision("g-0-scratch");
    await cluster.create(pod("late"));
    await cluster.untilWaiting("late", "Unschedulable");
    expect(await cluster.bound()).toEqual([]);

    const second = await provision("g-1-scratch");
    await cluster.untilBound("g-0", "g-1");
    expect([await nodeOf("g-0"), await nodeOf("g-1")]).toEqual([first, second]);
  });

  test("a pod follows a volume that was made elsewhere than was asked", async () => {
    await cluster.create(node("n1"), node("n2"), volumeClaim("astray", "ssd"), pod("p", mounting("astray")));
    const elsewhere = (await selectedNode("astray")) === "n1" ? "n2" : "n1";
    await provision("astray", elsewhere);
    await cluster.untilBound("p");
    expect(await nodeOf("p")).toBe(elsewhere);
  });

  test("it gives its room back when the provisioner gives up, and tries again later", async () => {
    await cluster.create(
      node("n1"),
      volumeClaim("refused", "ssd"),
      pod("p", { gpus: 8, ...mounting("refused") }),
    );
    await selectedNode("refused");
    await cluster.create(pod("next"));
    await cluster.untilWaiting("next", "Unschedulable");
    await cluster.kubectl("annotate", "pvc", "refused", `${SELECTED_NODE}-`);
    await cluster.untilBound("next");

    await cluster.remove("next");
    await provision("refused");
    await cluster.untilBound("p");
  });

  test("its ready-made volumes are bound to its claims", async () => {
    const names = ["n1", "n2"];
    await cluster.create(names.flatMap((on) => [node(on), volume(`disk-${on}`, "local", { on })]));
    const members = ["x", "y"].flatMap((it) => [
      volumeClaim(it, "local"),
      pod(it, { group: "g", ...mounting(it) }),
    ]);
    await cluster.create(podGroup("g", { minMember: 2 }), members);
    await cluster.untilBound("x", "y");
    for (const name of ["x", "y"]) {
      const { spec, status } = await cluster.get(`${VOLUME_CLAIMS}/${name}`);
      expect([spec.volumeName, status.phase]).toEqual([`disk-${await nodeOf(name)}`, "Bound"]);
    }
  });

  test("it gives its room back when a volume does not come in time, until it does", async () => {
    await restart("--volume-timeout=1s");
    await cluster.create(node("n1"), volumeClaim("slow", "ssd"), pod("p", { gpus: 8, ...mounting("slow") }));
    expect(await cluster.untilWaiting("p", "Dependency")).toContain("whose volume for node n1 has not come");
    await cluster.create(pod("next"));
    await cluster.untilBound("next");

    await cluster.remove("next");
    await provision("slow");
    await cluster.untilBound("p");
  });

  describe("its devices are allocated", () => {
    const claims = async () => (await cluster.get(DEVICE_CLAIMS)).items;
    const devicesHeld = async () =>
      (await claims()).flatMap(
        ({ status }) => status.allocation?.devices.results.map((it) => `${it.pool}/${it.device}`) ?? [],
      );
    const gpuNode = (name: string, count: number) => [node(name), slice(name, count)];

    beforeAll(async () => {
      const config = [{ opaque: { driver: GPU_DRIVER, parameters: { sharing: "none" } } }];
      await cluster.create(deviceClass("gpu", GPU_DRIVER, { config }), claimTemplate("one"));
    });
    afterEach(async () => {
      await cluster.clear();
      await cluster.kubectl("delete", "resourceslices,resourceclaims", "--all");
    });

    test("as the driver on the node needs them, and go to the next pod once they are free", async () => {
      await cluster.create(gpuNode("n1", 1), pod("first", fromTemplate("one")));
      await cluster.untilBound("first");
      const [{ metadata, status }] = await claims();
      expect(metadata.finalizers).toEqual(["resource.kubernetes.io/delete-protection"]);
      expect(status).toMatchObject({
        ...allocated("n1", [0]),
        reservedFor: [{ resource: "pods", name: "first" }],
      });
      expect(status.allocation.devices.config).toMatchObject([{ source: "FromClass", requests: ["r0"] }]);

      await cluster.create(pod("second", fromTemplate("one")));
      await cluster.untilWaiting("second", "Unschedulable");
      await cluster.setPhase("Succeeded", "first");
      await cluster.untilBound("second");
      expect(await devicesHeld()).toEqual(["n1/gpu-0"]);
    });

    test("once for a claim that its pods share, though an answer is lost", async () => {
      const { gateway, kubeconfig } = await cluster.openGateway();
      const write = /^PATCH .*resourceclaims.*status/;
      gateway.intercept = (line) =>
        write.test(line) && gateway.count(write) === 1 ? "lose-answer" : undefined;
      await cluster.stopServers();
      await cluster.serve(["--no-leader-election"], kubeconfig);
      await cluster.create(gpuNode("n1", 2), deviceClaim("shared"), gang("g", 4, claiming("shared")));
      await cluster.untilBound("g-0", "g-1", "g-2", "g-3");
      expect(await devicesHeld()).toHaveLength(1);
      expect((await claims())[0].status.reservedFor).toHaveLength(4);
      await restart();
    });

    test("and after a kill -9 before the binding, each is used or freed, and none is given out twice", async () => {
      const { gateway, kubeconfig } = await cluster.openGateway();
      gateway.stall(/binding/);
      await cluster.stopServers();
      const killed = await cluster.serve(["--no-leader-election"], kubeconfig);
      await cluster.addQueue("lab");
      const one = fromTemplate("one");
      await cluster.create(gpuNode("n1", 3), pod("kept", one), gang("g", 2, { ...one, queue: "lab" }));
      await until(async () => (await devicesHeld()).length === 3);
      await killed.kill();
      expect(await cluster.bound()).toEqual([]);

      await cluster.kubectl(
        "patch",
        "queue",
        "lab",
        "--type=merge",
        '-p={"spec":{"capability":{"cpu":"1"}}}',
      );
      await cluster.create(pod("x", one), pod("y", one));
      // Pods of the same second would go by their last change, which the claim controller makes in any order.
      await sleep(1000);
      await cluster.create(pod("z", one));
      await restart();
      await cluster.untilBound("kept", "x", "y");
      await cluster.untilWaiting("z", "Unschedulable");
      expect((await devicesHeld()).sort()).toEqual(["n1/gpu-0", "n1/gpu-1", "n1/gpu-2"]);
      const holders = (await claims()).flatMap(
        ({ status }) => status.reservedFor?.map(({ name }) => name) ?? [],
      );
      expect(holders).toEqual(["kept", "x", "y"]);
    });
  });

  test("Volcano's gate is lifted once the queue lets it in, if the chart allows that", async () => {
    await cluster.addQueue("lab", { capability: { [GPU]: "7" } });
    await cluster.create(node("n1"), pod("fits", { queue: "lab", gpus: 6, ...GATE }));
    expect(await cluster.untilWaiting("fits", "Held")).toContain("rbac.liftAdmissionGate=true");

    await cluster.plane.installChart("--set", "rbac.liftAdmissionGate=true");
    await restart();
    await cluster.untilBound("fits");
    await cluster.create(
      pod("over", { queue: "lab", gpus: 2, ...GATE }),
      pod("big", { queue: "lab", cpu: 64, ...GATE }),
    );
    await cluster.untilWaiting("big", "Unschedulable");
    await cluster.untilWaiting("over", "Capability");
    const gatesOf = async (name: string) => (await cluster.get(`${PODS}/${name}`)).spec.schedulingGates;
    expect([await gatesOf("big"), await gatesOf("over")]).toEqual([undefined, GATE.schedulingGates]);
  });
});
