// Installs programs that tests need from conda-forge, once, into the user's cache.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const INSTALL_MS = 10 * 60_000;

export function condaPrefix(name) {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "headway", name);
}

/** In these folders, and then on the PATH. */
export function findProgram(name, first = []) {
  const folders = [...first, ...(process.env.PATH ?? "").split(delimiter)];
  return folders.flatMap((folder) => (folder ? join(folder, name) : [])).find((path) => existsSync(path));
}

/** `missing` lists the programs that are not there. Gives the reason why some stay missing, or undefined. */
export async function provideFromConda(prefix, packages, missing) {
  const lock = `${prefix}.installing`;
  if (missing().length === 0 && !existsSync(lock)) return undefined;
  const installer = ["micromamba", "mamba", "conda"].map((name) => findProgram(name)).find(Boolean);
  if (!installer) return `${missing().join(", ")} not found, and there is no micromamba to install them.`;

  // Test files run side by side, and only one of them may install.
  mkdirSync(dirname(lock), { recursive: true });
  while (!tryToLock(lock)) await sleep(500);
  try {
    if (missing().length === 0) return undefined;
    console.error(`Installing ${packages.join(", ")} from conda-forge into ${prefix}`);
    const flags = ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    const { stderr } = spawnSync(installer, [...flags, ...packages], {
      encoding: "utf8",
      timeout: INSTALL_MS,
    });
    return missing().length === 0 ? undefined : `${missing().join(", ")} could not be installed: ${stderr}`;
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

function tryToLock(lock) {
  const since = statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (since !== undefined && Date.now() - since > INSTALL_MS) rmSync(lock, { recursive: true, force: true });
  return mkdirSync(lock, { recursive: true }) !== undefined;
}
