import { hostname } from "node:os";
import type { Log } from "../../backend/backend.js";
import { CPU, describeAmount, GPU, MEMORY, type NodeSpec } from "../../engine/index.js";
import { detectCapacity } from "./capacity.js";
import { claimSubtree, type Subtree } from "./delegation.js";

/** What is not given is detected. */
export interface MachineSize {
  readonly cpus?: number | undefined;
  /** Bytes. */
  readonly memory?: number | undefined;
  readonly gpus?: number | undefined;
}

export interface Machine {
  /** Without its GPUs, which come and go. */
  readonly node: NodeSpec;
  /** Where each task gets a control group of its own. */
  readonly subtree: Subtree | undefined;
}

export function surveyMachine(given: MachineSize, log: Log): Machine {
  const detected = detectCapacity();
  const capacity = { [CPU]: given.cpus ?? detected.cpus, [MEMORY]: given.memory ?? detected.memory };
  const node = { name: hostname(), capacity };
  try {
    return { node, subtree: claimSubtree() };
  } catch (error) {
    log.warn(`The control group that systemd has delegated cannot be used: ${(error as Error).message}`);
    return { node, subtree: undefined };
  }
}

export function describeCapacity({ capacity }: NodeSpec): string {
  const amounts = Object.entries(capacity).map(([resource, amount]) => describeAmount(resource, amount));
  return `Scheduling ${amounts.join(", ")}${capacity[GPU] ? "" : " and no GPUs"}.`;
}

export function describeEnforcement(subtree: Subtree | undefined): string {
  const measured = "Memory is measured every second, and a job that passes its --memory is stopped.";
  if (subtree === undefined) return `${measured} No cgroup v2 subtree is delegated to this server.`;
  const has = (controller: string): boolean => subtree.controllers.includes(controller);
  return [
    `Each job runs in a cgroup of its own under ${subtree.folder}.`,
    has("memory") ? "The kernel holds it to its --memory." : measured,
    ...(has("cpu") ? ["Its CPU weight follows its --cpus."] : []),
  ].join(" ");
}
