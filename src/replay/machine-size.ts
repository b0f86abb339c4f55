import type { Resources } from "../engine/model.js";
import { CPU, GPU, MEMORY } from "../engine/resources/units.js";

/** What people say of the machine to replay on. */
export interface MachineSize {
  readonly cpus?: number | undefined;
  readonly memory?: number | undefined;
  readonly gpus?: number | undefined;
}

/** Undefined if they say nothing. */
export function pooledCapacity({ cpus, memory, gpus }: MachineSize): Resources | undefined {
  const amounts = Object.entries({ [CPU]: cpus, [MEMORY]: memory, [GPU]: gpus });
  const given = amounts.filter((amount): amount is [string, number] => amount[1] !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}
