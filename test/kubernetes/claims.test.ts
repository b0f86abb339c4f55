/** On a real control plane, with Kubernetes' own volume and claim controllers. The test is the provisioner. */

import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import {
  handMadeClass,
  mounting,
  SELECTED_NODE,
  scratchVolume,
  storageClass,
  volume,
  volumeClaim,
} from "./support/claims.js";
import { noControlPlane, PODS, TestCluster } from "./support/cluster.js";
import { GPU, gang, node, pod } from "./support/objects.js";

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
