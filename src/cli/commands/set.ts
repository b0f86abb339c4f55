import type { Command } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import { call } from "../../caller/http.js";
import { formatDuration } from "../../manifest/duration.js";
import { durationFlag, examples, priorityFlag } from "../flags.js";
import { inform, safeText } from "../output.js";

interface Options {
  readonly time?: number;
  readonly queue?: string;
  readonly priority?: number | string;
}

export function define(command: Command): void {
  command
    .argument("<id>", "a job or an array")
    .option("--time <limit>", "its whole limit, counted from its start", durationFlag)
    .option("-q, --queue <name>", "move it there, if it is waiting")
    .option("-p, --priority <n>", "a number, higher first, or a priority class", priorityFlag)
    .addHelpText(
      "after",
      examples("headway set 42 --time 12h", "headway set 43 --queue research --priority 5"),
    )
    .action(set);
}

async function set(id: string, { time: limit, queue, priority }: Options): Promise<void> {
  const changes = [
    limit !== undefined && `has a limit of ${formatDuration(limit)}`,
    queue !== undefined && `waits in queue ${queue}`,
    priority !== undefined && `has priority ${priority}`,
  ].filter(Boolean);
  if (changes.length === 0)
    throw new HeadwayError("invalid", "Name what to change: --time, --queue or --priority.");
  await call("PATCH /jobs/:id", { target: id, body: { limit, queue, priority } });
  inform(safeText(`Job ${id} now ${changes.join(" and ")}.`));
}
