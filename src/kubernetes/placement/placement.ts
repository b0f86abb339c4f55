/** Everything in a cluster that bears on where pods go: one pod -> one of the engine's tasks, or why it is none yet. */

import type { Engine, ForeignTaskSpec, Resources, SpreadRule, TaskSpec } from "../../engine/index.js";
import { NODE_GROUP_LIMITS, type Warn } from "../objects/annotations.js";
import { readDeviceClass, readResourceClaim, readSlice } from "../objects/devices.js";
import { keyOf, type PlacementKind } from "../objects/kinds.js";
import { ADMISSION_GATE } from "../objects/needs.js";
import { readNode } from "../objects/node.js";
import type { Pod } from "../objects/pod.js";
import { sumOf } from "../objects/requests.js";
import { readLabels } from "../objects/schema.js";
import { type NodeSelector, requireAll } from "../objects/selectors.js";
import { readHyperNode } from "../objects/topology.js";
import {
  readAttachLimits,
  readAttachment,
  readReportsCapacity,
  readStorageCapacity,
  readStorageClass,
  readVolume,
  readVolumeClaim,
} from "../objects/volumes.js";
import { type ClaimUser, type Demand, type Obstacle, unsupported } from "./claims.js";
import { Devices } from "./devices.js";
import { Neighbours } from "./neighbours.js";
import { NodePools } from "./node-pools.js";
import { Nodes } from "./nodes.js";
import { preferencesOf } from "./preferences.js";
import { type InheritedRules, QueuePlaces } from "./queue-places.js";
import { Topologies } from "./topologies.js";
import { Tracker } from "./tracker.js";
import { Volumes } from "./volumes.js";

const GATE_RIGHT = "right to lift the admission gate";

/** Reads an object, or gives undefined for one that was deleted. */
export type Read = <T>(reader: (object: unknown, warn: Warn) => T) => T | undefined;

export interface Translation {
  readonly task: Omit<TaskSpec, "name">;
  /** What keeps a waiting pod from being placed, however much room there is. */
  readonly obstacle: Obstacle | undefined;
  /** The uid of the object behind each of the task's claims. */
  readonly claimUids: readonly string[];
}

export class Placement {
  readonly tracker = new Tracker();
  readonly pools: NodePools;
  readonly nodes: Nodes;
  readonly neighbours: Neighbours;
  readonly queues: QueuePlaces;
  readonly volumes: Volumes;
  readonly devices: Devices;
  readonly topologies: Topologies;
  /** Undefined until the API server has said. */
  private mayLiftGate: boolean | undefined = true;

  constructor(engine: Engine) {
    const { tracker } = this;
    this.pools = new NodePools(tracker, engine);
    this.neighbours = new Neighbours(tracker);
    this.queues = new QueuePlaces(tracker, this.pools);
    this.volumes = new Volumes(tracker, engine, this.pools);
    this.devices = new Devices(tracker, engine, this.pools);
    this.topologies = new Topologies(tracker, engine);
    this.nodes = new Nodes(tracker, engine, this.pools, (node) => ({
      ...this.volumes.capacityOf(node.name),
      ...this.devices.inventory.capacityOf(node),
    }));
  }

  update(kind: PlacementKind, key: string, read: Read): void {
    const { volumes, devices, topologies } = this;
    const updates: Record<PlacementKind, () => unknown> = {
      Namespace: () => this.neighbours.namespaces.set(key, read(readLabels)),
      Node: () => {
        const node = read(readNode);
        this.nodes.set(key, node);
        topologies.setNode(key, node);
      },
      HyperNode: () => topologies.setHyperNode(key, read(readHyperNode)),
      PersistentVolume: () => volumes.supply.setVolume(key, read(readVolume)),
      PersistentVolumeClaim: () => volumes.setClaim(key, read(readVolumeClaim)),
      StorageClass: () => volumes.supply.classes.set(key, read(readStorageClass)),
      CSIDriver: () => volumes.supply.reportsCapacity.set(key, read(readReportsCapacity)),
      CSIStorageCapacity: () => volumes.supply.capacities.set(key, read(readStorageCapacity)),
      CSINode: () => volumes.setAttachLimits(key, read(readAttachLimits)),
      VolumeAttachment: () => volumes.setAttachment(key, read(readAttachment)),
      DeviceClass: () => devices.inventory.classes.set(key, read(readDeviceClass)),
      ResourceSlice: () => devices.inventory.setSlice(key, read(readSlice)),
      ResourceClaim: () => devices.setClaim(key, read(readResourceClaim)),
    };
    updates[kind]();
  }

  /** Call when a pod has changed, or been given a node, or lost it. */
  notePod(user: ClaimUser, isGone = false): void {
    const { pod } = user;
    const usesClaims = !isGone && !pod.outcome;
    this.volumes.users.note(user, usesClaims ? pod.volumeClaims : []);
    this.devices.users.note(user, usesClaims ? pod.deviceClaims : []);
    if (isGone) this.tracker.forget(user);
    else this.neighbours.noteRulesOf(pod);
  }

