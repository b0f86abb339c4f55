import { openDatabase } from "../../dist/local/store/database.js";
import { RunStore } from "../../dist/local/store/run-store.js";

/** Writes runs into the ledger of a server that has had no job yet, and is not running. Times are epoch seconds. */
export function addPastRuns(databasePath, runs) {
  const database = openDatabase(databasePath);
  const store = new RunStore(database);
  database.transaction(() => {
    for (const [index, run] of runs.entries()) {
      store.add({
        submission: index + 1,
        array_index: -1,
        name: run.name,
        queue: run.queue,
        user: run.user,
        priority: run.priority ?? 1,
        time_limit: run.limit ?? null,
        resources: JSON.stringify(run.resources),
        replicas: 1,
        submitted_at: run.submit,
        started_at: run.start,
        ended_at: run.end,
        state: "succeeded",
        exit_code: 0,
        note: null,
        preempted_by: null,
        gpu_idle_seconds: run.gpuIdleSeconds ?? 0,
        strayed: 0,
      });
    }
    // New jobs get the ids that follow.
    database.prepare("INSERT INTO sqlite_sequence VALUES ('submissions', ?)").run(runs.length);
  })();
  database.close();
}
