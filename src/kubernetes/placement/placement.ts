/** Everything in a cluster that bears on where pods go: one pod -> one of the engine's tasks, or why it is none yet. */

import type { Engine, ForeignTaskSpec, Resources, TaskSpec } from "../../engine/index.js";
import { NODE_GROUP_LIMITS, type Warn } from "../objects/annotations.js";
import { keyOf, type PlacementKind } from "../objects/kinds.js";
import { ADMISSION_GATE } from "../objects/needs.js";
import { readNode } from "../objects/node.js";
import type { Pod } from "../objects/pod.js";
import { sumOf } from "../objects/requests.js";
import { readLabels } from "../objects/schema.js";
import {
  readAttachLimits,
  readReportsCapacity,
  readStorageCapacity,
  readStorageClass,
  readVolume,
  readVolumeClaim,
} from "../objects/volumes.js";
import { type ClaimUser, type Demand, type Obstacle, unsupported } from "./claims.js";
import { Neighbours } from "./neighbours.js";
import { NodePools } from "./node-pools.js";
import { Nodes } from "./nodes.js";
import { type InheritedRules, QueuePlaces } from "./queue-places.js";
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
  /** Undefined until the API server has said. */
  private mayLiftGate: boolean | undefined = true;

  constructor(engine: Engine) {
    const { tracker } = this;
    this.pools = new NodePools(tracker, engine);
    this.neighbours = new Neighbours(tracker);
    this.queues = new QueuePlaces(tracker, this.pools);
    this.volumes = new Volumes(tracker, this.pools);
    this.nodes = new Nodes(tracker, engine, this.pools, (node) => ({
      ...this.volumes.capacityOf(node.name),
    }));
  }

  update(kind: PlacementKind, key: string, read: Read): void {
    const { volumes } = this;
    const updates: Record<PlacementKind, () => unknown> = {
      Namespace: () => this.neighbours.namespaces.set(key, read(readLabels)),
      Node: () => {
        const node = read(readNode);
        this.nodes.set(key, node);
      },
      PersistentVolume: () => volumes.supply.setVolume(key, read(readVolume)),
      PersistentVolumeClaim: () => volumes.setClaim(key, read(readVolumeClaim)),
      StorageClass: () => volumes.supply.classes.set(key, read(readStorageClass)),
      CSIDriver: () => volumes.supply.reportsCapacity.set(key, read(readReportsCapacity)),
      CSIStorageCapacity: () => volumes.supply.capacities.set(key, read(readStorageCapacity)),
      CSINode: () => volumes.setAttachLimits(key, read(readAttachLimits)),
    };
    updates[kind]();
  }

  /** Call when a pod has changed, or been given a node, or lost it. */
  notePod(user: ClaimUser, isGone = false): void {
    const { pod } = user;
    const usesClaims = !isGone && !pod.outcome;
    this.volumes.users.note(user, usesClaims ? pod.volumeClaims : []);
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
    const demands = [...pod.volumeClaims.map((use) => this.volumes.demandOf(user, use))];
    const selectors = [...pod.needs.selectors, ...rules.nodeGroups.required];
    const pool = this.pools.nameFor({
      selectors: [...selectors, ...demands.flatMap((it) => it.selectors ?? [])],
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
    const obstacles = demands.flatMap(({ obstacle }) => obstacle ?? []);
    const obstacle =
      this.obstacleOf(pod, queue, rules) ?? obstacles.find((it) => !it.isBrief) ?? obstacles[0];
    return { task: task, claimUids, obstacle };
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
  }

  private requestOf(user: ClaimUser, demands: readonly Demand[], pool: string | undefined): Resources {
    const more = [
      ...demands.flatMap(({ request }) => (request ? [request] : [])),
      ...this.volumes.slotsOf(user, pool),
    ];
    return more.length > 0 ? sumOf([user.pod.needs.request, ...more]) : user.pod.needs.request;
  }

  private obstacleOf(
    { name, needs, deviceClaims }: Pod,
    queue: string,
    rules: InheritedRules,
  ): Obstacle | undefined {
    if (needs.gates.length > 0) {
      return { code: "Held", message: `Pod ${name} has the scheduling gate ${needs.gates.join(", ")}.` };
    }
    if (needs.unsupported) return unsupported(`Pod ${name}`, needs.unsupported);
    if (needs.spread.some(({ isHard }) => isHard))
      return unsupported(`Pod ${name}`, "topologySpreadConstraints with DoNotSchedule");
    if (deviceClaims.length > 0) return unsupported(`Pod ${name}`, "resourceClaims");
    if (Object.keys(rules.groupLimits ?? {}).length > 0)
      return unsupported(`Queue ${queue}`, NODE_GROUP_LIMITS);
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

function orNone<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
