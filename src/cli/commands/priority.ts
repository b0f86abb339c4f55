import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { examples, priorityFlag } from "../flags.js";
import { inform, safeText } from "../output.js";

export function define(command: Command): void {
  command
    .argument("<id>", "a job or an array")
    .argument("<priority>", "a number, higher first, or a priority class", priorityFlag)
    .addHelpText(
      "after",
      examples("headway priority 42 9", "headway priority 42 -5", "headway priority 42 urgent"),
    )
    .action(async (id: string, priority: number | string) => {
      await call("POST /jobs/:id/priority", { target: id, body: { priority } });
      inform(`Job ${safeText(id)} now has priority ${priority}.`);
    });
}
