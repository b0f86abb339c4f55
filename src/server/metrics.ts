import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Backend, JobRecord, PodHealth } from "../backend/backend.js";
import type { QueueStatus, Resources } from "../engine/index.js";
import { addGpuMetrics } from "./gpu-metrics.js";
import { finiteAmounts, sumAmounts } from "./views/values.js";
import { UNKNOWN_QUEUE, WaitingCensus, type WaitingCounts } from "./waiting-census.js";

const WAIT_BUCKETS = [1, 10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 86_400, 3 * 86_400, 7 * 86_400];
const PASS_BUCKETS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5];
const EVENT_LOOP_SAMPLE_MS = 100;

interface QueueFigure<Value, Context> {
  readonly name: string;
  readonly help: string;
  read(queue: QueueStatus, context: Context): Value;
}

const QUEUE_NUMBERS: readonly QueueFigure<number, number>[] = [
  {
    name: "waiting_jobs",
    help: "Jobs waiting, here and in the queues below",
    read: (queue) => queue.waitingJobs,
  },
  {
    name: "running_jobs",
    help: "Jobs running, here and in the queues below",
    read: (queue) => queue.runningJobs,
  },
  {
    name: "oldest_wait_seconds",
    help: "How long the oldest job in line has waited",
    read: (queue, now) => now - (queue.oldestWaiting ?? now),
  },
  {
    name: "blocked_seconds",
    help: "How long the job that holds the line has held it, or 0",
    read: (queue, now) => now - (queue.holder?.since ?? now),
  },
  {
    name: "closed",
    help: "1 if the queue starts nothing because it is closed",
    read: (queue) => Number(queue.closed),
  },
  {
    name: "broken",
    help: "1 if a fault in the tree stops the queue",
    read: (queue) => Number(queue.problem !== undefined),
  },
];

const QUEUE_AMOUNTS: readonly QueueFigure<Resources, Resources>[] = [
  {
    name: "allocated",
    help: "What the queue's running jobs hold",
    read: (queue, none) => ({ ...none, ...queue.allocated }),
  },
  {
    name: "deserved",
    help: "The queue's fair part",
    read: (queue, none) => ({ ...none, ...queue.deserved }),
  },
  {
    name: "capability",
    help: "The queue's ceiling, where it has one",
    read: (queue) => queue.spec.capability ?? {},
  },
];

const POD_NUMBERS: readonly { name: string; help: string; read(pods: PodHealth): number }[] = [
  {
    name: "degraded_gangs",
    help: "Running gangs below their minimum",
    read: (pods) => Number(pods.degraded),
  },
  {
    name: "pending_pods",
    help: "Pods without a node, those of running jobs too",
    read: (pods) => pods.pending,
  },
  { name: "stuck_pods", help: "Pods that have a node and cannot start", read: (pods) => pods.stuck },
];

export interface Metrics {
  readonly contentType: string;
  render(): Promise<string>;
}

/** Events are counted as they happen. The state of queues is read only when somebody scrapes. */
export function createMetrics(backend: Backend, isPublic: boolean): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS });

  const passTime = new Histogram({
    name: "headway_pass_duration_seconds",
    help: "How long a pass takes",
    buckets: PASS_BUCKETS,
    registers,
  });
  const waits = new Histogram({
    name: "headway_queue_wait_seconds",
    help: "How long jobs waited before they started",
    labelNames: ["queue"],
    buckets: WAIT_BUCKETS,
    registers,
  });
  const evictions = new Counter({
    name: "headway_queue_evictions_total",
    help: "Evictions of the queue's jobs",
    labelNames: ["queue"],
    registers,
  });

  const use = new Counter({
    name: "headway_usage_seconds_total",
    help: "Resource-seconds that runs have held, those that go on too",
    labelNames: ["user", "queue", "resource"],
    registers,
  });
  const reported = new Map<string, number>();
  /** A run may turn out to have ended a moment before it was last counted, and a counter must not fall. */
  async function countUse(): Promise<void> {
    for (const { user, queue, seconds } of await backend.ledger.totals()) {
      for (const [resource, total] of Object.entries(seconds)) {
        const key = JSON.stringify([user, queue, resource]);
        const before = reported.get(key) ?? 0;
        use.inc({ user, queue, resource }, Math.max(0, total - before));
        reported.set(key, Math.max(total, before));
      }
    }
  }

  // A series that starts at zero lets `increase()` see its first event.
  const counted = new Set<string>();
  function startCounting(queue: string): void {
    if (counted.has(queue)) return;
    counted.add(queue);
    waits.zero({ queue });
    evictions.inc({ queue }, 0);
  }
  function countOnly(queues: ReadonlySet<string>): void {
    for (const queue of counted) {
      if (queues.has(queue)) continue;
      counted.delete(queue);
      waits.remove({ queue });
      evictions.remove({ queue });
    }
    queues.forEach(startCounting);
  }

  backend.subscribe((event) => {
    if (event.type === "pass") passTime.observe(event.durationSeconds);
    if (event.type === "started" || event.type === "evicted") startCounting(event.queue);
    if (event.type === "started") waits.observe({ queue: event.queue }, event.waitSeconds);
    if (event.type === "evicted") evictions.inc({ queue: event.queue });
  });

  const census = new WaitingCensus(backend);
  return {
    contentType: registry.contentType,
    async render() {
      await countUse();
      const jobs =
        backend.mode === "kubernetes" ? backend.listJobs({ states: ["pending", "running"] }).jobs : [];
      const waiting = await census.take();
      const queues = backend.engine.queues();
      countOnly(new Set(queues.map(({ name }) => name)));
      return Registry.merge([
        readState(backend, queues, isPublic),
        readJobs(queues, waiting, jobs),
        registry,
      ]).metrics();
    },
  };
}

