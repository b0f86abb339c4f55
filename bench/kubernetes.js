// Binds 5,000 waiting pods on 1,000 nodes, with Headway and with kube-scheduler, on a real API server.
// Usage: [ROUNDS=3] node bench/kubernetes.js [plain] [ceiling] [devices] [spread]

import {
  claiming,
  DEVICE_CLAIMS,
  deviceClaim,
  deviceClass,
  slice,
} from "../test/kubernetes/support/claims.js";
import { GPU, gang, pod } from "../test/kubernetes/support/objects.js";
import { BenchCluster, cpuSeconds, kill, peakMemory, SCHEDULER_NAME, times } from "./kubernetes-support.js";
import { interleave, printFigure, printHeading, runNamed, timeMs } from "./support.js";

const PODS = 5000;
const NODES = 1000;
const GANG_SIZE = 8;
const REPLICAS = 50;
const IN_FLIGHT = 64;
const rounds = Number(process.env.ROUNDS ?? 3);
const options = { schedulerName: SCHEDULER_NAME };
const plainPods = () => times(PODS, (index) => pod(`pod-${index}`, options));

printHeading(`Kubernetes: ${PODS} pods of 1 GPU on ${NODES} nodes of 8, median of ${rounds} rounds`);
const cluster = await BenchCluster.start(NODES);
const { plane } = cluster;
const startHeadway = () => cluster.startHeadway();
const startKubeScheduler = () => plane.startKubeScheduler();
try {
  await cluster.save("nodes");
  await runNamed({ plain, ceiling, devices, spread });
} finally {
  await plane.stop();
}

async function plain() {
  await prepare("pods", plainPods());
  await prepare(
    "gangs",
    times(PODS / GANG_SIZE, (index) => gang(`gang-${index}`, GANG_SIZE, options)).flat(),
  );
  const contenders = {
    headway: () => measure("pods", startHeadway),
    theirs: () => measure("pods", startKubeScheduler),
    gangs: () => measure("gangs", startHeadway),
  };
  const { headway, theirs, gangs } = await interleave(contenders, { rounds });
  compare("Single pods", headway, theirs, "rate", "pods/s", { atLeast: 2 });
  compare("Single pods, from the first binding on", headway, theirs, "bindingRate", "pods/s");
  compare(`Gangs of ${GANG_SIZE}`, gangs, theirs, "rate", "pods/s");
  compare("Peak memory", headway, theirs, "memory", "MiB", { atMost: 1.5 });
  compare("CPU time", headway, theirs, "cpu", "s");
}

/** Against a client that decides nothing and watches nothing. */
async function ceiling() {
  await prepare("pods", plainPods());
  const contenders = { headway: () => measure("pods", startHeadway), readyMade: postBindings };
  const { headway, readyMade } = await interleave(contenders, { rounds });
  const baseline = { name: "ready-made Bindings", value: readyMade };
  const name = "Single pods, from the first binding on";
  printFigure({ name, value: headway.bindingRate, unit: "pods/s", baseline, atLeast: 0.85 });
}

async function devices() {
  const users = times(PODS, (index) => [
    deviceClaim(`pod-${index}`),
    pod(`pod-${index}`, { ...options, ...claiming(`pod-${index}`) }),
  ]);
  const slices = times(NODES, (index) => slice(`node-${index}`, 8));
  await prepare("devices", [deviceClass(), ...slices, ...users.flat()]);
  await race("devices", "With a device claim each", checkEachHasADeviceOfItsOwn);
}

async function spread() {
  const replica = (index) => {
    const labels = { app: `app-${Math.floor(index / REPLICAS)}` };
    const rule = { topologyKey: "kubernetes.io/hostname", maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" };
    const topologySpreadConstraints = [{ ...rule, labelSelector: { matchLabels: labels } }];
    return pod(`pod-${index}`, { ...options, labels, topologySpreadConstraints });
  };
  await prepare("spread", times(PODS, replica));
  await race("spread", `With a spread rule each, in sets of ${REPLICAS}`, checkNoReplicasShareANode);
}

async function race(objects, name, check) {
  const contenders = {
    headway: () => measure(objects, startHeadway, check),
    theirs: () => measure(objects, startKubeScheduler, check),
  };
  const { headway, theirs } = await interleave(contenders, { rounds });
  compare(name, headway, theirs, "rate", "pods/s", { atLeast: 2 });
  compare("CPU time", headway, theirs, "cpu", "s");
}

async function prepare(name, objects) {
  await cluster.restore("nodes");
  await plane.createAll(objects);
  await cluster.save(name);
}

/** `rate` runs from the scheduler's launch to the last binding. */
async function measure(objects, launch, check) {
  await cluster.restore(objects);
  const bindings = await cluster.watchBindings();
  const scheduler = launch();
  const startUpMs = await timeMs(() => bindings.next(1));
  const bindingMs = await timeMs(() => bindings.next(PODS - 1));
  const sample = {
    rate: (1000 * PODS) / (startUpMs + bindingMs),
    bindingRate: (1000 * (PODS - 1)) / bindingMs,
    memory: peakMemory(scheduler),
    cpu: cpuSeconds(scheduler),
  };
  await bindings.close();
  await kill(scheduler);
  const { items: pods } = await plane.call("GET", "/api/v1/pods?resourceVersion=0");
  checkNoNodeOverfilled(pods);
  await check?.(pods);
  return sample;
}

async function postBindings() {
  await cluster.restore("pods");
  const bindings = await cluster.watchBindings();
  const rest = times(PODS, (index) => index).values();
  const post = async () => {
    for (const index of rest) {
      const binding = {
        metadata: { name: `pod-${index}` },
        target: { kind: "Node", name: `node-${index >> 3}` },
      };
      await plane.call("POST", `/api/v1/namespaces/default/pods/pod-${index}/binding`, binding);
    }
  };
  const posting = Promise.all(times(IN_FLIGHT, post));
  await bindings.next(1);
  const bindingMs = await timeMs(() => bindings.next(PODS - 1));
  await Promise.all([posting, bindings.close()]);
  return (1000 * (PODS - 1)) / bindingMs;
}

/** The API server takes any binding. */
function checkNoNodeOverfilled(pods) {
  const used = new Map();
  for (const { spec } of pods) {
    const gpus = (used.get(spec.nodeName) ?? 0) + Number(spec.containers[0].resources.limits?.[GPU] ?? 0);
    if (gpus > 8) throw new Error(`Node ${spec.nodeName} is overfilled.`);
    used.set(spec.nodeName, gpus);
  }
}

async function checkEachHasADeviceOfItsOwn(pods) {
  const nodes = new Map(pods.map(({ metadata, spec }) => [metadata.name, spec.nodeName]));
  const given = new Set();
  for (const { metadata, status } of (await plane.call("GET", DEVICE_CLAIMS)).items) {
    const [{ pool, device }] = status.allocation.devices.results;
    if (pool === nodes.get(metadata.name)) given.add(`${pool}/${device}`);
  }
  if (given.size !== PODS)
    throw new Error(`Only ${given.size} pods have a device of their own on their node.`);
}

function checkNoReplicasShareANode(pods) {
  const places = new Set(pods.map(({ metadata, spec }) => `${metadata.labels.app} ${spec.nodeName}`));
  if (places.size !== PODS) throw new Error("Replicas share a node.");
}

function compare(name, ours, theirs, key, unit, target) {
  const baseline = { name: "kube-scheduler, rate limit lifted", value: theirs[key] };
  printFigure({ name, value: ours[key], unit, baseline, ...target });
}
