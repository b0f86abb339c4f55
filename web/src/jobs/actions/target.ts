import type { Job, ServerInfo } from "../../../../src/server/api";

/** One job or a whole array, as it was when a button was pressed. */
export interface Target {
  readonly id: string;
  /** As in a sentence: "job 7" or "array 7". */
  readonly name: string;
  readonly isArray: boolean;
  /** For an array, the job that speaks for it. */
  readonly job: Job;
}

export interface TargetProps {
  target: Target;
  onClose: () => void;
}

export function targetOf(job: Job, wholeArray: boolean): Target {
  if (wholeArray && job.array) return { id: job.array.id, name: `array ${job.array.id}`, isArray: true, job };
  return { id: job.id, name: `job ${job.id}`, isArray: false, job };
}

export function hasEnded({ state }: Job): boolean {
  return state !== "pending" && state !== "running";
}

/** Whether this server changes jobs and shows their logs, and lets this user do so. */
export function mayControl(server: Pick<ServerInfo, "canControlJobs" | "user">, job: Job): boolean {
  return server.canControlJobs && (server.user.admin || server.user.name === job.user);
}
