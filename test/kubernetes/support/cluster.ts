/** A control plane with the chart installed, and what a kubelet would do to its pods. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { startServer, type TestServer, until } from "../../support/server.js";
import { ControlPlane } from "./control-plane.js";
import { Gateway, WATCH_LAG_MS } from "./gateway.js";
import { GPU, queue, VOLCANO } from "./objects.js";
import { provideControlPlane } from "./programs.js";

export const PODS = "/api/v1/namespaces/default/pods";
export const POD_GROUPS = `/apis/${VOLCANO}/namespaces/default/podgroups`;
export const QUEUES = `/apis/${VOLCANO}/queues`;

const whyNot = await provideControlPlane();
if (whyNot && process.env.CI) throw new Error(`CI must run the Kubernetes tests, but ${whyNot}`);
if (whyNot) console.warn(`Skipped the tests on a real Kubernetes control plane: ${whyNot}`);
export const noControlPlane = whyNot !== undefined;

/** Volcano's CRDs and example manifests. */
export const VOLCANO_DATA = join(process.env.HEADWAY_TEST_DATA ?? "", "volcano");
const hasVolcano = process.env.HEADWAY_TEST_DATA !== undefined && existsSync(VOLCANO_DATA);
if (!hasVolcano)
  console.warn("Skipped the tests with Volcano's CRDs: HEADWAY_TEST_DATA has no volcano folder.");
export const CRD_SETS = hasVolcano ? ["our", "Volcano's"] : ["our"];

export class TestCluster {
  plane!: ControlPlane;
  /** Of the chart's ServiceAccount. */
  token = "";
  private servers: TestServer[] = [];
  private lagging: Gateway | undefined;

  /** Starts it for the enclosing `describe`. */
  constructor(crds = "our") {
    beforeAll(async () => {
      this.plane = await ControlPlane.start();
      if (crds !== "our") await this.kubectl("create", "-f", join(VOLCANO_DATA, "crds"));
      this.token = await this.plane.installChart();
      if (WATCH_LAG_MS) this.lagging = await new Gateway(this.plane).listen();
    });
    afterAll(async () => {
      await this.stopServers();
      this.lagging?.close();
      await this.plane?.stop();
    });
  }

  /** `headway serve --kubernetes` as the chart's ServiceAccount. Client commands run as the admin. */
  async serve(flags: string[] = [], kubeconfig = this.chartKubeconfig()) {
    const env = { KUBECONFIG: this.plane.kubeconfig };
    const server = await startServer(["--kubernetes", "--kubeconfig", kubeconfig, ...flags], env);
    this.servers.push(server);
    return server;
  }

  private chartKubeconfig() {
    return this.plane.writeKubeconfig("chart", { token: this.token }, this.lagging?.url);
  }

  /** For the running test. `kubeconfig` leads through it. */
  async openGateway(user: object = { token: this.token }) {
    const gateway = await new Gateway(this.plane).listen();
    onTestFinished(() => gateway.close());
    const kubeconfig = this.plane.writeKubeconfig(new URL(gateway.url).port, user, gateway.url);
    return { gateway, kubeconfig };
  }

  kubectl(...args: string[]) {
    return this.plane.run("kubectl", ...args);
  }

  async addQueue(name: string, options: object = {}) {
    await this.create(queue(name, options));
    // Objects come by separate watches, so this waits for a sign that the scheduler has seen it.
    await until(async () => (await this.get(`${QUEUES}/${name}`)).status?.running !== undefined);
  }

  /** One that takes any object. */
  async addCrd(apiVersion: string, kind: string) {
    const [group, version] = apiVersion.split("/");
    const plural = `${kind.toLowerCase()}s`;
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const versions = [{ name: version, served: true, storage: true, schema }];
    await this.create({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
    });
    await until(() => this.get(`/apis/${apiVersion}/${plural}`).catch(unlessMissing));
  }

  async stopServers() {
    await Promise.all(this.servers.splice(0).map((server) => server.dispose()));
  }

  /** Empties the cluster. Nodes go first, so that nothing is bound meanwhile. */
  async clear() {
    const now = { gracePeriodSeconds: 0, propagationPolicy: "Background" };
    const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    const jobs = "/apis/batch/v1/namespaces/default/jobs";
    const deleteAll = (path: string) => this.plane.call("DELETE", path, now).catch(unlessMissing);
    for (const path of ["/api/v1/nodes", budgets, jobs]) await deleteAll(path);
    await this.deleteAllPods();
    for (const path of [POD_GROUPS, QUEUES]) await deleteAll(path);
  }

