import { spawnSync } from "node:child_process";
import { userInfo } from "node:os";
import type { Caller } from "../../backend/backend.js";

export interface UnixUser {
  readonly uid: number;
  readonly gid: number;
}

interface Account extends UnixUser {
  readonly home: string;
}

const LOOKUP_TIMEOUT_MS = 10_000;
const REMEMBER_MS = 5000;

const recent = new Map<string, { readonly user: Account; readonly atMs: number }>();
let ownName: string | undefined;

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** The Unix user that the server runs as, who is always an admin. */
export function serverOwner(): Caller {
  try {
    ownName ??= userInfo().username;
  } catch {
    // Containers often run under a uid that has no name.
    ownName = String(process.getuid?.());
  }
  return { name: ownName, admin: true };
}

/** Asks `getent`, which knows LDAP users and the like as well as /etc/passwd. Throws if it gets no answer. */
export function findUnixUser(name: string): Account | undefined {
  const remembered = recent.get(name);
  if (remembered && performance.now() - remembered.atMs < REMEMBER_MS) return remembered.user;
  if (name.includes("\0")) return undefined;

  const { stdout, error } = spawnSync("getent", ["passwd", "--", name], {
    encoding: "utf8",
    timeout: LOOKUP_TIMEOUT_MS,
  });
  if (error) throw error;
  const [found, , uid, gid, , home = ""] = stdout.split(":");
  // `getent` also takes a number, and answers with whoever has that uid.
  if (found !== name || !uid || !gid) return undefined;
  const user = { uid: Number(uid), gid: Number(gid), home };
  recent.set(name, { user, atMs: performance.now() });
  return user;
}

/** Whom to become for a job of `name`: nobody, if that is who we are. Throws if it cannot be done. */
export function accountToRunAs(name: string): UnixUser | undefined {
  if (name === serverOwner().name) return undefined;
  if (!isRoot()) throw new Error(`only a server that runs as root can start jobs for ${name}`);
  const user = findUnixUser(name);
  if (user === undefined) throw new Error(`this machine has no Unix user ${name}`);
  return { uid: user.uid, gid: user.gid };
}
