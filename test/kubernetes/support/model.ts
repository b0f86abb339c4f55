/** The live scheduler's model of a cluster, with no API server: a test plays the controllers, and sets the clock. */

import { Engine } from "../../../src/engine/index.js";
import { Cluster } from "../../../src/kubernetes/cluster/cluster.js";
import { SendBacks } from "../../../src/kubernetes/cluster/send-backs.js";
import { bindingNotes } from "../../../src/kubernetes/driver/binding-notes.js";
import { JobRecords } from "../../../src/kubernetes/driver/job-records.js";
import { type KeyedRun, Meter } from "../../../src/kubernetes/ledger/meter.js";
import { KINDS, type Kind, keyOf, resourceOf } from "../../../src/kubernetes/objects/kinds.js";
import { pathOfObject } from "./objects.js";
import { NOW } from "./plan.js";

function placeOf(object) {
  const kind = (Object.keys(KINDS) as Kind[]).find((key) => {
    const { kind, apiVersion } = resourceOf(key);
    return kind === object.kind && apiVersion === object.apiVersion;
  }) as Kind;
  const namespace = /namespaces\/([^/]+)\//.exec(pathOfObject(object))?.[1];
  return { kind, key: keyOf({ namespace, name: object.metadata.name }) };
}

export class Model {
  now = NOW;
  engine!: Engine;
  cluster!: Cluster;
  /** Of the present process. */
  meter!: Meter;
  runs: KeyedRun[] = [];
  private sendBacks!: SendBacks;
  private records!: JobRecords;
  private readonly objects = new Map();
  private made = 0;

  constructor(...objects) {
    this.restart();
    this.add(...objects);
  }

  /** Gives the last as it was stored. Each is made a second after the one before. */
  add(...objects) {
    const stored = objects.flat().map((object) => {
      const creationTimestamp = new Date(this.now++ * 1000).toISOString();
      const metadata = { ...object.metadata, uid: `uid${this.made++}`, creationTimestamp };
      return this.store({ ...object, metadata });
    });
    this.settle();
    return stored.at(-1);
  }

  get(kind: string, name: string) {
    return [...this.objects.values()].find((it) => it.kind === kind && it.metadata.name === name);
  }

  update(kind: string, name: string, change: object) {
    this.store({ ...this.get(kind, name), ...change });
    this.settle();
  }

  end(name: string, exitCode: number) {
    const containerStatuses = [{ name: "main", state: { terminated: { exitCode } } }];
    this.update("Pod", name, { status: { phase: exitCode ? "Failed" : "Succeeded", containerStatuses } });
  }

  remove(kind: string, ...names: string[]) {
    for (const name of names) {
      const place = placeOf(this.get(kind, name));
      this.objects.delete(`${place.kind} ${place.key}`);
      this.cluster.remove(place.kind, place.key);
      this.settle();
    }
  }

  /** A new process, whose watches bring the objects in the given order. */
  restart(order = (objects: object[]) => objects) {
    this.engine = new Engine();
    this.runs = [];
    this.meter = new Meter({ spanEnded() {}, runEnded: (run) => this.runs.push(run) });
    this.cluster = new Cluster({
      engine: this.engine,
      schedulerNames: ["headway"],
      now: () => this.now,
      watchingSince: this.now,
      jobListener: {
        changed() {},
        dropped: (group) => this.records.noteDropped(group),
        awaitsOwner() {},
        synced: (group, now) => this.meter.note(group, now),
      },
      queueChanged() {},
    });
    this.records = new JobRecords(this.cluster, () => this.now);
    this.sendBacks = new SendBacks(this.cluster, this.engine, () => this.now);
    for (const object of order([...this.objects.values()])) this.store(object);
    this.settle();
  }

  wait(seconds: number) {
    this.now += seconds;
    this.settle();
  }

  /** The jobs that the leader would evict now, of its own accord. */
  sentBack() {
    return this.sendBacks.findDue().due.map(({ group }) => group.naming.name);
  }

  job(id: string) {
    return this.records.find(id)[0];
  }

  why(name: string) {
    return this.engine.standing(this.job(name)?.id ?? "")?.reason;
  }

  private store(object) {
    const { kind, key } = placeOf(object);
    this.objects.set(`${kind} ${key}`, object);
    this.cluster.set(kind, key, object);
    return object;
  }

  private settle() {
    const { jobs } = this.cluster;
    for (const group of jobs.byId.values()) {
      for (const owner of group.owners) if (owner.isAwaited) jobs.ownerIsGone(owner);
    }
    this.cluster.flush(this.now);
    for (const start of this.engine.pass(this.now).starts) {
      for (const member of jobs.assume(start, this.now)) {
        const { pod, node } = member;
        const old = this.objects.get(`Pod ${keyOf(pod)}`);
        const status = { phase: "Running", startTime: new Date(this.now * 1000).toISOString() };
        const metadata = {
          ...old.metadata,
          annotations: { ...old.metadata.annotations, ...bindingNotes(member) },
        };
        this.store({ ...old, metadata, spec: { ...old.spec, nodeName: node }, status });
      }
    }
    this.cluster.flush(this.now);
    this.engine.pass(this.now);
  }
}
