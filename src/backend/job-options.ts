/** What a job on one machine may ask for beyond its command and resources. Paths and values are `patterns.ts`'s. */

export interface LogFiles {
  /** Relative to the job's directory. */
  readonly path: string;
  /** Default: errors go where the output does. */
  readonly errorPath?: string;
  /** Empties them at each start. Default: they are appended to. */
  readonly truncate?: boolean;
}

/** Each run gets a copy of it, whose path takes the place of this word of the command. */
export interface Script {
  readonly word: number;
  readonly base64: string;
}

/** How its command is run. It is kept after the end, for a rerun. */
export interface Recipe {
  readonly script?: Script;
  readonly log?: LogFiles;
  /** Added to the environment. One that comes out empty is left unset. */
  readonly variables?: Readonly<Record<string, string>>;
}

export interface SignalRequest {
  readonly name: NodeJS.Signals;
  /** In each replica: the command's own process, every process, or those that have a variable. */
  readonly to: "command" | "all" | { readonly variable: string };
}

/** When it starts and stops. */
export interface Conduct {
  /** Ids of jobs or arrays that must end first, in whatever way. */
  readonly afterAny?: readonly string[];
  /** Ids of jobs or arrays that must end first, and not succeed. */
  readonly afterFailure?: readonly string[];
  /** A warning, so many seconds before its time limit. */
  readonly signal?: SignalRequest & { readonly before: number };
  /** False cancels it where it would go back in line after a preemption. */
  readonly requeue?: boolean;
  /** It runs once, and only for as long as a client stays attached. */
  readonly attached?: boolean;
}

export interface JobChange {
  /** Null is none. */
  readonly limit?: number | null;
  readonly queue?: string;
  readonly priority?: number | string;
}

/** A directory and an environment for the jobs of a caller who has no shell to take them from. */
export interface Login {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

export interface RerunRequest {
  readonly env: Readonly<Record<string, string>>;
  readonly umask?: number;
  /** Only the jobs that did not succeed. */
  readonly failed: boolean;
}

/** For its owner's eyes. The log's paths are those of the first replica. */
export interface JobProgram {
  readonly command: readonly string[];
  readonly cwd?: string;
  readonly scriptWord?: number;
  readonly log?: LogFiles;
  readonly variables?: Readonly<Record<string, string>>;
}
