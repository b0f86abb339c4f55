import type { Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { RerunRequest } from "../../backend/job-options.js";
import { highestPriority } from "../../backend/queue-access.js";
import type { Steps } from "../../backend/steps.js";
import type { Queues } from "../queues.js";
import type { JobStore } from "../store/job-store.js";
import { isFinished, type Job } from "./job.js";
import type { JobFinder } from "./job-finder.js";

interface Sources {
  readonly finder: JobFinder;
  readonly store: JobStore;
  readonly queues: Queues;
}

/** The submission that runs an ended job, or the ended jobs of an array, again. It waits for nothing. */
export function* submissionAgain(
  id: string,
  { env, umask, failed }: RerunRequest,
  { finder, store, queues }: Sources,
): Steps<Submission> {
  const jobs: Job[] = [];
  let unfinished = 0;
  for (const batch of finder.scan({ id })) {
    const ended = batch.filter(({ state }) => isFinished(state));
    unfinished += batch.length - ended.length;
    jobs.push(...ended.filter(({ state }) => !failed || state !== "succeeded"));
    yield;
  }
  const [first] = jobs;
  if (unfinished > 0 && !(failed && first))
    throw new HeadwayError("conflict", `Job ${id} has not ended, so it would run twice at once.`);
  if (first === undefined) throw new HeadwayError("conflict", `Nothing of job ${id} has failed.`);
  const { template, queue, limit } = first;
  const { name, resources, replicas, retries, maxRunning, signal, requeue } = template;
  if (template.attached)
    throw new HeadwayError("conflict", `Job ${id} ran on a terminal. Start it again with 'headway run'.`);

  const lastArguments: string[] = [];
  for (const job of store.lastArgument(first) === undefined ? [] : jobs) {
    lastArguments.push(store.lastArgument(job) ?? "");
    yield;
  }
  const indexes = jobs.flatMap(({ index }) => index ?? []);
  return {
    ...store.recipe(template.id),
    script: store.script(template.id),
    env,
    umask,
    name,
    queue,
    // An admin's favour does not carry over.
    priority: Math.min(first.priority, highestPriority(queues.lineage(queue))),
    mayPreempt: template.mayPreempt,
    resources,
    replicas,
    limit,
    retries,
    signal,
    requeue,
    after: [],
    array:
      indexes.length > 0
        ? { indexes, maxRunning, lastArguments: lastArguments.length > 0 ? lastArguments : undefined }
        : undefined,
  };
}
