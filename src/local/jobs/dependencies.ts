import type { JobState } from "../../backend/backend.js";
import type { Reason } from "../../engine/index.js";
import { describeEnd, type Template } from "./job.js";

/** Which submissions wait for which jobs and arrays. */
export class Dependencies {
  private readonly waits = new Map<Template, { ids: readonly string[]; reason: Reason }>();
  private readonly dependants = new Map<string, Template[]>();

  /** `ids` are the jobs and arrays that it still waits for. */
  add(template: Template, ids: readonly string[]): void {
    this.setWait(template, ids);
    for (const id of ids) {
      const others = this.dependants.get(id);
      if (others) others.push(template);
      else this.dependants.set(id, [template]);
    }
  }

  whyWaiting(template: Template): Reason | undefined {
    return this.waits.get(template)?.reason;
  }

  /** Nobody waits for `id` any more. Returns those that did. */
  settle(id: string): readonly Template[] {
    const templates = this.dependants.get(id) ?? [];
    this.dependants.delete(id);
    for (const template of templates) {
      const others = this.waits.get(template)?.ids.filter((other) => other !== id);
      this.setWait(template, others ?? []);
    }
    return templates;
  }

  private setWait(template: Template, ids: readonly string[]): void {
    const [first] = ids;
    if (first === undefined) {
      this.waits.delete(template);
      return;
    }
    const others = ids.length > 1 ? ` and ${ids.length - 1} more` : "";
    const message = `It waits for job ${first}${others} to succeed.`;
    this.waits.set(template, { ids, reason: { code: "Dependency", message, blockedBy: first } });
  }
}

export function failedDependencyNote(id: string, state: JobState): string {
  return `It depended on job ${id}, which ${describeEnd(state)}.`;
}
