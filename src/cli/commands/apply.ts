import type { Command } from "commander";
import { isQueueOrPriorityClass, manifestsAmong, readManifestObjects } from "../../manifest/manifests.js";
import type { SourceObject } from "../../manifest/objects.js";
import { fileLabel, MAX_MANIFEST_BYTES, readTextFile } from "../../manifest/read-file.js";
import { type ChangeOptions, reportChange } from "../change-report.js";
import { addKubernetesOptions, withClient } from "../client/pick.js";
import { examples, outputOption } from "../flags.js";

interface Options extends ChangeOptions {
  readonly file: readonly string[];
}

export function define(command: Command): void {
  command
    .description("Create or update queues and priority classes from manifests: all of them, or none")
    .requiredOption(
      "-f, --file <file>",
      "YAML or JSON, or - for standard input. May be repeated",
      (file, earlier: string[] = []) => [...earlier, file],
    )
    .option("--dry-run", "check them, say which jobs would start now, earlier or later, and change nothing")
    .addOption(outputOption());
  addKubernetesOptions(command)
    .addHelpText(
      "after",
      examples("headway apply -f examples/teams.yaml", "kubectl get queues -o yaml | headway apply -f -"),
    )
    .action(apply);
}

async function apply(options: Options, command: Command): Promise<void> {
  const files: SourceObject[][] = [];
  for (const path of options.file) {
    files.push(readManifestObjects(await readTextFile(path, MAX_MANIFEST_BYTES), fileLabel(path)));
  }
  const objects = files.flat();
  // Faults in the file come first, so that it can be checked with no server running.
  const ours = manifestsAmong(objects.filter(isQueueOrPriorityClass));
  reportChange(await withClient(command, (client) => client.apply(objects, ours, options)), options);
}
