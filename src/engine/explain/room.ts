/** Why a gang does not fit, now or ever. */

import type { Gang } from "../jobs/gang.js";
import { findBeyond, findOverLimit, type Limit, rationsOf } from "../jobs/limits.js";
import type { World } from "../jobs/world.js";
import type { Reason } from "../model.js";
import { hasRoomFor } from "../nodes/bounds.js";
import { Budget } from "../nodes/budget.js";
import type { Cluster } from "../nodes/cluster.js";
import type { EmptyNodes } from "../nodes/empty-nodes.js";
import type { Rule } from "../nodes/neighbours.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";
import { findSeats } from "../nodes/search.js";
import type { GangShape } from "../nodes/shapes.js";
import { findShortages, findShortagesWhenEmpty, type Shortage } from "../nodes/shortage.js";
import { isHard } from "../nodes/topology.js";
import { Usher } from "../nodes/usher.js";
import type { Queue } from "../queues/queue.js";
import { amountOf, type Need } from "../resources/amounts.js";
import { formatAmount } from "../resources/units.js";
import { available, describeFree, type Figures, figuresOf, needed, withSentence } from "./wording.js";

export const GAVE_UP: Reason = {
  code: "Resources",
  message:
    "The search for a way to place its tasks gave up, as it had used its budget of steps. It may fit all the same.",
};

/** A capability comes first, since more nodes would not help. */
export function explainOversized(world: World, gang: Gang, empty: EmptyNodes): Reason {
  const code = "Oversized";
  const { queue } = gang.job;
  const limits = world.limits.of(gang, "empty");
  const over = findOverLimit(limits, gang.charge);
  if (over) return { ...explainLimit(world, gang, over.limit), code };
  const capped = gang.charge.find(({ resource, amount }) =>
    queue.path().some(({ quota }) => amount > quota.capability(resource)),
  );
  if (!capped && empty.miss(gang, PLAIN_VIEW))
    return { ...explainNodesWhenEmpty(world, gang, empty.cluster), code };
  const need = capped ?? queue.findOutOfReach(gang.charge);
  if (need) return { ...explainReach(world, queue, need), code };
  const pooled = limits.find((_, index) => empty.miss(gang, rationsOf(limits.slice(0, index + 1))));
  return { ...(pooled ? explainLimit(world, gang, pooled) : explainArrangement(empty.cluster, gang)), code };
}

/** What the nodes or the quotas lack at present. */
export function explainLack(world: World, gang: Gang): Reason {
  const { queue } = gang.job;
  const { charge, shape } = gang;
  const inQuotas = (need: Need): Reason | undefined => {
    const explain = (): Reason | undefined => queue.findOverQuota([need]) && explainQuota(world, queue, need);
    return world.tree.atPresent(explain) ?? explain();
  };
  const isCapped = (need: Need): boolean =>
    queue.findOverQuota([need]) !== undefined &&
    isCapability(queue.tightestLevel(need.resource), need.resource);
  const capped = world.tree.atPresent(() => charge.find(isCapped)) ?? charge.find(isCapped);
  const [shortage] = capped ? [] : findShortages(world.cluster, shape);
  if (!shortage) {
    const [inQuota] = (capped ? [capped] : charge).flatMap((need) => inQuotas(need) ?? []);
    return inQuota ?? explainArrangement(world.cluster, gang);
  }

  const figures = figuresOf(world, shortage);
  let lack = `${needed(figures)} and ${describeFree(figures)}`;
  if (shortage.scattered) {
    lack = isSingleTask(shape)
      ? `${needed(figures)} on one node, and the best node for it has ${available(figures)} free`
      : `${needed(figures)}, and what is free is so scattered that its tasks could use only ${available(figures)}`;
  }
  const reason: Reason = { code: "Resources", message: `It needs ${lack}.`, ...figures };
  return withSentence(reason, describeOutOfService(world.cluster, shape, shortage));
}

export function explainLimit(world: World, { job, charge }: Gang, limit: Limit): Reason {
  const need = findBeyond(limit, charge) ?? charge.find(({ resource }) => limit.left.has(resource));
  const { resource = 0, amount = 0 } = need ?? {};
  const figures = figuresOf(world, { resource, needed: amount, available: limit.left.get(resource) ?? 0 });
  const [queue, left] = [`queue ${limit.queue.name}`, available(figures)];
  const ceiling = formatAmount(figures.resource, limit.queue.spec.userCapability?.[figures.resource] ?? 0);
  const causes = {
    user: `${job.spec.user ?? "its user"} has ${left} left under the user-capability of ${queue}, ${ceiling}.`,
    protected: `${queue} has ${left} left of what it deserves. A protected job gets no loan, since nobody could take it back.`,
    pool: `${queue} has ${left} left under its limit on ${limit.description}.`,
    guarantee: `${describeFree(figures)} beside what is guaranteed to ${queue} on the nodes that it may use.`,
  };
  const code = limit.kind === "protected" ? "Overused" : "Capability";
  return { code, message: `It needs ${needed(figures)}, and ${causes[limit.kind]}`, ...figures };
}

function explainReach(world: World, queue: Queue, { resource, amount }: Need): Omit<Reason, "code"> {
  const tightest = queue
    .path()
    .reduce((a, b) => (b.quota.capability(resource) < a.quota.capability(resource) ? b : a));
  const capability = tightest.quota.capability(resource);
  const reach = amount > capability ? capability : amountOf(queue.reach, resource);
  const figures = figuresOf(world, { resource, needed: amount, available: reach });
  let limit = `other queues' guarantees leave ${available(figures)}`;
  if (reach === world.cluster.total(resource)) limit = `the nodes have ${available(figures)} in all`;
  if (reach === capability) limit = `the capability of queue ${tightest.name} is ${available(figures)}`;
  return { message: `It needs ${needed(figures)}, and ${limit}.`, ...figures };
}

