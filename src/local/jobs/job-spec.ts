/** Jobs in the engine's terms. */

import {
  type Engine,
  GPU,
  type JobSpec,
  type Prerequisites,
  type Reason,
  type TaskSpec,
} from "../../engine/index.js";
import { engineName, type GpuPool } from "../gpus/gpu-pool.js";
import { awaitedId, waitsOf } from "./dependencies.js";
import type { Job, Template } from "./job.js";

const MAX_SHAPES = 1000;

/** Jobs that ask for the same share one list of tasks, which saves memory here and work in the engine. */
const tasksByShape = new Map<string, readonly TaskSpec[]>();

function waitingTasks({ resources, replicas }: Template): readonly TaskSpec[] {
  const shape = `${replicas} ${JSON.stringify(resources)}`;
  let tasks = tasksByShape.get(shape);
  if (tasks === undefined) {
    if (tasksByShape.size >= MAX_SHAPES) tasksByShape.clear();
    tasks = Array.from({ length: replicas }, (_, rank) => ({ name: String(rank), request: resources }));
    tasksByShape.set(shape, tasks);
  }
  return tasks;
}

const sharedPrerequisites = new WeakMap<Template, Prerequisites>();

/** For forecasts. The jobs of an array share one object. */
function prerequisitesOf({ template, index }: Job): Prerequisites | undefined {
  const { id, maxRunning } = template;
  if (index === undefined) {
    const after = waitsOf(template).map(awaitedId);
    return after.length > 0 ? { after } : undefined;
  }
  const prerequisites = sharedPrerequisites.get(template) ?? {
    after: waitsOf(template).map(awaitedId),
    array: String(id),
    maxRunning,
  };
  sharedPrerequisites.set(template, prerequisites);
  return prerequisites;
}

export function waitingSpec(job: Job, submittedAt: number, ineligible: Reason | undefined): JobSpec {
  const { queue, limit } = job;
  const { name, user, mayPreempt } = job.template;
  const tasks = waitingTasks(job.template);
  return {
    id: job.id,
    name,
    queue,
    user,
    priority: job.priority,
    submittedAt,
    limit,
    tasks,
    ineligible,
    prerequisites: prerequisitesOf(job),
    mayPreempt,
  };
}

/** Where jobs run. */
export interface Host {
  readonly name: string;
  readonly pool: GpuPool;
}

export function runningSpec(job: Job, submittedAt: number, host: Host, startedAt: number): JobSpec {
  const spec = waitingSpec(job, submittedAt, undefined);
  const leaving = job.run?.stop !== undefined;
  const tasks = spec.tasks.map((task, rank) => {
    const gpus = job.run?.gpus[rank] ?? [];
    const devices = host.pool.findAll(gpus).map(engineName);
    // After a restart it may hold GPUs that are no longer the server's. They take up none of those that are.
    const request = devices.length < gpus.length ? { ...task.request, [GPU]: devices.length } : task.request;
    return { ...task, request, node: host.name, devices, startedAt, leaving };
  });
  return { ...spec, tasks };
}

/** A job that was cancelled or lost says nothing about how long jobs take. */
export function teachRunTime(
  engine: Engine,
  { template, state, queue, limit, startedAt, finishedAt }: Job,
): void {
  if (startedAt === undefined || finishedAt === undefined || state === "cancelled" || state === "lost")
    return;
  const { user, resources, replicas, submittedAt } = template;
  engine.learnRunTime({
    user,
    queue,
    limit,
    waited: startedAt - submittedAt,
    runTime: finishedAt - startedAt,
    endedAt: finishedAt,
    request: resources,
    tasks: replicas,
  });
}
