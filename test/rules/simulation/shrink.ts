import { CPU, type JobSpec, MEMORY } from "../../../src/engine/index.js";
import { isWhole } from "../oracle/gangs.js";
import type { Scenario } from "./scenario.js";

/** Without these a scenario would not be valid input. */
const NEEDED = new Set(
  "at kind call job runTime id name user queue priority submittedAt tasks request capacity node nodes levels domains topology match key operator values maxSkew weight rule requests set count attribute pool limit description minTasks isUnrelated".split(
    " ",
  ),
);
/** These are needed in some places, and can go from these. */
const OPTIONAL_BESIDE: Record<string, string> = {
  topology: "tasks",
  pool: "request",
  limit: "tasks",
  minTasks: "tasks",
  weight: "strategy",
};

/** Drops one change, kind of setting, task or setting after another, for as long as the scenario still fails. */
export function shrink(scenario: Scenario, fails: (smaller: Scenario) => boolean): Scenario {
  let smallest: Scenario = JSON.parse(JSON.stringify(scenario));
  for (const stepsFrom of [withoutChanges, withoutSettings, withoutChanges, smallerThan, withoutChanges]) {
    let candidates = stepsFrom(smallest) as Scenario[];
    for (let n = 0; n < candidates.length; n++) {
      const candidate = candidates[n] as Scenario;
      if (!isValid(candidate) || !fails(candidate)) continue;
      smallest = candidate;
      candidates = stepsFrom(smallest) as Scenario[];
      n -= 1;
    }
  }
  return smallest;
}

function withoutChanges(scenario: Scenario): Scenario[] {
  return scenario.map((_, n) => scenario.toSpliced(-1 - n, 1));
}

function withoutSettings(scenario: Scenario): Scenario[] {
  const text = JSON.stringify(scenario);
  const names = new Set(text.match(/(?<=")\w+(?=":)/g));
  return [...names]
    .filter((name) => !NEEDED.has(name) && name !== CPU && name !== MEMORY)
    .map((name) => JSON.parse(text, (key, value) => (key === name ? undefined : value)));
}

function smallerThan(value: unknown, key = ""): unknown[] {
  if (Array.isArray(value)) {
    const without =
      key === "call" || (value.length < 2 && key !== "") ? [] : value.map((_, n) => value.toSpliced(n, 1));
    return [
      ...without,
      ...value.flatMap((item, n) => smallerThan(item, "item").map((less) => value.with(n, less))),
    ];
  }
  if (typeof value !== "object" || value === null) return [];
  const entries = Object.entries(value);
  const canGo = (name: string): boolean =>
    (key !== "request" || entries.length > 1) &&
    (!NEEDED.has(name) || (OPTIONAL_BESIDE[name] ?? "") in value);
  return entries.flatMap(([name, inner]) => [
    ...(canGo(name) ? [Object.fromEntries(entries.filter(([other]) => other !== name))] : []),
    ...smallerThan(inner, name).map((less) => ({ ...value, [name]: less })),
  ]);
}

/** Every queue that is named exists, and every job has the tasks for its minimums. */
function isValid(scenario: Scenario): boolean {
  const queues = scenario.flatMap((change) =>
    change.kind === "call" && change.call[0] === "setQueue" ? [{ ...change.call[1], at: change.at }] : [],
  );
  const exists = (name: string | undefined): boolean =>
    name === undefined || queues.some((queue) => queue.name === name && queue.at === 0);
  return (
    queues.every(
      ({ name, parent }) =>
        exists(parent) && queues.every((other) => other.name !== name || other.parent === parent),
    ) &&
    scenario.every(
      (change) => change.kind !== "submit" || (exists(change.job.queue) && isComplete(change.job)),
    )
  );
}

function isComplete(job: JobSpec): boolean {
  const isDeclared = (name: string | undefined): boolean =>
    name === undefined || (job.subgroups ?? []).some((subgroup) => subgroup.name === name);
  return (
    isWhole(job, job.tasks) &&
    job.tasks.every((task) => isDeclared(task.subgroup)) &&
    (!job.independent || job.minTasks === 1)
  );
}
