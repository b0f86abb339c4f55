import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type TestServer, until } from "../support/server.js";
import { CRD_SETS, noControlPlane, PODS, QUEUES, TestCluster } from "./support/cluster.js";
import { CHART_NAMESPACE } from "./support/control-plane.js";
import {
  batchJob,
  GPU,
  gang,
  node,
  ownedBy,
  pathOfObject,
  pod,
  podGroup,
  podsOf,
  priorityClass,
  queue,
  volcanoJob,
} from "./support/objects.js";

const JOBS = "/apis/batch/v1/namespaces/default/jobs";

// Every other file runs with ours.
describe.skipIf(noControlPlane).each(CRD_SETS.slice(-1))(
  "with %s CRDs and the real Job controller",
  (whose) => {
    const cluster = new TestCluster(whose);
    let server: TestServer;

    beforeAll(async () => {
      cluster.plane.startControllers();
      await cluster.create(priorityClass("high", 8));
      server = await cluster.serve();
    });
    afterEach(() => cluster.clearFor(server));

    const run = (line: string, ...rest: string[]) => server.cli([...line.split(" "), ...rest]);
    async function ok(line: string, ...rest: string[]) {
      const { code, stdout, stderr } = await run(line, ...rest);
      expect(code, `headway ${line}: ${stderr}`).toBe(0);
      return stdout.trimEnd();
    }

    /** The controller gives pods random names. */
    const untilPodsBound = (job: string, count: number) =>
      until(async () => {
        const names = (await cluster.bound()).filter((name) => name.startsWith(`${job}-`));
        return names.length === count && names;
      }, `${count} pods of ${job} to be bound`);
    const untilReason = (id: string, code: string) =>
      until(async () => (await server.jobs()).find((job) => job.id === id && job.reason?.code === code));

    test("a batch/v1 Job is one gang, with no PodGroup, and keeps its place in a FIFO line", async () => {
      await cluster.addQueue("lab", { strategy: "creationtime-based-fifo" });
      await cluster.create(node("n1"), pod("running", { gpus: 4 }));
      await cluster.untilBound("running");
      await cluster.create(batchJob("wide", 2, { queue: "lab", gpus: 4 }));
      await untilReason("default/wide", "Resources");
      await cluster.create(batchJob("narrow", 1, { queue: "lab" }));
      await untilReason("default/narrow", "Blocked");
      expect(await cluster.bound()).toEqual(["running"]);

      await cluster.setPhase("Succeeded", "running");
      await cluster.setPhase("Succeeded", ...(await untilPodsBound("wide", 2)));
      await untilPodsBound("narrow", 1);
      expect(await server.untilState("default/wide", "succeeded")).toMatchObject({ replicas: 2 });
    });

    test("queue create, set, close and delete change the Queue object", async () => {
      await ok("queue create lab --strategy balance --patience 5m --capability gpus=8,cpus=4");
      await ok("queue set lab --capability gpus=4 --unset patience --weight 3");
      await ok("queue close lab");
      const { metadata, spec, status } = await cluster.get(`${QUEUES}/lab`);
      expect(metadata.annotations).toEqual({ "volcano.sh/dequeue-strategy": "balance" });
      expect(spec).toMatchObject({ weight: 3, capability: { [GPU]: "4", cpu: "4" } });
      expect(status.state).toBe("Closed");
      expect((await run("submit --image trainer -q lab")).stderr).toContain("headway queue open lab");

      await cluster.create(pod("waiting", { queue: "lab" }));
      await until(async () => (await cluster.get(`${QUEUES}/lab`)).status.inqueue === 1);
      expect((await run("queue delete lab")).stderr).toContain("has unfinished jobs");
      await cluster.remove("waiting");
      await until(async () => !(await cluster.get(`${QUEUES}/lab`)).status.inqueue);
      await ok("queue delete lab");
      expect((await cluster.get(QUEUES)).items).toEqual([]);
    });

    if (whose !== "our") return;

    describe("as a user", () => {
      test("submit --image makes an Indexed Job whose replicas find each other, and wait gives its result", async () => {
        await cluster.create(node("n1", { taints: [{ key: GPU, value: "present", effect: "NoSchedule" }] }));
        const flags = "--name train --image trainer --replicas 2 --gpus 4 --time 90m -p 8";
        expect(await ok(`submit ${flags} --`, "echo", "a b", "$(HOME)")).toBe("default/train");
        const names = await untilPodsBound("train", 2);
        expect((await cluster.get(`${JOBS}/train`)).spec).toMatchObject({
          completionMode: "Indexed",
          template: { spec: { subdomain: "train", containers: [{ command: ["echo", "a b", "$$(HOME)"] }] } },
        });
        expect((await cluster.get("/api/v1/namespaces/default/services/train")).spec.clusterIP).toBe("None");
        expect(JSON.parse(await ok("jobs -o json"))).toMatchObject([
          { id: "default/train", state: "running", priority: 8, limit: 5400, resources: { [GPU]: 4 } },
        ]);

        await cluster.setPhase("Failed", ...names);
        expect((await run("wait train")).code).toBe(1);
      });

      test("--topology keeps the replicas in one rack, among the nodes that --node-selector allows", async () => {
        const racks = { lone: "a", old: "a", left: "b", right: "b" };
        for (const [name, rack] of Object.entries(racks))
          await cluster.create(node(name, { labels: { rack, model: name === "old" ? "t4" : "h100" } }));
        await ok(
          "submit --name near --image trainer --replicas 2 --gpus 8 --topology rack --node-selector model=h100",
        );
        const names = await untilPodsBound("near", 2);
        const pods = await Promise.all(names.map((name) => cluster.get(`${PODS}/${name}`)));
        expect(pods.map(({ spec }) => spec.nodeName).sort()).toEqual(["left", "right"]);
      });

      test("--volume mounts a claim, and the job waits for one that does not exist", async () => {
        await cluster.create(node("n1"));
        await ok("submit --name reader --image trainer --volume corpus:/data:ro");
        const { spec } = (await cluster.get(`${JOBS}/reader`)).spec.template;
        const { name } = spec.volumes.find((volume) => volume.persistentVolumeClaim?.claimName === "corpus");
        expect(spec.containers[0].volumeMounts).toContainEqual({ name, mountPath: "/data", readOnly: true });
        await until(async () => (await run("why reader")).stdout.includes("corpus"));
        expect(await cluster.bound()).toEqual([]);
      });

      test.each([
        ["-q reserch", "There is no queue reserch. Did you mean 'research'?"],
        ["-p hihg", "No PriorityClass is named hihg. There are: high (8)."],
        ["-p 5 --dry-run", "No PriorityClass has the value 5."],
      ])("submit %s is refused, and makes nothing", async (flags, message) => {
        await cluster.addQueue("research");
        expect(await run(`submit --image trainer ${flags}`)).toMatchObject({
          code: 2,
          stderr: expect.stringContaining(message),
        });
        expect((await cluster.get(JOBS)).items).toEqual([]);
      });

      test("why, submit --dry-run and queue set --dry-run forecast from the pods' limits", async () => {
        await cluster.addQueue("lab", { strategy: "fifo" });
        const cordoned = node("n2", { unschedulable: true });
        await cluster.create(node("n1"), cordoned, pod("busy", { gpus: 4, activeDeadlineSeconds: 3600 }));
        await cluster.untilBound("busy");
        const limit = { queue: "lab", activeDeadlineSeconds: 600 };
        await cluster.create(pod("big", { gpus: 8, ...limit }), pod("small", limit));
        await untilReason("default/small", "Blocked");
        const startedAt = Date.parse((await server.job("default/busy")).startedAt ?? "");
        const minutesTo = (time: string) => Math.round((Date.parse(time) - startedAt) / 60_000);

        expect(minutesTo(JSON.parse(await ok("why small -o json")).estimatedStart)).toBe(70);
        const preview = JSON.parse(await ok("submit --image trainer -q lab --gpus 8 --dry-run -o json"));
        expect([preview.position, minutesTo(preview.estimate.start)]).toEqual([3, 80]);
        expect(await ok("queue set lab --strategy backfill --dry-run")).toMatch(
          /default\/small .*starts now/,
        );
        expect(await cluster.bound()).toEqual(["busy"]);
      });

      test("a preempted Job's new pods go back to its old place, and use up no retry", async () => {
        await cluster.addQueue("lab", {
          strategy: "fifo",
          annotations: { "headway/preemption": "priority" },
        });
        await cluster.create(node("n1"));
        await ok("submit --image trainer -q lab --name victim --replicas 8 --gpus 1");
        const victims = await untilPodsBound("victim", 8);
        await cluster.setPhase("Running", ...victims);
        await cluster.create(pod("later", { queue: "lab", gpus: 8 }));
        await cluster.create(pod("urgent", { queue: "lab", gpus: 8, priorityClassName: "high" }));
        await until(async () => (await cluster.evicted()).length === 8);

        await cluster.setPhase("Failed", ...victims);
        await cluster.untilBound("urgent");
        await untilReason("default/victim", "Resources");
        expect(await ok("why victim")).toMatch(/1st in queue lab[\s\S]*Preempted by job default\/urgent/);
        await cluster.setPhase("Succeeded", "urgent");
        await untilPodsBound("victim", 8);
      });

      test("--each and --script travel in the pod's command, and rerun --failed makes a Job of the failed lines", async () => {
        const commandOf = async (name: string) =>
          (await cluster.get(`${JOBS}/${name}`)).spec.template.spec.containers[0].command;
        /** As a kubelet would start it. */
        const outputOf = ([program, ...args]: string[], index = "") =>
          execFileSync(
            program,
            args.map((word) => word.replaceAll("$$", "$").replace("/dev/shm", server.dir)),
            { env: { HEADWAY_ARRAY_INDEX: index }, encoding: "utf8" },
          );
        await cluster.create(node("n1"));
        writeFileSync(join(server.dir, "lines"), "echo 'a $(b)'\n# no\necho $((1 + 1))\n");
        writeFileSync(join(server.dir, "job.sh"), '#!/bin/sh -e\necho "%s $1"\n');
        await ok("submit --image trainer --name script --hold --script job.sh -- x");
        expect(outputOf(await commandOf("script"))).toBe("%s x\n");

        await ok("submit --image trainer --each lines --time 1h --env A=1");
        expect(outputOf(await commandOf("lines"), "0")).toBe("a $(b)\n");
        expect((await run("rerun lines")).stderr).toContain("has not ended");
        const [first, second] = (await untilPodsBound("lines", 2)).sort();
        await cluster.setPhase("Succeeded", first);
        await cluster.setPhase("Failed", second);
        await until(async () =>
          (await cluster.get(`${JOBS}/lines`)).status.conditions?.some(({ type }) => type === "Failed"),
        );

        const name = (await ok("rerun lines --failed")).replace("default/", "");
        const { metadata, spec } = await cluster.get(`${JOBS}/${name}`);
        expect([spec.completions, metadata.annotations["headway/array-indexes"]]).toEqual([1, "1"]);
        expect(spec.template.spec).toMatchObject({ activeDeadlineSeconds: 3600 });
        expect(spec.template.spec.containers[0].env).toContainEqual({ name: "A", value: "1" });
        expect(outputOf(await commandOf(name), "1")).toBe("2\n");
      });

      test("what only one machine can do is refused by name", async () => {
        for (const [line, name] of [
          ["run --image trainer bash", "'headway run'"],
          ["submit --image trainer --log out", "--log"],
          ["submit --image trainer --time 1h --signal USR1@1m", "--signal"],
          ["set train --time 1h", "limit"],
        ]) {
          expect(await run(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(name) });
        }
      });

      test("cancel deletes a Job, or a PodGroup with its pods, and nothing else", async () => {
        await cluster.create(batchJob("job", 2), gang("group", 2), pod("plain"), pod("kept"));
        await until(async () => (await cluster.pods()).length === 6);
        await ok("cancel job default/group plain");
        await until(async () => (await cluster.pods()).length === 1);
        for (const name of ["job", "group", "plain"]) await server.untilState(`default/${name}`, "cancelled");
        expect((await cluster.pods())[0].metadata.name).toBe("kept");
        expect((await run("cancel job")).stderr).toContain("There is no job default/job");
      });

      test("a queue's time limits bind submit, a misspelt namespace gets a warning, and filters pick jobs", async () => {
        const { stderr } = await run(
          "queue create lab --users default,defualt --default-time 1h --max-time 2h",
        );
        expect(stderr).toContain("names defualt, but there is no such namespace. Did you mean 'default'?");
        expect((await run("submit -q lab --image trainer --time 3h")).stderr).toContain(
          "longest in queue lab is 2h",
        );
        await ok("submit -q lab --image trainer --name timed");
        expect(JSON.stringify(await cluster.get(`${JOBS}/timed`))).toContain('"activeDeadlineSeconds":3600');

        await cluster.create(pod("kept", { queue: "default" }));
        await until(async () => (await server.jobs("state=pending")).length === 2);
        expect((await run("cancel -q lab")).stderr).toBe("Cancelled 1 job.\n");
        await server.untilState("default/timed", "cancelled");
        expect((await server.job("default/kept")).state).toBe("pending");
      }, 120_000);

      test("a cancel of running and waiting jobs starts none of them", async () => {
        await cluster.addQueue("lab", { strategy: "fifo" });
        const sizes = { a: 4, b: 8, c: 1, d: 1, e: 1 };
        const jobs = Object.entries(sizes).map(([name, gpus]) => batchJob(name, 1, { queue: "lab", gpus }));
        await cluster.create(node("n1"), ...jobs);
        await until(async () => (await cluster.pods()).length === 5);
        await untilPodsBound("a", 1);
        await ok("cancel a b c d e");
        await until(
          async () => (await cluster.pods()).length === 1 && (await cluster.evicted()).length === 1,
        );
        await cluster.remove(...(await cluster.evicted()));
        for (const name of "bcde") expect((await server.untilState(name, "cancelled")).startedAt).toBeNull();
      });

      test("wait gives a Volcano Job's own verdict, though its CRD came late, and cancel deletes such a Job", async () => {
        await cluster.addCrd("batch.volcano.sh/v1alpha1", "Job");
        const owner = await cluster.create(node("n1"), volcanoJob("mpi"));
        const [group, metadata] = [`mpi-${owner.metadata.uid}`, ownedBy(owner)];
        await cluster.create(podGroup(group, { minMember: 2, metadata }), podsOf(group, 2, { metadata }));
        await cluster.setPhase("Succeeded", ...(await untilPodsBound("mpi", 2)));
        const waited = run("wait mpi");
        const path = pathOfObject(owner);
        await cluster.plane.call("PATCH", `${path}/mpi`, { status: { state: { phase: "Failed" } } });
        expect((await waited).code).toBe(1);

        await cluster.create(volcanoJob("unwanted"));
        await ok("cancel unwanted");
        expect((await cluster.get(path)).items).toHaveLength(1);
      });

      test("logs asks the API server for every replica's output, or the chosen one's", async () => {
        const key = readFileSync(join(cluster.plane.dir, "apiserver.key"));
        const cert = readFileSync(join(cluster.plane.dir, "apiserver.crt"));
        const kubelet = createServer({ key, cert }, (request, response) => response.end(`${request.url}\n`));
        await once(kubelet.listen(0, "127.0.0.1"), "listening");
        onTestFinished(() => kubelet.close().closeAllConnections());
        const reachable = node("n1");
        Object.assign(reachable.status, {
          addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
          daemonEndpoints: { kubeletEndpoint: { Port: (kubelet.address() as AddressInfo).port } },
        });
        await cluster.create(reachable, gang("train", 2));
        await cluster.untilBound("train-0", "train-1");
        await cluster.setPhase("Succeeded", "train-0", "train-1");

        const both = ["/containerLogs/default/train-0/main", "/containerLogs/default/train-1/main"];
        expect((await ok("logs train")).split("\n")).toEqual(both);
        expect((await ok("logs -f train")).split("\n").sort()).toEqual(both.map((it) => `${it}?follow=true`));
        expect(await ok("logs -f --replica 1 train")).toBe("/containerLogs/default/train-1/main?follow=true");
        expect((await run("logs --replica 2 train")).stderr).toContain("They are 0 to 1");
      });

      test("apply changes all of a file's objects or none, and refuses a broken tree", async () => {
        const apply = (...objects: object[]) =>
          server.cli(["apply", "-f", "-"], { input: JSON.stringify(objects) });
        const good = [queue("team"), queue("lab", { parent: "team", strategy: "lifo" })];
        expect(await apply(...good, queue("loop", { parent: "loop" }))).toMatchObject({ code: 2 });
        expect(await apply(...good, pod("No Such Name"))).toMatchObject({ code: 2 });
        expect((await cluster.get(QUEUES)).items).toEqual([]);

        expect(await apply(...good)).toEqual({
          code: 0,
          stdout: "queue/team created\nqueue/lab created\n",
          stderr: expect.stringContaining("Invalid dequeue strategy 'lifo' for queue 'lab'"),
        });
        expect((await cluster.get(`${QUEUES}/lab`)).spec.parent).toBe("team");
      });

      test("commands have the caller's rights, not the scheduler's", async () => {
        const token = await cluster.plane.tokenOf("default", "default");
        const kubeconfig = cluster.plane.writeKubeconfig("nobody", { token });
        await cluster.create(pod("theirs"));
        for (const line of ["submit --image trainer", "cancel theirs", "logs theirs", "queue create lab"]) {
          const { code, stderr } = await run(line, "--kubeconfig", kubeconfig);
          expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("forbidden") });
        }
      });

      test.each(["yaml", "json"])(
        "plan reads kubectl's -o %s, and foretells what the scheduler does",
        async (format) => {
          const theirs = { schedulerName: "volcano", queue: "lab", gpus: 4 };
          const jobs = [batchJob("job", 2, theirs), ...gang("group", 3, theirs)];
          await cluster.create(node("n1"), queue("lab"), ...jobs);
          await until(async () => (await cluster.pods()).length === 5);
          const kinds =
            "no,po,jobs,rs,sts,ds,q,pg,pc,pdb,pv,pvc,ns,sc,csidrivers,csinodes,csistoragecapacities,deviceclasses,resourceslices,resourceclaims";
          writeFileSync(join(server.dir, "dump"), await cluster.kubectl("get", kinds, "-A", "-o", format));

          const { stdout, stderr } = await run("plan -f dump -o json");
          const { bind, waiting } = JSON.parse(stdout);
          expect(stderr).toBe("");
          expect(waiting).toMatchObject([{ job: "default/group", reason: { code: "Oversized" } }]);
          const scheduler = await cluster.serve(["--scheduler-name=volcano", "--no-leader-election"]);
          onTestFinished(() => scheduler.dispose());
          const bound = await untilPodsBound("job", 2);
          expect(bind.map(({ pod }) => pod).sort()).toEqual(bound.map((name) => `default/${name}`));
        },
      );

      test("the chart's account cannot make pods or read Secrets, and edits queues only if the chart allows it", async () => {
        const user = `system:serviceaccount:${CHART_NAMESPACE}:headway`;
        for (const [verb, resource] of [
          ["create", "pods"],
          ["patch", "pods"],
          ["delete", "pods"],
          ["get", "secrets"],
        ]) {
          const spec = { user, resourceAttributes: { verb, resource, namespace: CHART_NAMESPACE } };
          const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
          expect(
            (await cluster.plane.call("POST", path, { spec })).status.allowed,
            `${verb} ${resource}`,
          ).toBe(false);
        }
        const create = () =>
          server.request("POST", "/queues", { body: { name: "lab", strategy: "balance" } });
        expect(await (await create()).text()).toContain("rbac.editQueues=true");

        await cluster.plane.installChart("--set", "rbac.editQueues=true");
        await until(async () => (await create()).ok);
        await server.api("PATCH", "/queues/lab", { strategy: "backfill" });
        expect((await server.api("GET", "/queues/lab")).strategy).toBe("backfill");
        await server.api("DELETE", "/queues/lab");
        expect((await cluster.get(QUEUES)).items).toEqual([]);
      });
    });
  },
);
