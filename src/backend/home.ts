import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** Where a server keeps its state, and where clients find its `server.json`. */
export function stateDirectory(env: NodeJS.ProcessEnv): string {
  if (env.HEADWAY_HOME) return resolve(env.HEADWAY_HOME);
  // The XDG specification says to ignore a relative path.
  const base = env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), ".local", "state"), "headway");
}

/** Where the systemd unit keeps the state of the machine's server. */
export const MACHINE_STATE_DIRECTORY = "/var/lib/headway";

/** As `stateDirectory`, but for somebody who has set none and has never run a server, the machine's. */
export function existingStateDirectory(env: NodeJS.ProcessEnv): string {
  const own = stateDirectory(env);
  return env.HEADWAY_HOME || existsSync(own) || !existsSync(MACHINE_STATE_DIRECTORY)
    ? own
    : MACHINE_STATE_DIRECTORY;
}

/**
 * Where servers that run as root leave their address and each user's token, in a folder for each server. It is apart
 * from the state, which may be anywhere, and out of users' reach.
 */
export function usersDirectory(env: NodeJS.ProcessEnv): string {
  return resolve(env.HEADWAY_USERS_DIR || "/var/lib/headway-users");
}

/** The name of that folder, for the server whose state is in `home`. */
export function serverFolderName(home: string): string {
  return encodeURIComponent(home).slice(-200);
}

export const ADDRESS_FILE = "address.json";

export function tokenFileName(uid: number): string {
  return `${uid}.token`;
}
