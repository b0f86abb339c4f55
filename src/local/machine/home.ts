import { lstatSync, mkdirSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { isRoot } from "./unix-users.js";

const WRITABLE_BY_OTHERS = 0o022;
const ALIVE_FILE = "alive";

/** Where the server keeps its state. */
export class Home {
  readonly folder: string;
  readonly database: string;
  readonly lock: string;
  readonly logs: string;
  readonly claims: string;
  /** When an earlier server last showed, to within a minute, that it ran. Infinity if none did. */
  lastAliveAt = Infinity;

  constructor(folder: string) {
    this.folder = resolve(folder);
    this.database = join(this.folder, "headway.db");
    this.lock = join(this.folder, "server.lock");
    this.logs = join(this.folder, "logs");
    this.claims = join(this.folder, "tasks");
  }

  logOf(jobId: string, replica: number): string {
    return join(this.logs, replica === 0 ? `${jobId}.log` : `${jobId}.${replica}.log`);
  }

  claimOf(taskKey: string): string {
    return join(this.claims, taskKey);
  }

  showAlive(): Promise<void> {
    return writeFile(join(this.folder, ALIVE_FILE), "", { mode: 0o600 });
  }

  /** Creates what is missing. Under root, users may pass through to their own logs, but list nothing. */
  prepare(log: Pick<Log, "warn">): void {
    const mode = isRoot() ? 0o711 : 0o700;
    try {
      mkdirSync(this.folder, { recursive: true, mode });
      mkdirSync(this.logs, { recursive: true, mode });
      mkdirSync(this.claims, { recursive: true, mode: 0o700 });
    } catch (error) {
      const message = `Cannot keep state in ${this.folder} (set HEADWAY_HOME): ${(error as Error).message}`;
      throw new HeadwayError("unavailable", message, { cause: error });
    }
    for (const folder of [this.logs, this.claims]) {
      if (lstatSync(folder).uid === process.getuid?.()) continue;
      throw new HeadwayError(
        "forbidden",
        `${folder} belongs to another user. Run the server as that user, or set HEADWAY_HOME.`,
      );
    }
    this.lastAliveAt =
      (statSync(join(this.folder, ALIVE_FILE), { throwIfNoEntry: false })?.mtimeMs ?? Infinity) / 1000;
    const { uid, mode: actualMode } = statSync(this.folder);
    if (isRoot() && (uid !== 0 || actualMode & WRITABLE_BY_OTHERS)) {
      log.warn(`Users other than root can change ${this.folder}, and so could run jobs as root.`);
    }
  }
}
