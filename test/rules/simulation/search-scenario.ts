import type { QueueSpec } from "../../../src/engine/index.js";
import { Draw, PLACEMENT_FEATURES } from "./draw.js";
import { callsAt, type Scenario } from "./scenario.js";

export const GANG = "gang";
const GANG_ARRIVES = 1;

const EMPHASES = [
  [],
  ["unlike tasks"],
  ["unlike tasks", "topology"],
  ["topology", "elastic tasks"],
  ["unlike tasks"],
] as const;

/** One queue without quotas, some small jobs, and then a gang that outranks them. Only the search decides its fate. */
export function searchScenario(seed: number, queue?: Partial<QueueSpec>): Scenario {
  const draw = new Draw(seed, { maybe: PLACEMENT_FEATURES, always: EMPHASES[seed % EMPHASES.length] });
  const { dice } = draw;
  const nodes = dice.times(2, 5, (n) => draw.node(`n${n}`));
  const others = dice.times(0, nodes.length + 2, (n) => {
    const { tasks } = draw.gang(`j${n}`, dice.pick([1, 1, 2]));
    const preemptible = dice.chance(0.2) ? false : undefined;
    const limit = 10 * dice.between(1, 5);
    const job = { id: `j${n}`, queue: "q", priority: dice.between(1, 2), submittedAt: 0, limit };
    const plain = tasks.map((task) => ({ ...task, subgroup: undefined, preemptible }));
    return { at: 0, kind: "submit" as const, job: { ...job, tasks: plain }, runTime: limit };
  });
  const gang = { id: GANG, queue: "q", priority: 5, submittedAt: GANG_ARRIVES, limit: 10 };
  return [
    ...callsAt(0, [...draw.cluster(nodes), ["setQueue", { name: "q", ...queue }]]),
    ...others,
    {
      at: GANG_ARRIVES,
      kind: "submit",
      job: { ...gang, ...draw.gang(GANG, dice.between(2, 5)) },
      runTime: 10,
    },
  ];
}
