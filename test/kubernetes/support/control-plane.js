// A real, throwaway Kubernetes control plane on loopback. There are no kubelets, so no container ever runs.

import { execFile, spawn } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Agent, request } from "undici";
import { pathOfObject } from "./objects.js";
import { programPath } from "./programs.js";

export const CHART = fileURLToPath(new URL("../../../deploy/helm/headway", import.meta.url));
export const CHART_NAMESPACE = "headway-system";

const START_MS = 150_000;
const { GOGC } = process.env;

/** Below the ephemeral range, so that no outgoing connection takes the port before its server does. */
async function freePort() {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 12_000);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await new Promise((resolve) => server.close(resolve));
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

export class ControlPlane {
  dir = mkdtempSync(join(tmpdir(), "headway-kubernetes-"));
  /** A cluster admin's. */
  kubeconfig = "";
  url = "";
  #token = randomBytes(24).toString("hex");
  #processes = new Map();
  #etcd = "";
  #etcdPeer = "";
  #agent;
  #killAll = () => {
    for (const child of this.#processes.values()) child.kill("SIGKILL");
  };

  static async start() {
    const plane = new ControlPlane();
    process.on("exit", plane.#killAll);
    try {
      await plane.#boot();
      return plane;
    } catch (error) {
      await plane.stop();
      throw error;
    }
  }

  /** It trusts the API server's certificate. */
  get agent() {
    this.#agent ??= new Agent({ connect: { ca: readFileSync(join(this.dir, "apiserver.crt")) } });
    return this.#agent;
  }

  async #boot() {
    const [client, peer, api] = [await freePort(), await freePort(), await freePort()];
    this.#etcdPeer = `http://127.0.0.1:${peer}`;
    this.#etcd = `http://127.0.0.1:${client}`;
    this.url = `https://127.0.0.1:${api}`;
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
    writeFileSync(join(this.dir, "sa.key"), privateKey.export({ type: "sec1", format: "pem" }));
    writeFileSync(join(this.dir, "tokens.csv"), `${this.#token},admin,admin,system:masters\n`);
    this.kubeconfig = this.writeKubeconfig("admin", { token: this.#token });
    await this.startEtcd();
    await this.startApiServer();
    await this.#waitFor("kube-apiserver", () => this.addServiceAccount("default"));
  }

  async startEtcd() {
    this.spawn("etcd", [
      `--data-dir=${join(this.dir, "etcd")}`,
      `--listen-client-urls=${this.#etcd}`,
      `--advertise-client-urls=${this.#etcd}`,
      `--listen-peer-urls=${this.#etcdPeer}`,
      `--initial-advertise-peer-urls=${this.#etcdPeer}`,
      `--initial-cluster=default=${this.#etcdPeer}`,
    ]);
    await this.#waitFor("etcd", async () => (await request(`${this.#etcd}/health`)).body.dump());
  }

  async startApiServer() {
    this.spawn("kube-apiserver", [
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      `--secure-port=${new URL(this.url).port}`,
      `--cert-dir=${this.dir}`,
      `--etcd-servers=${this.#etcd}`,
      // This reconciler refuses a loopback address.
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=10.96.0.0/24",
      `--token-auth-file=${join(this.dir, "tokens.csv")}`,
      "--authorization-mode=RBAC",
      `--service-account-issuer=${this.url}`,
      `--service-account-key-file=${join(this.dir, "sa.key")}`,
      `--service-account-signing-key-file=${join(this.dir, "sa.key")}`,
      // Only the node controller would lift the not-ready taint that this puts on a new node.
      "--disable-admission-plugins=TaintNodesByCondition",
    ]);
    await this.#waitFor("kube-apiserver", async () => {
      await this.#agent?.destroy();
      this.#agent = undefined;
      await this.call("GET", "/readyz");
    });
  }

  startControllers(names = "job,garbagecollector") {
    const flags = [
      `--controllers=${names}`,
      "--leader-elect=false",
      "--secure-port=0",
      "--kube-api-qps=1000",
    ];
    this.spawn("kube-controller-manager", [`--kubeconfig=${this.kubeconfig}`, ...flags]);
  }

