/** Jobs that wait for others of their namespace. Kubernetes has no means of its own for that. */

import type { JobState } from "../../backend/backend.js";
import type { JobSpec } from "../../engine/index.js";
import type { Doom } from "../objects/marks.js";
import type { Group } from "./group.js";

const ENDINGS: Readonly<Partial<Record<JobState, string>>> = {
  failed: "failed",
  timeout: "ran out of time",
  cancelled: "was cancelled",
  lost: "was lost",
};

export interface Wait extends Pick<JobSpec, "ineligible" | "prerequisites"> {
  readonly doom?: Doom;
}

export class Dependencies {
  private readonly dependants = new Map<string, Set<Group>>();
  /** A job's end is noted for those that wait for it, as it may be deleted long before their turn. */
  private readonly ends = new WeakMap<Group, Map<string, JobState>>();

  constructor(private readonly jobs: ReadonlyMap<string, Group>) {}

  /** Call when a job's state has changed. Gives the jobs that must be looked at again. */
  noteChange({ id, outcome }: Group): Group[] {
    const dependants = [...(this.dependants.get(id) ?? [])];
    if (outcome) for (const dependant of dependants) this.ends.get(dependant)?.set(id, outcome.state);
    this.dependants.delete(id);
    return dependants;
  }

  forget(group: Group): void {
    for (const id of idsOf(group)) {
      const dependants = this.dependants.get(id);
      if (dependants?.delete(group) && dependants.size === 0) this.dependants.delete(id);
    }
  }

  /** Undefined for a job that waits for no other. */
  check(group: Group, now: number): Wait | undefined {
    const ids = idsOf(group);
    if (ids.length === 0 || group.marks.releasedAt !== undefined) return undefined;
    const ends = this.ends.get(group) ?? new Map<string, JobState>();
    this.ends.set(group, ends);
    for (const id of ids) {
      const state = ends.get(id) ?? this.jobs.get(id)?.outcome?.state;
      if (state) ends.set(id, state);
      else this.dependants.set(id, (this.dependants.get(id) ?? new Set()).add(group));
    }

    for (const id of ids.slice(0, group.workload?.after.length)) {
      const ending = ENDINGS[ends.get(id) ?? "pending"];
      if (!ending) continue;
      const message = `It depended on job ${id}, which ${ending}.`;
      return { ineligible: { code: "Dependency", message }, doom: { state: "cancelled", message } };
    }
    const after = ids.filter((id) => !ends.has(id));
    if (after.length === 0 || group.startedAt !== undefined) {
      group.marks.releasedAt = now;
      return undefined;
    }
    const missing = after.find((id) => !this.jobs.has(id));
    const others = after.length > 1 ? ` and ${after.length - 1} more` : "";
    const message = missing
      ? `It waits for job ${missing}, which does not exist.`
      : `It waits for job ${after[0]}${others}.`;
    const ineligible = { code: "Dependency", message, blockedBy: missing ?? after[0] } as const;
    return { ineligible, prerequisites: missing ? undefined : { after } };
  }
}

function idsOf({ workload, naming }: Group): string[] {
  return workload
    ? [...workload.after, ...workload.afterAny].map((name) => `${naming.namespace}/${name}`)
    : [];
}
