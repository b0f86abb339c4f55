/** Random nodes and tasks. Each seed draws its own features, since some faults show only when the others are absent. */

import {
  CPU,
  type DeviceClaim,
  GPU,
  type JobSpec,
  type LabelTest,
  MEMORY,
  type NeighbourRule,
  type NodeSpec,
  type Resources,
  type TaskSpec,
  type TopologyRule,
} from "../../../src/engine/index.js";
import { Dice } from "./dice.js";
import type { Call } from "./scenario.js";

export const PLACEMENT_FEATURES = [
  "several resources",
  "pools",
  "cordons",
  "devices",
  "fractions",
  "foreign tasks",
  "unlike tasks",
  "elastic tasks",
  "roles",
  "subgroups",
  "affinity",
  "spread",
  "preferences",
  "topology",
  "claims",
] as const;

export const POOLS = ["left", "right"];
const ZONES = ["east", "west"];
const APPS = ["red", "blue"];
const NETWORK = "network";

export interface Features<Feature> {
  /** Each is there in some of the seeds. */
  readonly maybe: readonly Feature[];
  readonly always?: readonly Feature[];
}

export class Draw<Extra extends string = never> {
  readonly dice: Dice;
  private readonly features: ReadonlySet<string>;

  constructor(seed: number, { maybe, always = [] }: Features<(typeof PLACEMENT_FEATURES)[number] | Extra>) {
    this.dice = new Dice(seed);
    const density = this.dice.pick([0.15, 0.35, 0.7]);
    this.features = new Set([...always, ...maybe.filter(() => this.dice.chance(density))]);
  }

  has(feature: (typeof PLACEMENT_FEATURES)[number] | Extra): boolean {
    return this.features.has(feature);
  }

  sometimes(feature: (typeof PLACEMENT_FEATURES)[number] | Extra, probability: number): boolean {
    return this.has(feature) && this.dice.chance(probability);
  }

  node(name: string): NodeSpec {
    const { dice } = this;
    const gpus = dice.pick(this.has("several resources") ? [0, 2, 4, 4, 8] : [2, 4, 4, 8]);
    const rest = this.has("several resources") && {
      [CPU]: dice.pick([8, 16]),
      [MEMORY]: dice.pick([16, 32]),
    };
    const hasDevices = gpus > 0 && (this.has("devices") || this.has("fractions"));
    const hasZone = (this.has("affinity") || this.has("spread")) && dice.chance(0.9);
    return {
      name,
      capacity: { ...rest, ...(gpus > 0 && { [GPU]: gpus }) },
      labels: hasZone ? { zone: dice.pick(ZONES), host: name } : undefined,
      devices: hasDevices ? GPU : undefined,
      outOfService:
        hasDevices && this.sometimes("devices", 0.2) ? [String(dice.between(0, gpus - 1))] : undefined,
      cordoned: this.sometimes("cordons", 0.15) || undefined,
    };
  }

  /** The calls that set up these nodes, with their pools, topology, claimables and foreign tasks. */
  cluster(nodes: readonly NodeSpec[]): Call[] {
    const names = nodes.map(({ name }) => name);
    return [
      ...nodes.map((node): Call => ["setNode", node]),
      ...(this.has("pools") ? POOLS.map((pool) => this.pool(pool, names)) : []),
      ...(this.has("topology") ? [this.topology(names)] : []),
      ...(this.has("claims") ? this.claimables(names) : []),
      ...(this.has("foreign tasks") ? this.dice.times(1, 2, (n) => this.foreignTask(`f${n}`, names)) : []),
    ];
  }

  pool(name: string, nodes: readonly string[]): Call {
    return ["setPool", name, nodes.filter(() => this.dice.chance(0.6))];
  }

  /** Racks within rows. Now and then a node is in neither. */
  topology(nodes: readonly string[]): Call {
    const racks = nodes.map(() => (this.dice.chance(0.92) ? this.dice.between(0, 2) : -1));
    const level = (name: string, members: number[][]) => ({
      name,
      domains: members
        .map((its, n) => ({
          name: `${name}${n}`,
          nodes: nodes.filter((_, at) => its.includes(racks[at] as number)),
        }))
        .filter((domain) => domain.nodes.length > 0),
    });
    return [
      "setTopology",
      { name: NETWORK, levels: [level("rack", [[0], [1], [2]]), level("row", [[0, 1], [2]])] },
    ];
  }

  foreignTask(id: string, nodes: readonly string[]): Call {
    const { dice } = this;
    const request = this.has("several resources") ? { [CPU]: dice.pick([1, 4]) } : {};
    const labels = this.has("affinity") ? { app: dice.pick(["anchor", "anchor", ...APPS]) } : undefined;
    const rules = this.sometimes("affinity", 0.2) ? [this.rule("apart", "app", dice.pick(APPS))] : undefined;
    return ["setForeignTask", { id, node: dice.pick(nodes), request, labels, rules }];
  }

