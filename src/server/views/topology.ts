/** A cluster's nodes by where they are. Only the page that is asked for is sent. */

import type { z } from "zod";
import type { Backend } from "../../backend/backend.js";
import type { NodeSurvey } from "../../backend/node-survey.js";
import type { NodeStatus } from "../../engine/index.js";
import type { Domain, PlacedNodes, Topology } from "../api.js";
import type { placedNodesQuery, topologyQuery } from "../schemas/topology.js";
import { viewJob } from "./jobs.js";
import { finiteAmounts } from "./values.js";

/** No label's value and no object's name has brackets. */
const NO_DOMAIN = "(none)";
const FIRST_NODES = 64;
const MOST_DEGRADED = 20;

type Load = Domain["first"][number];

const byNumbersToo = new Intl.Collator("en", { numeric: true }).compare;

function nodesInOrder({ engine }: Backend): NodeStatus[] {
  return engine.nodes().sort((a, b) => byNumbersToo(a.name, b.name));
}

function groupingOf(survey: NodeSurvey, asked: string | undefined) {
  const by = asked ?? survey.levels()[0];
  const homeOf = by === undefined ? undefined : survey.domainsAt(by);
  return { by, domainOf: (node: string): string => homeOf?.(node) ?? NO_DOMAIN };
}

function tally(loads: readonly Load[]): Topology["cluster"] {
  const sum = (some: readonly Load[], amountOf: (load: Load) => number): number =>
    some.reduce((total, load) => total + amountOf(load), 0);
  const inService = loads.filter(({ state }) => state === "ready");
  return {
    nodes: loads.length,
    outOfService: loads.length - inService.length,
    empty: inService.filter(({ capacity, used }) => capacity > 0 && used === 0).length,
    capacity: sum(loads, ({ capacity }) => capacity),
    used: sum(loads, ({ used }) => used),
    free: sum(inService, ({ capacity, used }) => Math.max(0, capacity - used)),
  };
}

export function viewTopology(
  backend: Backend,
  survey: NodeSurvey,
  { resource, offset, limit, ...query }: z.output<typeof topologyQuery>,
): Topology {
  const amountIn = (amounts: NodeStatus["used"]): number =>
    Number.isFinite(amounts[resource]) ? (amounts[resource] as number) : 0;
  const loads = nodesInOrder(backend).map(
    ({ name, capacity, used }): Load => ({
      name,
      state: survey.conditionOf(name).state,
      capacity: amountIn(capacity),
      used: amountIn(used),
    }),
  );

  const { by, domainOf } = groupingOf(survey, query.by);
  const members = new Map<string, Load[]>();
  for (const load of loads) {
    const domain = domainOf(load.name);
    if (!members.get(domain)?.push(load)) members.set(domain, [load]);
  }
  const domains = [...members]
    .sort(([a], [b]) => Number(a === NO_DOMAIN) - Number(b === NO_DOMAIN) || byNumbersToo(a, b))
    .slice(offset, offset + limit)
    .map(([name, nodes]) => ({ name, ...tally(nodes), first: nodes.slice(0, FIRST_NODES) }));

  const degraded = backend.listJobs({ states: ["running"], degraded: true, limit: MOST_DEGRADED });
  return {
    levels: [...survey.levels()],
    by: by ?? null,
    problems: [...survey.problems()],
    cluster: tally(loads),
    total: members.size,
    domains,
    degraded: { total: degraded.total, jobs: degraded.jobs.map((job) => viewJob(backend, job, undefined)) },
  };
}

export function viewPlacedNodes(
  backend: Backend,
  survey: NodeSurvey,
  { by, domain, search = "", outOfService, offset, limit }: z.output<typeof placedNodesQuery>,
): PlacedNodes {
  const { domainOf } = groupingOf(survey, by);
  const text = search.trim().toLowerCase();
  const matching = nodesInOrder(backend).filter(
    ({ name }) =>
      name.includes(text) &&
      (domain === undefined || domainOf(name) === domain) &&
      (outOfService === undefined || outOfService === (survey.conditionOf(name).state !== "ready")),
  );
  const page = matching.slice(offset, offset + limit);

  const jobsOn = new Map(page.map(({ name }) => [name, new Set<string>()]));
  const { jobs } = backend.listJobs({ states: ["running"], nodes: new Set(jobsOn.keys()) });
  for (const { id, placement = [] } of jobs) for (const { node } of placement) jobsOn.get(node)?.add(id);

  const nodes = page.map(({ name, capacity, used }) => {
    const { state, taints } = survey.conditionOf(name);
    const jobs = [...(jobsOn.get(name) ?? [])];
    return {
      name,
      capacity: finiteAmounts(capacity),
      used,
      domain: domainOf(name),
      state,
      taints: [...taints],
      jobs,
    };
  });
  return { total: matching.length, nodes };
}
