import type { JobState } from "../../backend/backend.js";
import type { Reason } from "../../engine/index.js";
import { describeEnd, type Template } from "./job.js";

/** All that the engine is told, so that one end among many does not change every job that waits for it. */
export const AWAITS_OTHERS: Reason = { code: "Dependency", message: "It waits for other jobs to succeed." };

/** Which submissions wait for which jobs and arrays. */
export class Dependencies {
  private readonly awaited = new Map<Template, Set<string>>();
  private readonly dependants = new Map<string, Set<Template>>();

  /** `ids` are the jobs and arrays that it still waits for. */
  add(template: Template, ids: readonly string[]): void {
    if (ids.length > 0) this.awaited.set(template, new Set(ids));
    for (const id of ids) this.dependants.set(id, (this.dependants.get(id) ?? new Set()).add(template));
  }

  remove(template: Template): void {
    for (const id of this.awaited.get(template) ?? []) this.dependants.get(id)?.delete(template);
    this.awaited.delete(template);
  }

  waits(template: Template): boolean {
    return this.awaited.has(template);
  }

  /** Names what it waits for at this moment. */
  explain(template: Template): Reason {
    return describeWait(this.awaited.get(template) ?? new Set());
  }

  /** Forgets who waits for `id`, and returns them. */
  takeDependants(id: string): ReadonlySet<Template> | undefined {
    const templates = this.dependants.get(id);
    this.dependants.delete(id);
    return templates;
  }

  /** True if that was the last that it waited for. */
  meet(template: Template, id: string): boolean {
    const ids = this.awaited.get(template);
    ids?.delete(id);
    return ids?.size === 0 && this.awaited.delete(template);
  }
}

export function describeWait(ids: ReadonlySet<string>): Reason {
  const [first] = ids;
  if (first === undefined) return AWAITS_OTHERS;
  const others = ids.size > 1 ? ` and ${ids.size - 1} more` : "";
  return { code: "Dependency", message: `It waits for job ${first}${others} to succeed.`, blockedBy: first };
}

export function failedDependencyNote(id: string, state: JobState): string {
  return `It depended on job ${id}, which ${describeEnd(state)}.`;
}