  /** The tasks of a job, with the minimums and the topology that bind them. */
  gang(id: string, size: number): Pick<JobSpec, "tasks"> & Partial<JobSpec> {
    const { dice } = this;
    const kinds = dice.times(1, this.has("unlike tasks") ? size : 1, () => this.task(id));
    const hasSubgroups = size > 1 && this.sometimes("subgroups", 0.6);
    const hasRoles = size > 1 && this.sometimes("roles", 0.6);
    const tasks = dice.times(size, size, (n) => ({
      ...(kinds[n] ?? dice.pick(kinds)),
      name: `t${n}`,
      role: hasRoles ? dice.pick(["lead", "worker"]) : undefined,
      subgroup: hasSubgroups && dice.chance(0.85) ? dice.pick(["g0", "g1"]) : undefined,
    }));
    const someOf = (key: "role" | "subgroup", value: string): number => {
      const count = tasks.filter((task) => task[key] === value).length;
      return count > 0 ? dice.between(1, count) : 0;
    };
    const subgroups = (hasSubgroups ? ["g0", "g1"] : [])
      .map((name) => ({
        name,
        kind: "part",
        minTasks: someOf("subgroup", name),
        topology: this.topologyRule(),
      }))
      .filter(({ minTasks }) => minTasks > 0);
    const isElastic = size > 1 && this.sometimes("elastic tasks", 0.5);
    return {
      tasks,
      minTasks: isElastic ? dice.between(1, size - 1) : undefined,
      minTasksByRole: hasRoles ? { lead: someOf("role", "lead") } : undefined,
      topology: this.topologyRule(),
      subgroups: hasSubgroups ? subgroups : undefined,
      minSubgroups: hasSubgroups ? { part: dice.between(0, subgroups.length) } : undefined,
    };
  }

  /** A task is drawn only to its own job and to foreign tasks, so an eviction never makes a fit harder. */
  private task(job: string): Omit<TaskSpec, "name"> {
    const { dice } = this;
    const hasLabels = this.has("affinity") || this.has("spread");
    const rule = (): NeighbourRule =>
      dice.pick([
        this.rule("apart", "app", dice.pick(APPS)),
        this.rule("apart", "job", job),
        this.rule("near", "job", job),
        ...(this.has("foreign tasks") ? [this.rule("near", "app", "anchor")] : []),
      ]);
    const spread = () => ({
      topology: dice.pick(["zone", "host"]),
      match: having("job", job),
      maxSkew: dice.pick([1, 1, 2]),
    });
    const preference = () => ({
      weight: dice.between(1, 3),
      ...(this.sometimes("pools", 0.5) ? { pool: dice.pick(POOLS) } : { rule: rule() }),
    });
    return {
      request: this.request(),
      pool: this.sometimes("pools", 0.4) ? dice.pick(POOLS) : undefined,
      labels: hasLabels ? { job, app: dice.pick(APPS) } : undefined,
      rules: this.sometimes("affinity", 0.4) ? [rule()] : undefined,
      spread: this.sometimes("spread", 0.3) ? [spread()] : undefined,
      preferences: this.sometimes("preferences", 0.4) ? [preference()] : undefined,
      claims: this.sometimes("claims", 0.35) ? [this.claim(job)] : undefined,
    };
  }

  /** Quarters keep every sum exact. */
  private request(): Resources {
    const { dice } = this;
    const gpus = {
      [GPU]: dice.pick(this.sometimes("fractions", 0.4) ? [0.25, 0.5, 0.75] : [1, 1, 1, 2, 2, 3, 4]),
    };
    if (!this.has("several resources")) return gpus;
    const rest = { [CPU]: dice.pick([0.5, 1, 1, 4, 8]), [MEMORY]: dice.pick([1, 2, 4, 12]) };
    return dice.chance(0.75) ? { ...rest, ...gpus } : rest;
  }

  private rule(kind: NeighbourRule["kind"], key: string, value: string): NeighbourRule {
    return { kind, topology: this.dice.pick([undefined, "zone"]), match: having(key, value) };
  }

  private topologyRule(): TopologyRule | undefined {
    if (!this.sometimes("topology", 0.5)) return undefined;
    return { topology: NETWORK, within: this.dice.pick(["rack", "rack", "row", undefined]) };
  }

  private claimables(nodes: readonly string[]): Call[] {
    const { dice } = this;
    const claimables = dice.times(2, 5, (n) => ({
      id: `c${n}`,
      ...(this.sometimes("pools", 0.2)
        ? { pool: dice.pick(POOLS) }
        : dice.chance(0.85) && { node: dice.pick(nodes) }),
      attributes: dice.chance(0.9) ? { bus: dice.pick(["0", "1"]) } : undefined,
    }));
    const ids = claimables.map(({ id }) => id);
    return [
      ...claimables.map((claimable): Call => ["setClaimable", claimable]),
      ["setClaimableSet", "any", ids],
      ["setClaimableSet", "fast", ids.filter(() => dice.chance(0.5))],
    ];
  }

  /** A job has one shared claim at most, so all who name it ask for the same. */
  private claim(job: string): DeviceClaim {
    const { dice } = this;
    if (dice.chance(0.25)) return { id: `${job}-shared`, requests: [[{ set: "any", count: 1 }]] };
    const option = () => ({
      set: dice.pick(["any", "any", "fast"]),
      count: dice.pick([1, 1, 1, 2, "all" as const]),
    });
    return {
      requests: dice.times(1, dice.pick([1, 1, 2]), () => dice.times(1, 2, option)),
      matching: dice.chance(0.3) ? [{ attribute: "bus" }] : undefined,
    };
  }
}

function having(key: string, value: string): LabelTest[] {
  return [{ key, operator: "In", values: [value] }];
}