  /** With its rate limit lifted. */
  startKubeScheduler() {
    const flags = [
      "--kube-api-qps=10000",
      "--kube-api-burst=10000",
      "--leader-elect=false",
      "--secure-port=0",
    ];
    return this.spawn("kube-scheduler", [`--kubeconfig=${this.kubeconfig}`, ...flags]);
  }

  spawn(name, args) {
    const log = openSync(join(this.dir, `${name}.log`), "a");
    const child = spawn(programPath(name), args, { stdio: ["ignore", log, log], env: { GOGC } });
    closeSync(log);
    this.#processes.set(name, child);
    return child;
  }

  async kill(name) {
    const child = this.#processes.get(name);
    this.#processes.delete(name);
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  async stop() {
    await this.#agent?.destroy();
    await Promise.all([...this.#processes.keys()].map((name) => this.kill(name)));
    process.off("exit", this.#killAll);
    rmSync(this.dir, { recursive: true, force: true });
  }

  async #waitFor(name, attempt) {
    const deadline = Date.now() + START_MS;
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (this.#processes.get(name).exitCode === null && Date.now() < deadline) await sleep(100);
        else {
          const log = readFileSync(join(this.dir, `${name}.log`), "utf8").slice(-2000);
          throw new Error(`${name} did not become ready: ${error.message}\n${log}`);
        }
      }
    }
  }

  writeKubeconfig(name, user, server = this.url) {
    const path = join(this.dir, `${name}.kubeconfig`);
    const authority = server === this.url ? { "certificate-authority": join(this.dir, "apiserver.crt") } : {};
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      clusters: [{ name: "test", cluster: { server, ...authority } }],
      users: [{ name: "test", user }],
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }

  /** Runs kubectl or helm as the admin, and gives its output. */
  async run(program, ...args) {
    const env = { HOME: this.dir, KUBECONFIG: this.kubeconfig };
    return (await promisify(execFile)(programPath(program), args, { env })).stdout;
  }

  /** Installs or upgrades the chart, and gives a token of its ServiceAccount. */
  async installChart(...flags) {
    const place = ["--namespace", CHART_NAMESPACE, "--create-namespace"];
    await this.run("helm", "upgrade", "--install", "headway", CHART, ...place, ...flags);
    return this.tokenOf(CHART_NAMESPACE, "headway");
  }

  async tokenOf(namespace, account) {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    return (await this.call("POST", path, { spec: { expirationSeconds: 7200 } })).status.token;
  }

  /** Admission refuses pods in a namespace that has none. */
  addServiceAccount(namespace) {
    return this.call("POST", `/api/v1/namespaces/${namespace}/serviceaccounts`, {
      metadata: { name: "default" },
    });
  }

  async open(method, path, body, { accept = "application/json", signal } = {}) {
    // Strategic merging keeps the conditions that a patch leaves out. Custom resources don't have it.
    const patchType = path.startsWith("/api/") ? "strategic-merge-patch+json" : "merge-patch+json";
    const type = `application/${method === "PATCH" ? patchType : "json"}`;
    const response = await request(this.url + path, {
      method,
      signal,
      dispatcher: this.agent,
      headers: { authorization: `Bearer ${this.#token}`, "content-type": type, accept },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    if (response.statusCode < 300) return response.body;
    const error = new Error(`${method} ${path} gave ${response.statusCode}: ${await response.body.text()}`);
    throw Object.assign(error, { status: response.statusCode });
  }

  async call(method, path, body) {
    const text = await (await this.open(method, path, body)).text();
    return text.startsWith("{") ? JSON.parse(text) : text;
  }

  /** Creates the objects one after another, and gives the last as it was stored. */
  async create(...objects) {
    let created;
    for (const object of objects.flat()) created = await this.call("POST", pathOfObject(object), object);
    return created;
  }

  /** For many objects whose order does not matter. */
  async createAll(objects) {
    const rest = objects.values();
    const work = async () => {
      for (const object of rest) await this.create(object);
    };
    await Promise.all(Array.from({ length: 32 }, work));
  }
}
