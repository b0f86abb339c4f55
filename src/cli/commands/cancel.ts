import type { Command } from "commander";
import { addKubernetesOptions, withClient } from "../client/pick.js";
import { examples } from "../flags.js";

export function define(command: Command): void {
  addKubernetesOptions(command)
    .argument("<id...>", "jobs or arrays. A running job gets TERM, and later KILL")
    .addHelpText("after", examples("headway cancel 42 43"))
    .action((ids: string[]) => withClient(command, (client) => client.cancel(ids)));
}
