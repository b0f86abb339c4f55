import { execFile } from "node:child_process";
import { userInfo } from "node:os";
import type { Login } from "../../backend/job-options.js";
import { findUnixUser, serverOwner } from "./unix-users.js";

const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const PATIENCE_MS = 5000;

/** What a user has before any profile is read. The server's own PATH is for its owner alone. */
export function loginOf(name: string): Login {
  const isOwner = name === serverOwner().name;
  const home = (isOwner ? ownHome() : findUnixUser(name)?.home) || "/";
  const path = (isOwner && process.env.PATH) || SYSTEM_PATH;
  return { cwd: home, env: { PATH: path, HOME: home, USER: name, LOGNAME: name, LANG: "C.UTF-8" } };
}

/** It asks as that user: a server that is root must not tell what others' folders hold. */
export function lacksFolder(name: string, path: string): Promise<boolean> {
  const user = name === serverOwner().name ? undefined : findUnixUser(name);
  if (!user && name !== serverOwner().name) return Promise.resolve(false);
  const asUser = user ? ["setpriv", `--reuid=${user.uid}`, `--regid=${user.gid}`, "--init-groups"] : [];
  return new Promise((resolve) => {
    const options = { env: { PATH: SYSTEM_PATH }, timeout: PATIENCE_MS };
    execFile("env", [...asUser, "test", "-d", path], options, (error) => resolve(error?.code === 1));
  });
}

function ownHome(): string | undefined {
  try {
    return process.env.HOME || userInfo().homedir;
  } catch {
    // Containers often run under a uid that has no account.
    return undefined;
  }
}