  /** Whether a pod waits behind Volcano's admission gate. */
  get isGateInUse(): boolean {
    return this.tracker.isRead(GATE_RIGHT);
  }

  setMayLiftGate(mayLiftGate: boolean | undefined): void {
    if (mayLiftGate !== this.mayLiftGate) this.tracker.changed(GATE_RIGHT);
    this.mayLiftGate = mayLiftGate;
  }

  translate(user: ClaimUser, queue: string): Translation {
    const { pod, node } = user;
    const rules = this.queues.of(queue);
    const demands = [
      ...pod.volumeClaims.map((use) => this.volumes.demandOf(user, use)),
      ...pod.deviceClaims.map((use) => this.devices.demandOf(user, use, rules.limited)),
    ];
    const selectors = [...pod.needs.selectors, ...rules.nodeGroups.required];
    const pool = this.pools.nameFor({
      selectors: [...selectors, ...spreadDomains(pod), ...demands.flatMap((it) => it.selectors ?? [])],
      tolerations: pod.needs.tolerations,
    });
    const claims = demands.flatMap(({ claim }) => claim ?? []);
    const task = {
      request: this.requestOf(user, demands, pool),
      pool,
      ...this.neighbours.describe(pod, this.volumes.sharingOf(pod)),
      claims: orNone(claims.map(({ spec }) => spec)),
      allocations: orNone(claims.flatMap(({ allocation }) => (allocation ? [allocation] : []))),
    };
    const claimUids = claims.map(({ uid }) => uid);
    if (node !== undefined) return { task, claimUids, obstacle: undefined };

    this.nodes.noteWanted(pool);
    const spread = orNone(this.spreadRules(pod, selectors));
    const preferences = orNone(preferencesOf(pod, rules.nodeGroups, this));
    const obstacles = demands.flatMap(({ obstacle }) => obstacle ?? []);
    const obstacle =
      this.obstacleOf(pod, queue, rules) ?? obstacles.find((it) => !it.isBrief) ?? obstacles[0];
    return { task: { ...task, spread, preferences }, claimUids, obstacle };
  }

  /** Another scheduler's pod takes room where it runs, or where that scheduler has made room for it. */
  foreignTask(user: ClaimUser): ForeignTaskSpec | undefined {
    const { pod } = user;
    const node = pod.node ?? (pod.deleting ? undefined : pod.nominatedNode);
    if (node === undefined || pod.outcome) return undefined;
    const request = this.requestOf(user, [], undefined);
    return { id: keyOf(pod), node, request, ...this.neighbours.describe(pod, this.volumes.sharingOf(pod)) };
  }

  /** Tells the engine of the pools, sets and trees that the tasks name. */
  publish(): void {
    this.nodes.flush();
    this.pools.flush();
    this.volumes.supply.flush();
    this.devices.flush();
    this.topologies.flush();
  }

  private requestOf(user: ClaimUser, demands: readonly Demand[], pool: string | undefined): Resources {
    const more = [
      ...demands.flatMap(({ request }) => (request ? [request] : [])),
      ...this.volumes.slotsOf(user, pool),
    ];
    return more.length > 0 ? sumOf([user.pod.needs.request, ...more]) : user.pod.needs.request;
  }

  private spreadRules(pod: Pod, selectors: readonly NodeSelector[]): SpreadRule[] {
    const { spread, tolerations } = pod.needs;
    return spread
      .filter(({ isHard }) => isHard)
      .map((constraint) => ({
        topology: constraint.topologyKey,
        match: this.neighbours.spreadTests(constraint, pod),
        maxSkew: constraint.maxSkew,
        minDomains: constraint.minDomains,
        pool: this.pools.nameFor({
          selectors: [...(constraint.heedsSelectors ? selectors : []), ...spreadDomains(pod)],
          tolerations: constraint.heedsTaints ? tolerations : undefined,
        }),
      }));
  }

  private obstacleOf({ name, needs }: Pod, queue: string, rules: InheritedRules): Obstacle | undefined {
    if (needs.gates.length > 0) {
      return { code: "Held", message: `Pod ${name} has the scheduling gate ${needs.gates.join(", ")}.` };
    }
    if (needs.unsupported) return unsupported(`Pod ${name}`, needs.unsupported);
    if (!rules.groupLimits) {
      return {
        code: "Unsupported",
        message: `Queue ${queue} has a ${NODE_GROUP_LIMITS} that cannot be read.`,
      };
    }
    if (!needs.hasAdmissionGate) return undefined;
    this.tracker.read(GATE_RIGHT);
    const message = `Pod ${name} has the scheduling gate ${ADMISSION_GATE}. To lift it, Headway needs the right to patch pods: set rbac.liftAdmissionGate=true in its chart.`;
    return this.mayLiftGate ? undefined : { code: "Held", message, isBrief: this.mayLiftGate === undefined };
  }
}

/** A node that lacks the label of any hard spread constraint is neither used nor counted. */
function spreadDomains({ needs }: Pod): NodeSelector[] {
  const hard = needs.spread.filter(({ isHard }) => isHard);
  return hard.map(({ topologyKey: key }) => requireAll([{ key, operator: "Exists", values: [] }]));
}

function orNone<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
