/** Which of a step's GPUs each task sees. */

import { refuse } from "../failure.js";

const BINDING = /^(?:verbose,)?(?:(none|closest)|per_task:([1-9]\d*)|single:([1-9]\d*))$/;

export interface Binding {
  readonly gpusPerTask?: number;
  readonly tasksPerGpu?: number;
}

export function checkGpuBinding(text: string): Binding {
  const [whole, , perTask, single] = BINDING.exec(text) ?? [];
  if (whole === undefined) refuse("Headway has the bindings none, closest, per_task:N and single:N.");
  return { gpusPerTask: Number(perTask) || undefined, tasksPerGpu: Number(single) || undefined };
}

export function gpusOfTask(
  gpus: readonly string[],
  rank: number,
  { gpusPerTask, tasksPerGpu }: Binding,
): readonly string[] {
  const count = gpusPerTask ?? (tasksPerGpu && 1);
  if (!count || gpus.length === 0) return gpus;
  const first = (Math.floor(rank / (tasksPerGpu ?? 1)) * count) % gpus.length;
  return gpus.slice(first, first + count);
}
