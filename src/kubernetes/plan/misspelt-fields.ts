/** An API server refuses a field that it doesn't know. In a snapshot, a slip would silently change the plan. */

import { Field, isRecord, type Path } from "../../manifest/field.js";
import { likelyName } from "../../manifest/likely-name.js";
import type { Kind } from "../objects/kinds.js";

/** The fields that bear on scheduling, and those that look like them. A list has the outline of its items. */
interface Outline {
  readonly [field: string]: Outline | null;
}

function fields(...names: string[]): Outline {
  return Object.fromEntries(names.map((name) => [name, null]));
}

const metadata = fields("name", "namespace", "labels", "annotations", "creationTimestamp");
const container = { resources: fields("requests", "limits") };
const podSpec = {
  ...fields("schedulerName", "nodeName", "nodeSelector", "tolerations", "activeDeadlineSeconds"),
  ...fields("priority", "priorityClassName", "preemptionPolicy", "schedulingGates", "hostname"),
  ...fields("topologySpreadConstraints", "resourceClaims", "volumes"),
  affinity: fields("nodeAffinity", "podAffinity", "podAntiAffinity"),
  containers: container,
  initContainers: container,
};

const podGroupSpec = {
  ...fields("minMember", "minTaskMember", "minResources", "queue", "priorityClassName", "subGroupPolicy"),
  networkTopology: fields("mode", "highestTierAllowed", "highestTierName"),
};

/** Queues and PriorityClasses have readers of their own, which do this. */
const OUTLINES: Partial<Record<Kind, Outline>> = {
  Pod: { metadata, spec: podSpec, status: fields("phase", "startTime") },
  Node: { metadata, spec: fields("taints", "unschedulable"), status: fields("allocatable", "capacity") },
  PodGroup: { metadata, spec: podGroupSpec },
};

interface Slip {
  readonly path: Path;
  readonly message: string;
}

export function findMisspeltFields(kind: Kind, object: unknown): Slip[] {
  const outline = OUTLINES[kind];
  const isFromServer = new Field(object).get("metadata").get("resourceVersion").isSet;
  return outline && !isFromServer ? slipsIn(object, outline, []) : [];
}

function slipsIn(value: unknown, outline: Outline, path: Path): Slip[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => slipsIn(item, outline, [...path, index]));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([field, inner]) => {
    const place = [...path, field];
    if (Object.hasOwn(outline, field)) return outline[field] ? slipsIn(inner, outline[field], place) : [];
    const meant = likelyName(field, Object.keys(outline));
    if (meant === undefined || meant in value) return [];
    return {
      path: place,
      message: `${place.join(".")}: unknown, so it is ignored. Did you mean '${meant}'?`,
    };
  });
}
