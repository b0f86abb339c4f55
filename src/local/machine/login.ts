import { userInfo } from "node:os";
import type { Login } from "../../backend/job-options.js";
import { findUnixUser, serverOwner } from "./unix-users.js";

const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** What a user has before any profile is read. The server's own PATH is for its owner alone. */
export function loginOf(name: string): Login {
  const isOwner = name === serverOwner().name;
  const home = (isOwner ? ownHome() : findUnixUser(name)?.home) || "/";
  const path = (isOwner && process.env.PATH) || SYSTEM_PATH;
  return { cwd: home, env: { PATH: path, HOME: home, USER: name, LOGNAME: name, LANG: "C.UTF-8" } };
}

function ownHome(): string | undefined {
  try {
    return process.env.HOME || userInfo().homedir;
  } catch {
    // Containers often run under a uid that has no account.
    return undefined;
  }
}
