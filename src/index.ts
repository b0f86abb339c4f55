/** The package's whole public interface. */

import {
  type EngineOptions,
  Engine as FullEngine,
  type QueueSpec,
  STRATEGY_NAMES,
  type StrategyName,
} from "./engine/index.js";
import { type CompareOptions, type Comparison, compare, type Trace } from "./replay/index.js";

export type {
  EngineOptions,
  Eviction,
  JobSpec,
  NodeSpec,
  PassResult,
  QueueSpec,
  Reason,
  ReasonCode,
  Resources,
  Standing,
  Start,
  StrategyName,
  TaskSpec,
} from "./engine/index.js";
export { STRATEGY_NAMES } from "./engine/index.js";
export type { Comparison, ReadOptions, StrategyResult, Trace } from "./replay/index.js";
export { readTraceFile } from "./replay/index.js";

/** Decides which waiting job runs next. Tell it what happened, call `pass` with the time, and carry out the result. */
export type Engine = Pick<
  FullEngine,
  | "setNode"
  | "removeNode"
  | "setPool"
  | "setQueue"
  | "removeQueue"
  | "setJob"
  | "finishJob"
  | "removeJob"
  | "requeue"
  | "pass"
  | "standing"
>;

export type SimulateOptions = Pick<
  CompareOptions,
  "strategies" | "fairShare" | "halfLife" | "capacity" | "nodes" | "queues" | "legacyBlocking"
>;

export function createEngine(options: EngineOptions = {}): Engine {
  const engine = new FullEngine(options);
  return {
    setNode: engine.setNode.bind(engine),
    removeNode: engine.removeNode.bind(engine),
    setPool: engine.setPool.bind(engine),
    setQueue: (queue: QueueSpec): void => {
      checkStrategy(queue.strategy);
      engine.setQueue(queue);
    },
    removeQueue: engine.removeQueue.bind(engine),
    setJob: engine.setJob.bind(engine),
    finishJob: engine.finishJob.bind(engine),
    removeJob: engine.removeJob.bind(engine),
    requeue: engine.requeue.bind(engine),
    pass: engine.pass.bind(engine),
    standing: engine.standing.bind(engine),
  };
}

/** Replays a trace under each of `strategies`, or once with each queue's own. */
export function simulate(trace: Trace, options: SimulateOptions = {}): Comparison {
  const { strategies, fairShare, halfLife, capacity, nodes, queues, legacyBlocking } = options;
  for (const strategy of strategies ?? []) checkStrategy(strategy);
  for (const queue of queues ?? []) checkStrategy(queue.strategy);
  return compare(trace, { strategies, fairShare, halfLife, capacity, nodes, queues, legacyBlocking });
}

function checkStrategy(name: StrategyName | undefined): void {
  if (name === undefined || STRATEGY_NAMES.includes(name)) return;
  throw new RangeError(`Unknown strategy ${JSON.stringify(name)}. Use one of: ${STRATEGY_NAMES.join(", ")}.`);
}
