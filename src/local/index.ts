/** The driver for one machine: jobs are processes, and state is a SQLite database. */

import type { Database } from "better-sqlite3";
import type { Backend } from "../backend/backend.js";
import { type BackendSettings, LocalBackend } from "./backend.js";
import { checkSystem } from "./launcher/wrapper.js";
import { Home } from "./machine/home.js";
import { describeCapacity, describeEnforcement, type MachineSize, surveyMachine } from "./machine/machine.js";
import { lockState, openDatabase } from "./store/database.js";

export { serverOwner } from "./machine/unix-users.js";

export interface LocalOptions extends MachineSize, BackendSettings {
  /** The state folder. It is created if need be. */
  readonly home: string;
}

/** Resolves once the jobs of an earlier server have been taken over, and the first pass has run. */
export async function openLocalBackend(
  options: LocalOptions,
): Promise<Backend & Required<Pick<Backend, "control" | "accounts" | "gpus">>> {
  checkSystem();
  const home = new Home(options.home);
  home.prepare(options.log);
  const unlock = lockState(home.lock);
  let database: Database | undefined;
  let backend: LocalBackend | undefined;
  try {
    database = openDatabase(home.database);
    const machine = surveyMachine(options, options.log);
    backend = new LocalBackend(database, unlock, home, machine, options);
    await backend.start();
    options.log.info(describeCapacity(backend.gpus.node()));
    options.log.info(describeEnforcement(machine.subtree));
    return backend;
  } catch (error) {
    await backend?.close();
    database?.close();
    unlock();
    throw error;
  }
}
