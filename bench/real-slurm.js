// A real Slurm of one node, from Debian's slurm-wlm and munge, in a temporary folder.
// Slurm listens on every interface, so it runs only in a network namespace that has nothing but loopback.

import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { until } from "./local-server.js";

const NETWORK = readlinkSync("/proc/self/ns/net");

export const SLURM_PROGRAMS = ["slurmctld", "slurmd", "sbatch", "munged"];
export const SLURM_TUNING =
  "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,sched_interval=1";

/** This is the second run, which the first has started in a network namespace of its own. */
export const isIsolated = process.env.OUTER_NETWORK !== undefined && process.env.OUTER_NETWORK !== NETWORK;

/** Starts this script again in a network namespace, where it calls `main`. Without root, `main` is called here. */
export async function inOwnNetwork(main) {
  if (isIsolated) {
    execFileSync("ip", ["link", "set", "lo", "up"]);
    // Without a second address, Slurm's name look-ups fail.
    execFileSync("ip", ["address", "add", "127.0.0.2/8", "dev", "lo"]);
  } else if (spawnSync("unshare", ["--net", "true"]).status === 0) {
    const again = ["--net", process.execPath, ...process.argv.slice(1)];
    const env = { ...process.env, OUTER_NETWORK: NETWORK };
    process.exitCode = spawnSync("unshare", again, { env, stdio: "inherit" }).status ?? 1;
    return;
  }
  await main();
}

export function client(env, cwd) {
  return async (program, ...args) =>
    (await promisify(execFile)(program, args, { env, cwd, maxBuffer: 2 ** 30 })).stdout;
}

export function answers(command) {
  return command.then(
    () => true,
    () => false,
  );
}

/** Gives `use` a folder and a way to start daemons, and ends both afterwards. */
export async function withDaemons(use) {
  const dir = mkdtempSync(join(tmpdir(), "headway-peer-"));
  chmodSync(dir, 0o755);
  const daemons = [];
  try {
    return await use(dir, (env, program, ...args) =>
      daemons.push(spawn(program, args, { env, stdio: "ignore" })),
    );
  } finally {
    for (const daemon of daemons.reverse()) if (daemon.kill()) await once(daemon, "exit");
    rmSync(dir, { recursive: true, force: true });
  }
}

/**
 * `node` describes the node, like "CPUs=8", and `settings` are more lines for slurm.conf. With `accounting`, sacct
 * works: that needs slurmdbd and mariadb-server-core.
 */
export function withSlurm({ node, gpus = 0, partitions = ["main"], settings, accounting = false }, use) {
  if (!isIsolated) throw new Error("Slurm needs a network namespace of its own, which takes root.");
  return withDaemons(async (dir, start) => {
    const [host] = hostname().split(".");
    const env = { ...process.env, SLURM_CONF: join(dir, "slurm.conf") };
    const run = client(env, dir);
    for (const folder of ["state", "spool"]) mkdirSync(join(dir, folder));
    const devices = Array.from({ length: gpus }, (_, index) => join(dir, `gpu${index}`));
    // Slurm wants device files. These are copies of /dev/null, with which it numbers them by their names.
    for (const device of devices) execFileSync("mknod", [device, "c", "1", "3"]);
    writeFileSync(join(dir, "gres.conf"), devices.map((device) => `Name=gpu File=${device}\n`).join(""));
    writeFileSync(
      env.SLURM_CONF,
      `ClusterName=bench
      SlurmctldHost=${host}(127.0.0.1)
      SlurmUser=root
      AuthInfo=socket=${dir}/munge.socket
      StateSaveLocation=${dir}/state
      SlurmdSpoolDir=${dir}/spool
      SlurmctldPidFile=${dir}/slurmctld.pid
      SlurmdPidFile=${dir}/slurmd.pid
      SlurmctldLogFile=${dir}/slurmctld.log
      SlurmdLogFile=${dir}/slurmd.log
      ProctrackType=proctrack/linuxproc
      SelectType=select/cons_tres
      SelectTypeParameters=CR_CPU
      SlurmdParameters=config_overrides
      ${settings}
      ${accounting ? accountingSettings(dir) : ""}
      NodeName=${host} NodeAddr=127.0.0.1 ${node} ${gpus ? `Gres=gpu:${gpus}` : ""}
      ${gpus ? "GresTypes=gpu" : ""}
      ${partitions.map((name, place) => `PartitionName=${name} Nodes=${host} Default=${place ? "NO" : "YES"}`).join("\n")}
      `,
    );
    await startMunge(dir, env, start);
    if (accounting) await startAccounting(dir, env, start);
    start(env, "slurmctld", "-D");
    start(env, "slurmd", "-D");
    const isIdle = async () => (await run("sinfo", "-h", "-o%t").catch(() => "")).trim() === "idle";
    await until(isIdle, { everyMs: 200, withinMs: 60_000 });
    try {
      return await use({ dir, env, run });
    } finally {
      await run("scancel", "--user=root");
      await until(async () => (await run("squeue", "-h")) === "", { everyMs: 200 });
    }
  });
}

async function startMunge(dir, env, start) {
  writeFileSync(join(dir, "munge.key"), randomBytes(128), { mode: 0o400 });
  const files = { socket: "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed" };
  const paths = Object.entries(files).map(([flag, suffix]) => `--${flag}=${dir}/munge.${suffix}`);
  start(env, "munged", "--foreground", "--force", ...paths);
  await until(() => existsSync(join(dir, "munge.socket")), { withinMs: 30_000 });
}

function accountingSettings(dir) {
  return `AccountingStorageType=accounting_storage/slurmdbd
    AccountingStorageHost=127.0.0.1
    AccountingStoragePass=${dir}/munge.socket
    AccountingStorageTRES=gres/gpu`;
}

async function startAccounting(dir, env, start) {
  mkdirSync(join(dir, "database"));
  const flags = ["--no-defaults", "--user=root", "--skip-grant-tables", "--bind-address=127.0.0.1"];
  start(env, "mariadbd", ...flags, `--datadir=${dir}/database`, `--socket=${dir}/database.socket`);
  await until(() => existsSync(join(dir, "database.socket")), { withinMs: 60_000 });
  const config = `AuthInfo=socket=${dir}/munge.socket
    DbdHost=localhost
    SlurmUser=root
    StorageType=accounting_storage/mysql
    StorageHost=127.0.0.1
    PidFile=${dir}/slurmdbd.pid
    LogFile=${dir}/slurmdbd.log
    `;
  writeFileSync(join(dir, "slurmdbd.conf"), config, { mode: 0o600 });
  start(env, "slurmdbd", "-D");
  await until(() => answers(client(env, dir)("sacctmgr", "list", "cluster")), {
    everyMs: 500,
    withinMs: 60_000,
  });
}
