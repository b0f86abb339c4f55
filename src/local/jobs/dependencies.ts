import type { JobState } from "../../backend/backend.js";
import type { Reason } from "../../engine/index.js";
import { describeEnd, type Template } from "./job.js";

/** All that the engine is told, so that one end among many does not change every job that waits for it. */
export const AWAITS_OTHERS: Reason = { code: "Dependency", message: "It waits for other jobs." };

/** What a job or an array is to do. An array fails if one of its jobs has not succeeded when all have ended. */
export type Condition = "succeed" | "end" | "fail";

/** Like "12 succeed". */
export type Wait = `${string} ${Condition}`;

export function waitsOf({ after, afterAny = [], afterFailure = [] }: Omit<Template, "id">): Wait[] {
  return [
    ...after.map((id) => `${id} succeed` as const),
    ...afterAny.map((id) => `${id} end` as const),
    ...afterFailure.map((id) => `${id} fail` as const),
  ];
}

export function awaitedId(wait: Wait): string {
  return wait.slice(0, wait.lastIndexOf(" "));
}

/** Which submissions wait for which jobs and arrays. */
export class Dependencies {
  private readonly awaited = new Map<Template, Set<Wait>>();
  private readonly dependants = new Map<Wait, Set<Template>>();

  /** `waits` are those that are not over yet. */
  add(template: Template, waits: readonly Wait[]): void {
    if (waits.length > 0) this.awaited.set(template, new Set(waits));
    for (const wait of waits)
      this.dependants.set(wait, (this.dependants.get(wait) ?? new Set()).add(template));
  }

  remove(template: Template): void {
    for (const wait of this.awaited.get(template) ?? []) this.dependants.get(wait)?.delete(template);
    this.awaited.delete(template);
  }

  waits(template: Template): boolean {
    return this.awaited.has(template);
  }

  /** Names what it waits for at this moment. */
  explain(template: Template): Reason {
    return describeWait(this.awaited.get(template) ?? new Set());
  }

  /** Forgets who has this wait, and returns them. */
  takeDependants(wait: Wait): ReadonlySet<Template> | undefined {
    const templates = this.dependants.get(wait);
    this.dependants.delete(wait);
    return templates;
  }

  /** True if that was its last. */
  meet(template: Template, wait: Wait): boolean {
    const waits = this.awaited.get(template);
    waits?.delete(wait);
    return waits?.size === 0 && this.awaited.delete(template);
  }
}

export function describeWait(waits: ReadonlySet<Wait>): Reason {
  const [first] = waits;
  if (first === undefined) return AWAITS_OTHERS;
  const [id, condition] = first.split(" ");
  const others = waits.size > 1 ? ` and ${waits.size - 1} more` : "";
  return { code: "Dependency", message: `It waits for job ${id}${others} to ${condition}.`, blockedBy: id };
}

export function failedDependencyNote(id: string, state: JobState): string {
  return state === "succeeded"
    ? `It was to run only if job ${id} failed.`
    : `It depended on job ${id}, which ${describeEnd(state)}.`;
}
