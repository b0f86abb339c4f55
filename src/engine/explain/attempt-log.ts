import type { Attempt } from "../model.js";

/** The two debug lines, in Volcano's words, that a driver logs for each job tried. */
export function describeAttempt({ job, queue, strategy, taskCount }: Attempt): [string, string] {
  return [
    `Try to allocate resource to Jobs in Queue <${queue}> with strategy <${strategy}>`,
    `Try to allocate resource to ${taskCount} tasks of Job <${job}>`,
  ];
}