  /** For a server that lives on into the next test. Each of its watches catches up in its own time. */
  async clearFor(server: TestServer) {
    await this.clear();
    await until(async () => (await server.jobs("state=pending,running")).length === 0);
    await until(async () => (await server.api("GET", "/nodes")).nodes.length === 0);
    await until(async () => (await server.api("GET", "/queues")).queues.length === 1);
  }

  private async deleteAllPods() {
    await until(async () => {
      const namespaces = new Set((await this.pods()).map(({ metadata }) => metadata.namespace));
      for (const namespace of namespaces) {
        await this.plane.call("DELETE", `/api/v1/namespaces/${namespace}/pods`, { gracePeriodSeconds: 0 });
      }
      return namespaces.size === 0;
    });
  }

  create(...objects) {
    return this.plane.create(...objects);
  }

  get(path: string) {
    return this.plane.call("GET", path);
  }

  async pods() {
    return (await this.get("/api/v1/pods")).items;
  }

  /** The names of the pods that hold room on a node and are meant to keep it. */
  async bound(): Promise<string[]> {
    return (await this.pods()).filter((pod) => holdsRoom(pod) && !pod.metadata.deletionTimestamp).map(nameOf);
  }

  async evicted(): Promise<string[]> {
    return (await this.pods()).filter((pod) => pod.metadata.deletionTimestamp).map(nameOf);
  }

  async untilBound(...names: string[]) {
    await until(async () => {
      const bound = await this.bound();
      return names.every((name) => bound.includes(name));
    }, `${names} to be bound`);
    await this.expectNoNodeOverfilled();
  }

  /** Waits for the pod's PodScheduled condition to give this reason, and returns its message. */
  async untilWaiting(name: string, reason: string): Promise<string> {
    const condition = await until(async () => {
      const { spec, status } = await this.get(`${PODS}/${name}`);
      expect(spec.nodeName, `${name} should wait as ${reason}`).toBeUndefined();
      return status.conditions?.find((it) => it.type === "PodScheduled" && it.reason === reason);
    }, `${name} to wait as ${reason}`);
    return condition.message;
  }

  untilPhase(group: string, phase: string) {
    return until(async () => {
      const { status } = await this.get(`${POD_GROUPS}/${group}`);
      return status?.phase === phase && status;
    }, `PodGroup ${group} to be ${phase}`);
  }

  async setPhase(phase: "Running" | "Succeeded" | "Failed", ...names: string[]) {
    const conditions = [{ type: "Ready", status: phase === "Running" ? "True" : "False" }];
    for (const name of names)
      await this.plane.call("PATCH", `${PODS}/${name}/status`, { status: { phase, conditions } });
  }

  /** Ends the pods' grace period, as their kubelet would once they had stopped. */
  async remove(...names: string[]) {
    for (const name of names) await this.plane.call("DELETE", `${PODS}/${name}`, { gracePeriodSeconds: 0 });
  }

  async eventsOf(name: string) {
    return (await this.get(`/api/v1/events?fieldSelector=involvedObject.name=${name}`)).items;
  }

  /** The API server checks no capacity, so the tests must. */
  async expectNoNodeOverfilled() {
    const pods = (await this.pods()).filter(holdsRoom);
    for (const { metadata, status } of (await this.get("/api/v1/nodes")).items) {
      const requests = pods
        .filter(({ spec }) => spec.nodeName === metadata.name)
        .map(({ spec }) => Number(spec.containers[0].resources.requests?.[GPU] ?? 0));
      const used = requests.reduce((sum, gpus) => sum + gpus, 0);
      expect(used, `GPUs used on ${metadata.name}`).toBeLessThanOrEqual(Number(status.allocatable[GPU]));
    }
  }
}

function holdsRoom({ spec, status }) {
  return spec.nodeName !== undefined && status.phase !== "Succeeded" && status.phase !== "Failed";
}

function nameOf({ metadata }) {
  return metadata.name;
}

function unlessMissing(error) {
  if (error.status !== 404) throw error;
}