function explainNodesWhenEmpty(world: World, gang: Gang, empty: Cluster): Reason {
  const { shape } = gang;
  const code = "Oversized";
  const [shortage] = findShortagesWhenEmpty(empty, shape);
  const figures = shortage && figuresOf(world, shortage);
  if (shape.groups.some((group) => empty.nodesIn(group.shape.pool).length === 0)) {
    return { code, message: "There is no node that it may use.", ...figures };
  }
  if (!shortage || !figures) {
    const isByAmounts = !hasRoomFor(empty, shape);
    const { message } = explainArrangement(empty, gang);
    return {
      code,
      message: isByAmounts
        ? "No set of nodes has all that it needs, even when idle."
        : `${message} That holds even when the nodes are idle.`,
    };
  }
  const message = `It needs ${needed(figures)}, and ${describeIdleNodes(shape, shortage, figures)}.`;
  return withSentence({ code, message, ...figures }, describeOutOfService(empty, shape, shortage));
}

function describeIdleNodes(shape: GangShape, { scattered }: Shortage, figures: Figures): string {
  if (isSingleTask(shape)) return `the largest node that it may use has ${available(figures)}`;
  if (scattered) return `its tasks could use only ${available(figures)} on the nodes, even when idle`;
  return `the nodes that it may use have ${available(figures)} in all`;
}

function describeOutOfService(
  cluster: Cluster,
  { groups }: GangShape,
  { resource }: Shortage,
): string | undefined {
  const nodes = new Set(
    groups.flatMap(({ shape }) =>
      cluster.nodesIn(shape.pool).filter((node) => node.deviceResource === resource),
    ),
  );
  const count = [...nodes].reduce((sum, { spec }) => sum + (spec?.outOfService?.length ?? 0), 0);
  return count > 0 ? `${count} ${count === 1 ? "is" : "are"} out of service.` : undefined;
}

function isCapability(level: Queue, resource: number): boolean {
  const capability = level.quota.capability(resource);
  return capability < Infinity && capability === level.quota.ceiling(resource);
}

function explainQuota(world: World, queue: Queue, { resource, amount }: Need): Reason {
  const figures = figuresOf(world, { resource, needed: amount, available: queue.quota.headroom(resource) });
  const level = queue.tightestLevel(resource);
  const opening = `It needs ${needed(figures)}, and`;
  if (isCapability(level, resource)) {
    const capability = formatAmount(
      figures.resource,
      world.resources.toUnits(resource, level.quota.capability(resource)),
    );
    const message = `${opening} queue ${level.name} has ${available(figures)} left under its capability of ${capability}.`;
    return { code: "Capability", message, ...figures };
  }
  const isGuaranteed = world.tree.guaranteed.some(({ quota }) => quota.unusedGuarantee(resource) > 0);
  const kept = [
    ...(isGuaranteed ? ["guaranteed to other queues"] : []),
    ...(amountOf(world.tree.promised, resource) > 0 ? ["promised to the later tasks of running jobs"] : []),
  ];
  const message = `${opening} ${describeFree(figures)}${kept.length > 0 ? ` beside what is ${kept.join(" and ")}` : ""}.`;
  return { code: isGuaranteed ? "Capability" : "Resources", message, ...figures };
}

/** The amounts are there. It names the first thing without which the gang would fit. */
function explainArrangement(cluster: Cluster, gang: Gang): Reason {
  const code = "Resources";
  const { tasks, shape, tethers } = gang;
  const hard = [tethers?.job, ...(tethers?.bySubgroup.values() ?? [])].filter(isHard);
  const missing = hard.find(({ rule }) => cluster.topologies.levelsFor(rule).length === 0);
  if (missing)
    return {
      code,
      message: `It must be kept within one ${missing.rule.within}, and the cluster has no such level.`,
    };
  const [tether] = hard;
  if (
    tether &&
    typeof findSeats(cluster, { tasks, shape, tethers: undefined }, cluster.present) !== "string"
  ) {
    const whose = tether === tethers?.job ? "its tasks" : "the tasks of each of its subgroups";
    const where = tether.pinned.length > 0 ? ", beside those that run" : "";
    return { code, message: `There is no room to keep ${whose} within one ${tether.rule.within}${where}.` };
  }

  const usher = new Usher(cluster, cluster.present, new Budget(), tasks);
  for (const task of new Map(tasks.map((each) => [each.shape, each])).values()) {
    const roomy = cluster.candidatesFor(task.shape).filter((node) => usher.slotsOn(node, task) > 0);
    const checks = usher.checksFor(task);
    const broken = checks.find(({ allows }) => !roomy.every(allows));
    const { claims = [] } = task.spec;
    const isClaimsFault =
      claims.length > 0 && (!broken || !roomy.some((node) => usher.seatOn(node, task, [])));
    if (isClaimsFault) {
      const wanted = claims
        .map(({ description }) => description ?? "the devices that it claims")
        .join(" and ");
      return { code, message: `The nodes that have room cannot give it ${wanted}.` };
    }
    const rule = broken?.rule ?? task.spec.rules?.[0] ?? task.spec.spread?.[0];
    if (rule) return { code, message: `The nodes that have room are ruled out by ${describeRule(rule)}.` };
  }
  return { code, message: "Its tasks do not all fit on the nodes at once." };
}

function describeRule(rule: Rule): string {
  if (!("kind" in rule)) return `a rule that spreads tasks over ${rule.topology}`;
  return rule.description ?? `a rule that keeps tasks ${rule.kind === "near" ? "together" : "apart"}`;
}

function isSingleTask({ groups }: GangShape): boolean {
  return groups.length === 1 && groups[0]?.count === 1;
}