function readJobs(
  queues: readonly QueueStatus[],
  waiting: WaitingCounts,
  jobs: readonly JobRecord[],
): Registry {
  const registry = new Registry();
  const registers = [registry];
  const byReason = new Gauge({
    name: "headway_waiting_jobs",
    help: "Jobs that wait in the queue itself, by reason",
    labelNames: ["queue", "reason"],
    registers,
  });
  for (const [queue, counts] of waiting) {
    for (const [reason, count] of counts) byReason.set({ queue, reason }, count);
  }
  const names = new Set(queues.map(({ name }) => name));
  for (const { name, help, read } of POD_NUMBERS) {
    const gauge = new Gauge({ name: `headway_queue_${name}`, help, labelNames: ["queue"], registers });
    for (const queue of names) gauge.set({ queue }, 0);
    for (const { queue, pods } of jobs) {
      if (pods) gauge.inc({ queue: names.has(queue) ? queue : UNKNOWN_QUEUE }, read(pods));
    }
  }
  return registry;
}

function readState(backend: Backend, queues: readonly QueueStatus[], isPublic: boolean): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `headway_${name}`, help, labelNames, registers: [registry] });
  const setAmounts = (target: Gauge, amounts: Resources, labels = {}): void => {
    for (const [resource, amount] of Object.entries(finiteAmounts(amounts)))
      target.set({ ...labels, resource }, amount);
  };
  const now = backend.now();

  const { ready, leading } = backend.health();
  gauge("ready", "1 while the server can do its work").set(Number(ready));
  gauge("leading", "1 while this replica schedules").set(Number(leading));
  const nodes = backend.engine.nodes();
  const capacity = sumAmounts(nodes.map((node) => node.capacity));
  // An idle queue reads as 0, not as a gap in the graph.
  const none = Object.fromEntries(Object.keys(capacity).map((resource) => [resource, 0]));
  setAmounts(gauge("capacity", "What all nodes offer", "resource"), capacity);
  setAmounts(
    gauge("used", "What is in use on all nodes", "resource"),
    sumAmounts([none, ...nodes.map((node) => node.used)]),
  );

  if (backend.gpus) addGpuMetrics(backend.gpus.list(), gauge, !isPublic);

  const info = gauge(
    "queue_info",
    "Always 1: the queue's strategy and parent",
    "queue",
    "strategy",
    "parent",
  );
  for (const { name, strategy, parent = "root" } of queues) info.set({ queue: name, strategy, parent }, 1);
  for (const { name, help, read } of QUEUE_NUMBERS) {
    const target = gauge(`queue_${name}`, help, "queue");
    for (const queue of queues) target.set({ queue: queue.name }, read(queue, now));
  }
  for (const { name, help, read } of QUEUE_AMOUNTS) {
    const target = gauge(`queue_${name}`, help, "queue", "resource");
    for (const queue of queues) setAmounts(target, read(queue, none), { queue: queue.name });
  }
  return registry;
}
