import {
  CPU,
  checkQueueTree,
  GPU,
  type NodeSpec,
  type QueueSpec,
  type Resources,
  STRATEGY_NAMES,
  type StrategyName,
} from "../../../src/engine/index.js";
import { sum } from "../oracle/ledger.js";
import { Draw, PLACEMENT_FEATURES, POOLS } from "./draw.js";
import { type Call, type Change, callsAt, type Scenario, type Submission } from "./scenario.js";

const SHARING_FEATURES = [
  "several nodes",
  "several queues",
  "tree",
  "gangs",
  "independent replicas",
  "priorities",
  "missing limits",
  "loose limits",
  "capability",
  "guarantee",
  "deserved",
  "pool limits",
  "user capability",
  "queue pools",
  "queue priority",
  "rivals",
  "preemption",
  "protection",
  "min-runtime",
  "learnt reserve-after",
  "node changes",
  "queue changes",
  "job changes",
  "stops",
  "refusals",
] as const;

/** With `churn`, jobs outlast a long stream of unrelated ones. It is slow, so it is there only when asked for. */
type SharingFeature = (typeof SHARING_FEATURES)[number] | "churn";
export type Feature = SharingFeature | (typeof PLACEMENT_FEATURES)[number];

export interface ScenarioOptions {
  readonly always?: readonly Feature[];
  readonly without?: readonly Feature[];
  readonly strategies?: readonly StrategyName[];
}

const LONGEST_RUN = 100;
const CHURN = { from: 100, jobs: 12, every: 10, resource: "licence" };

export function randomScenario(
  seed: number,
  { always = [], without = [], strategies }: ScenarioOptions = {},
): Scenario {
  const usual = (["several nodes", "several queues", "gangs"] as const).filter(
    (_, n) => (seed >> (2 * n + 1)) % 4 > 0,
  );
  const isAllowed = (feature: Feature): boolean => !without.includes(feature);
  const maybe = [...SHARING_FEATURES, ...PLACEMENT_FEATURES].filter(isAllowed);
  return new Author(seed, { maybe, always: [...always, ...usual.filter(isAllowed)] }).write(strategies);
}

class Author extends Draw<SharingFeature> {
  private strategies: readonly StrategyName[] = STRATEGY_NAMES;

  write(strategies = this.strategies): Scenario {
    const { dice } = this;
    this.strategies = strategies;
    const nodes = dice.times(1, this.has("several nodes") ? 4 : 1, (n) => this.node(`n${n}`));
    const queues = this.tree(nodes);
    const leaves = queues.filter(({ name }) => !queues.some(({ parent }) => parent === name));
    const lastArrival = dice.pick(this.has("churn") ? [10, CHURN.from] : [0, 30, 100, 250]);
    const jobs = dice.times(3, this.has("churn") ? 9 : 12, (n) =>
      this.submission(`j${n}`, dice.pick(leaves), lastArrival),
    );
    return [
      ...callsAt(0, [...this.cluster(nodes), ...queues.map((queue): Call => ["setQueue", queue])]),
      ...jobs,
      ...this.liveChanges(nodes, queues, jobs, lastArrival + LONGEST_RUN),
      ...(this.has("churn") ? this.churn() : []),
    ].sort((a, b) => a.at - b.at);
  }

  /** Most times are multiples of 5, so that things often happen at the same instant. */
  private seconds(least: number, most: number): number {
    const time = this.dice.between(least, most);
    return this.dice.chance(0.8) ? Math.max(least, time - (time % 5)) : time;
  }

  private tree(nodes: readonly NodeSpec[]): QueueSpec[] {
    const gpus = Math.max(
      4,
      sum(nodes, (node) => node.capacity[GPU] ?? 0),
    );
    const count = this.has("several queues") ? this.dice.between(2, this.has("tree") ? 6 : 3) : 1;
    const queues: QueueSpec[] = [];
    while (queues.length < count) {
      const parent =
        queues.length > 0 && this.sometimes("tree", 0.5) ? this.dice.pick(queues).name : undefined;
      const queue = { name: `q${queues.length}`, parent, ...this.quota(gpus), ...this.policy() };
      if (checkQueueTree([...queues, queue]).length === 0) queues.push(queue);
    }
    const isLeaf = ({ name }: QueueSpec): boolean => !queues.some(({ parent }) => parent === name);
    const hasPool = (queue: QueueSpec): boolean =>
      isLeaf(queue) && this.has("pools") && this.sometimes("queue pools", 0.5);
    return queues.map((queue) => (hasPool(queue) ? { ...queue, pool: this.dice.pick(POOLS) } : queue));
  }

  private quota(gpus: number): Partial<QueueSpec> {
    const { dice } = this;
    const upTo = (most: number): Resources => ({
      [this.sometimes("several resources", 0.25) ? CPU : GPU]: dice.between(1, Math.ceil(most)),
    });
    const hasPoolLimit = this.has("pools") && this.sometimes("pool limits", 0.4);
    return {
      weight: dice.pick([1, 1, 2, 5]),
      priority: this.sometimes("queue priority", 0.4) ? dice.between(1, 2) : undefined,
      capability: this.sometimes("capability", 0.5) ? upTo(gpus) : undefined,
      guarantee: this.sometimes("guarantee", 0.4) ? upTo(gpus / 3) : undefined,
      deserved: this.sometimes("deserved", 0.6) ? upTo(gpus / 2) : undefined,
      userCapability: this.sometimes("user capability", 0.3) ? upTo(gpus) : undefined,
      poolLimits: hasPoolLimit
        ? [{ pool: dice.pick(POOLS), limit: upTo(gpus / 2), description: "a pool" }]
        : undefined,
    };
  }

