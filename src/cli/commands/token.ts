import type { Command } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import { loadAccess } from "../../kubernetes/api/kubeconfig.js";
import { examples } from "../flags.js";
import { print } from "../output.js";

/** A cluster's credential is never sent to HEADWAY_URL unasked, since that may be any server. */
export function define(command: Command): void {
  command
    .option("--kubeconfig <file>", "your credentials (default: as for kubectl)")
    .addHelpText("after", examples("export HEADWAY_TOKEN=$(headway token)"))
    .action(async ({ kubeconfig }: { kubeconfig?: string }) => {
      const token = (await loadAccess(kubeconfig)).headers.Authorization?.replace(/^Bearer /, "");
      if (token) return print(token);
      throw new HeadwayError(
        "invalid",
        "Your kubeconfig has no token, and a client certificate cannot be passed on. Use a ServiceAccount's: kubectl create token NAME --audience headway",
      );
    });
}
