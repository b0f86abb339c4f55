import { hostname } from "node:os";
import type { Log } from "../../backend/backend.js";
import { CPU, describeAmount, GPU, MEMORY, type NodeSpec } from "../../engine/index.js";
import { detectCapacity } from "./capacity.js";
import { chooseGpus, type Gpu, queryGpus } from "./gpus.js";

/** What is not given is detected. */
export interface MachineSize {
  readonly cpus?: number | undefined;
  /** Bytes. */
  readonly memory?: number | undefined;
  readonly gpus?: number | undefined;
}

export interface Machine {
  readonly node: NodeSpec;
  readonly gpus: readonly Gpu[];
}

export async function surveyMachine(given: MachineSize, log: Log): Promise<Machine> {
  const detected = detectCapacity();
  const installed = given.gpus === 0 ? undefined : await queryGpus(log);
  const gpus = chooseGpus(installed, process.env.CUDA_VISIBLE_DEVICES, given.gpus);
  if (installed && gpus.length > installed.length && given.gpus !== undefined) {
    log.warn(`--gpus is ${given.gpus}, but nvidia-smi lists only ${installed.length}.`);
  }
  const capacity = {
    [CPU]: given.cpus ?? detected.cpus,
    [MEMORY]: given.memory ?? detected.memory,
    ...(gpus.length > 0 && { [GPU]: gpus.length }),
  };
  const amounts = Object.entries(capacity).map(([resource, amount]) => describeAmount(resource, amount));
  log.info(`Scheduling ${amounts.join(", ")}${gpus.length > 0 ? "" : " and no GPUs"}.`);
  return { node: { name: hostname(), capacity }, gpus };
}