  private policy(): Partial<QueueSpec> {
    const { dice } = this;
    const settings = this.has("churn")
      ? (["all"] as const)
      : ([undefined, "priority", "reclaim", "all", "all"] as const);
    return {
      strategy: dice.pick(this.strategies),
      patience: dice.pick([10, 30, 180]),
      agingInterval: dice.pick([15, 60]),
      reserveAfter:
        !this.has("churn") && this.sometimes("learnt reserve-after", 0.5)
          ? undefined
          : dice.pick([0, 40, 150, 600]),
      block: this.sometimes("rivals", 0.5) ? "rivals" : undefined,
      oversized: dice.pick([undefined, "skip", "skip", "skip"]),
      preemption: this.has("preemption") ? dice.pick(settings) : undefined,
      reclaimable: this.sometimes("protection", 0.2) ? false : undefined,
      minRuntime: this.sometimes("min-runtime", 0.5) ? dice.pick([10, 30]) : undefined,
    };
  }

  private submission(id: string, queue: QueueSpec, lastArrival: number): Submission & { at: number } {
    const { dice } = this;
    const at = this.seconds(0, lastArrival);
    const runTime =
      this.seconds(5, LONGEST_RUN) + (this.has("churn") ? CHURN.from + CHURN.jobs * CHURN.every : 0);
    const limit = this.sometimes("loose limits", 0.7) ? runTime * dice.between(2, 4) : runTime;
    const gang = this.gang(id, this.sometimes("gangs", 0.45) ? dice.between(2, 4) : 1);
    const isProtected = this.sometimes("protection", 0.15);
    const tasks = gang.tasks.map((task, n) => ({
      ...task,
      pool: queue.pool ?? task.pool,
      preemptible: isProtected && n === 0 ? false : undefined,
    }));
    const areReplicas = tasks.length > 1 && !gang.subgroups && this.sometimes("independent replicas", 0.5);
    const job = {
      id,
      queue: queue.name,
      user: dice.pick(["analyst", "trainer"]),
      priority: this.priority(),
      submittedAt: at,
      limit: this.sometimes("missing limits", 0.6) ? undefined : limit,
      ...(areReplicas ? { minTasks: 1, independent: true } : gang),
      tasks,
      mayPreempt: this.sometimes("protection", 0.1) ? false : undefined,
    };
    const refusals = (): number | undefined => (this.sometimes("refusals", 0.15) ? 1 : undefined);
    const grace = dice.pick([undefined, 5, 5, 20]);
    return {
      at,
      kind: "submit",
      job,
      runTime,
      grace,
      refusedStarts: refusals(),
      refusedEvictions: refusals(),
    };
  }

  private priority(): number {
    return this.has("priorities") ? this.dice.pick([1, 1, 2, 3, 5, 7, 9]) : 1;
  }

  /** Whatever is closed, held, cordoned or lost comes back, so that most jobs can end. */
  private liveChanges(nodes: NodeSpec[], queues: QueueSpec[], jobs: Submission[], until: number): Scenario {
    const { dice } = this;
    const names = nodes.map(({ name }) => name);
    const repeat = (feature: Feature, make: () => (Change | Call)[]): Scenario =>
      (this.has(feature) ? dice.times(1, 3, make) : []).flatMap((sequence) => {
        const [start, gap] = [this.seconds(1, until), this.seconds(1, LONGEST_RUN)];
        return sequence.map((step, n) => ({
          at: start + n * gap,
          ...("kind" in step ? step : { kind: "call" as const, call: step }),
        }));
      });

    const nodeChange = (): Call[] => {
      const node = dice.pick(nodes);
      if (this.sometimes("pools", 0.2)) return [this.pool(dice.pick(POOLS), names)];
      if (this.sometimes("topology", 0.1)) return [this.topology(names)];
      if (this.sometimes("foreign tasks", 0.3))
        return [this.foreignTask("f0", names), ["removeForeignTask", "f0"]];
      if (this.sometimes("cordons", 0.6))
        return [true, undefined].map((cordoned) => ["setNode", { ...node, cordoned }]);
      const replacement: Call = ["setNode", this.node(node.name)];
      return dice.chance(0.6) ? [["removeNode", node.name], replacement] : [replacement];
    };
    const queueChange = (): Call[] => {
      const queue = { ...dice.pick(queues), ...this.policy(), weight: dice.between(1, 5) };
      return (dice.chance(0.3) ? [true, undefined] : [undefined]).map((closed) => [
        "setQueue",
        { ...queue, closed },
      ]);
    };
    const jobChange = (): Change[] => {
      const { id } = dice.pick(jobs).job;
      return dice.pick<Change[]>([
        [{ kind: "cancel", id }],
        [{ kind: this.has("stops") ? "stop" : "cancel", id }],
        [{ kind: "reprioritise", id, priority: this.priority() }],
        [
          { kind: "hold", id },
          { kind: "release", id },
        ],
      ]);
    };
    return [
      ...repeat("node changes", nodeChange),
      ...repeat("queue changes", queueChange),
      ...repeat("job changes", jobChange),
    ];
  }

  /** Short jobs that have a queue, a node and a resource to themselves. */
  private churn(): Scenario {
    const request = { [CHURN.resource]: 1 };
    const jobs = this.dice.times(CHURN.jobs, CHURN.jobs, (n) => {
      const at = CHURN.from + n * CHURN.every;
      const job = {
        id: `u${n}`,
        queue: "unrelated",
        priority: 1,
        submittedAt: at,
        tasks: [{ name: "t0", request }],
      };
      return { at, kind: "submit" as const, job, runTime: CHURN.every / 2, isUnrelated: true };
    });
    return [
      ...callsAt(0, [
        ["setNode", { name: "elsewhere", capacity: request }],
        ["setQueue", { name: "unrelated" }],
      ]),
      ...jobs,
    ];
  }
}
