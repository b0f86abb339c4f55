import type { Resources } from "../../src/engine/model";
import { CPU, describeAmount, GPU, isCountedInBytes, MEMORY } from "../../src/engine/resources/units";

const LABELS: Readonly<Record<string, string>> = { [GPU]: "GPUs", [CPU]: "CPUs", [MEMORY]: "Memory" };

export function resourceLabel(resource: string): string {
  return LABELS[resource] ?? resource;
}

function rank(resource: string): number {
  if (resource === GPU) return 0;
  if (resource === CPU) return 2;
  if (resource === MEMORY) return 3;
  // Other vendors' accelerators are as likely as NVIDIA's to be what jobs wait for.
  return resource.includes("/") && !isCountedInBytes(resource) ? 1 : 4;
}

/** The resources of which there is any, the likeliest to be scarce first. */
function resourcesIn(amounts: Resources): string[] {
  return Object.keys(amounts)
    .filter((resource) => (amounts[resource] ?? 0) > 0)
    .sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
}

/** The few that a page offers to show. */
export function mainResources(capacity: Resources): string[] {
  return resourcesIn(capacity).filter((resource) => rank(resource) < 4);
}

/** "2 × 4 GPUs", or with a higher `most`, "2 × 4 GPUs, 8 CPUs". */
export function describeRequest(job: { resources: Resources; replicas: number }, most = 1): string {
  const amounts = resourcesIn(job.resources)
    .slice(0, most)
    .map((resource) => describeAmount(resource, job.resources[resource] ?? 0));
  const each = amounts.join(", ") || "Nothing";
  return job.replicas > 1 ? `${job.replicas} × ${each}` : each;
}
