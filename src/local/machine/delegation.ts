/** The cgroup v2 subtree that systemd has delegated to this server, if there is one. No other group is touched. */

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const MOUNT = "/sys/fs/cgroup";
/** A group with controllers for its children may hold no process itself, so the server moves in here. */
const OWN_GROUP = "server";
const ASK_TIMEOUT_MS = 10_000;

export interface Subtree {
  readonly folder: string;
  /** Those of `memory` and `cpu` that work in it. */
  readonly controllers: readonly string[];
}

/** Throws if there is a subtree, but it cannot be set up. */
export function claimSubtree(): Subtree | undefined {
  if (!existsSync(join(MOUNT, "cgroup.controllers"))) return undefined;
  const own = /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "/";
  const path = basename(own) === OWN_GROUP ? dirname(own) : own;
  if (!isDelegatedToUs(path)) return undefined;

  const folder = join(MOUNT, path);
  mkdirSync(join(folder, OWN_GROUP), { recursive: true });
  // The others are jobs of a server that had no subtree.
  for (const pid of wordsOf(join(folder, "cgroup.procs"))) moveProcess(pid, join(folder, OWN_GROUP));
  const controllers = wordsOf(join(folder, "cgroup.controllers")).filter((name) =>
    ["memory", "cpu"].includes(name),
  );
  for (const name of controllers) writeFileSync(join(folder, "cgroup.subtree_control"), `+${name}`);
  return { folder, controllers };
}

/** A terminal or a container may lie in a delegated unit too. Ours is one of which the server is the main process. */
function isDelegatedToUs(path: string): boolean {
  const unit = basename(path);
  if (!/\.(service|scope)$/.test(unit)) return false;
  const manager = /\/user@\d+\.service\//.test(path) ? "--user" : "--system";
  const { stdout } = spawnSync(
    "systemctl",
    [manager, "show", "--property=Delegate,ControlGroup,MainPID", "--", unit],
    {
      encoding: "utf8",
      timeout: ASK_TIMEOUT_MS,
    },
  );
  const says = (line: string): boolean => stdout?.split("\n").includes(line) ?? false;
  const isOurs = unit.endsWith(".scope")
    ? wordsOf(join(MOUNT, path, "cgroup.procs")).join() === String(process.pid)
    : says(`MainPID=${process.pid}`);
  return isOurs && says("Delegate=yes") && says(`ControlGroup=${path}`);
}

function moveProcess(pid: string, folder: string): void {
  try {
    writeFileSync(join(folder, "cgroup.procs"), pid);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

function wordsOf(path: string): string[] {
  return readFileSync(path, "utf8").split(/\s+/).filter(Boolean);
}
