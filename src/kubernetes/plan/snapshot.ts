/** A snapshot's objects -> a cluster. No API server has checked them, so this says what looks amiss. */

import { HeadwayError } from "../../backend/errors.js";
import type { Engine } from "../../engine/index.js";
import { Field, type Reading } from "../../manifest/field.js";
import { didYouMean } from "../../manifest/likely-name.js";
import { readEach, type SourceObject } from "../../manifest/objects.js";
import { noStrategyMessage } from "../../manifest/queue.js";
import { textOf } from "../../manifest/values.js";
import { Cluster } from "../cluster/cluster.js";
import { awaitsOwner } from "../cluster/gang.js";
import { waitingMembers } from "../cluster/reasons.js";
import type { Warn } from "../objects/annotations.js";
import { type Budget, readBudget } from "../objects/budget.js";
import { KINDS, type Kind, keyOf, resourceOf, VOLCANO_API } from "../objects/kinds.js";
import { withGeneratedClaims } from "./generated-claims.js";
import { findMisspeltFields } from "./misspelt-fields.js";
import { UnusedHints } from "./unused-hints.js";

/** A mistake in a template is in every pod made from it. */
const MAX_WARNINGS = 50;

export interface SnapshotOptions {
  readonly schedulerNames: readonly string[];
  readonly now: number;
  readonly warn: Warn;
}

export function loadSnapshot(
  objects: readonly SourceObject[],
  engine: Engine,
  { schedulerNames, now, warn }: SnapshotOptions,
): { cluster: Cluster; budgets: Budget[] } {
  const cluster = new Cluster({
    engine,
    schedulerNames,
    now: () => now,
    watchingSince: -Infinity,
    jobListener: { changed: () => undefined, dropped: () => undefined, awaitsOwner: () => undefined },
    queueChanged: () => undefined,
  });
  // Finding an object's line is slow, so it is put off until the message is shown.
  const warnings: (() => string)[] = [];
  const kinds = new Set<Kind>();
  const hints = new UnusedHints();
  for (const object of withGeneratedClaims(objects)) {
    const kind = kindOf(object, (message) => warnings.push(() => `${object.place()}: ${message}`));
    if (!kind) continue;
    kinds.add(kind);
    const key = keyIn(kind, object);
    hints.note(kind, key, object.value);
    const notes = cluster.set(kind, key, object.value).filter((it) => it !== noStrategyMessage(key));
    const findings = [
      ...findMisspeltFields(kind, object.value),
      ...notes.map((message) => ({ path: [], message })),
    ];
    for (const { path, message } of findings)
      warnings.push(() => `${object.place(path)}: ${kind} ${key}: ${message}`);
  }
  const budgets = readEach(
    objects.filter(({ kind }) => kind === "PodDisruptionBudget"),
    checkBudget,
  ).values;
  if (!kinds.has("Node")) warnings.push(() => "The snapshot has no nodes, so nothing can be placed.");
  for (const message of completeCluster(cluster, engine, now)) warnings.push(() => message);

  if (kinds.size === 0)
    throw new HeadwayError("invalid", "The snapshot has no nodes, pods, queues or PodGroups.");
  for (const list of [warnings, hints.messages().map((message) => () => message)]) {
    for (const describe of list.slice(0, MAX_WARNINGS)) warn(describe());
    if (list.length > MAX_WARNINGS) warn(`And ${list.length - MAX_WARNINGS} more.`);
  }
  return { cluster, budgets };
}

/** Gives up on the objects that the snapshot lacks, and says what follows from that. */
function completeCluster(cluster: Cluster, engine: Engine, now: number): Set<string> {
  const messages = new Set<string>();
  for (const group of cluster.jobs.byId.values()) {
    const { podGroup, firstPod, naming, id } = group;
    const className = (podGroup ?? firstPod)?.priorityClass;
    const isAdmitted = firstPod?.priorityClass === className && firstPod?.priority !== undefined;
    if (className !== undefined && !isAdmitted && !cluster.policies.classes.has(className)) {
      messages.add(
        `PriorityClass ${className} is not in the snapshot, so its jobs get the default priority.`,
      );
    }
    const lacksSize = awaitsOwner(group);
    for (const owner of group.owners) if (owner.isAwaited) cluster.jobs.ownerIsGone(owner);
    if (!lacksSize || waitingMembers(group).length < 2) continue;
    messages.add(`${naming.kind} ${id} is not in the snapshot, so its pods are not treated as a gang.`);
  }
  cluster.flush(now);
  for (const { name, problem } of engine.queues()) if (problem) messages.add(`Queue ${name}: ${problem}`);
  for (const problem of cluster.placement.topologies.problems()) messages.add(problem);
  const others = cluster.othersWaiting();
  if (others.length > 0) {
    messages.add(
      `Pods that wait for the scheduler ${others.join(" or ")} are left out. See --scheduler-name.`,
    );
  }
  return messages;
}

/** A plan that went past a budget which it could not read would evict too much. */
function checkBudget({ value }: SourceObject): Reading<Budget> {
  try {
    return { value: readBudget(value), findings: [] };
  } catch (error) {
    if (!(error instanceof HeadwayError)) throw error;
    return { value: undefined, findings: [{ level: "error", path: [], message: error.message }] };
  }
}

function keyIn(kind: Kind, { value }: SourceObject): string {
  const meta = new Field(value).get("metadata");
  const namespace = resourceOf(kind).global ? undefined : textOf(meta.get("namespace").value || "default");
  return keyOf({ namespace, name: textOf(meta.get("name").value ?? "") });
}

/** Undefined for kinds that don't bear on scheduling, and for namesakes from other API groups. */
function kindOf(object: SourceObject, warn: Warn): Kind | undefined {
  const known = Object.keys(KINDS) as Kind[];
  const namesakes = known.filter((key) => resourceOf(key).kind.toLowerCase() === object.kind.toLowerCase());
  const kind = namesakes.find((key) => KINDS[key].apiVersion === object.value.apiVersion) ?? namesakes[0];
  if (!kind) {
    const hint = didYouMean(object.kind, ["Node", "Pod", "PodGroup", "PriorityClass", "Queue"]);
    const mayBeSlip = [undefined, "v1", VOLCANO_API, KINDS.PriorityClass.apiVersion].some(
      (apiVersion) => apiVersion === object.value.apiVersion,
    );
    if (hint && mayBeSlip) warn(`The kind ${object.kind} is unknown, so it is left out.${hint}`);
    return undefined;
  }
  const { apiVersion } = KINDS[kind];
  const given = textOf(object.value.apiVersion ?? apiVersion);
  if (given.split("/")[0] === apiVersion.split("/")[0] || !given.includes("/")) return kind;
  if (apiVersion === VOLCANO_API) warn(`This ${kind} is left out: it is ${given}, not ${apiVersion}.`);
  return undefined;
}
