/** How a user finds the server that root runs for the whole machine. `local/users/token-files.ts` writes these files. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  ADDRESS_FILE,
  serverFolderName,
  stateDirectory,
  tokenFileName,
  usersDirectory,
} from "../backend/home.js";
import type { ServerAddress } from "../server/api.js";

export interface MachineServer {
  /** Absent while it is down. */
  readonly address: Omit<ServerAddress, "token"> | undefined;
  /** Absent if it has not added this user. */
  readonly token: string | undefined;
}

/** Those that run or know this user. HEADWAY_HOME narrows them to the one whose state is there. */
export function findMachineServers(env: NodeJS.ProcessEnv): MachineServer[] {
  const directory = usersDirectory(env);
  const names = env.HEADWAY_HOME
    ? [serverFolderName(stateDirectory(env))]
    : (ifReadable(() => readdirSync(directory)) ?? []);
  const read = (...path: string[]): string => readFileSync(join(directory, ...path), "utf8");
  return names
    .map((name) => {
      const { pid, ...address } = ifReadable(() => JSON.parse(read(name, ADDRESS_FILE))) ?? {};
      const token = ifReadable(() => read(name, tokenFileName(process.getuid?.() ?? -1)).trim());
      return { address: pid !== undefined && isAlive(pid) ? address : undefined, token };
    })
    .filter(({ address, token }) => address !== undefined || token !== undefined);
}

function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
