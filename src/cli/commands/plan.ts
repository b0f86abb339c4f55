import type { Command } from "commander";
import type { Plan } from "../../kubernetes/plan/index.js";
import { objectName } from "../../manifest/values.js";
import { examples, listFlag, type OutputFormat, outputOption } from "../flags.js";
import { print, printJson, warn } from "../output.js";
import { printTable } from "../table.js";

const DEFAULT_SCHEDULERS = ["headway", "volcano"];

interface Options {
  readonly file: string[];
  readonly schedulerName?: string[];
  readonly legacyBlocking?: boolean;
  readonly output: OutputFormat;
}

export function define(command: Command): void {
  command
    .requiredOption(
      "-f, --file <file>",
      "output of `kubectl get -o yaml` or `-o json`; - for stdin; may be repeated",
      (file: string, earlier: string[] = []) => [...earlier, file],
    )
    .option(
      "--scheduler-name <name>",
      `whose pods to place (default: ${DEFAULT_SCHEDULERS.join(" and ")})`,
      listFlag(objectName),
    )
    .option("--legacy-blocking", "both creationtime-* strategies block, and neither priority-* one does")
    .addOption(outputOption())
    .addHelpText(
      "after",
      examples(
        "kubectl get no,po,jobs,rs,sts,ds,q,pg,pc,pdb,pv,pvc,ns,sc,csidrivers,csinodes,csistoragecapacities -A -o json > cluster.json",
        "headway plan -f cluster.json",
        "headway plan -f cluster.json -f changed-queue.yaml",
      ),
    )
    .action(run);
}

async function run({ file, schedulerName, legacyBlocking, output }: Options): Promise<void> {
  const [{ plan }, { readObjects }, { fileLabel, MAX_SNAPSHOT_BYTES, readTextFile }] = await Promise.all([
    import("../../kubernetes/plan/index.js"),
    import("../../manifest/objects.js"),
    import("../../manifest/read-file.js"),
  ]);
  const snapshots = await Promise.all(
    file.map(async (path) => readObjects(await readTextFile(path, MAX_SNAPSHOT_BYTES), fileLabel(path))),
  );
  const schedulerNames = schedulerName ?? DEFAULT_SCHEDULERS;
  const result = plan(snapshots.flat(), { schedulerNames, legacyBlocking, now: Date.now() / 1000, warn });
  if (output === "json") printJson(result);
  else printPlan(result, schedulerNames);
}

function printPlan({ bind, evict, waiting }: Plan, schedulerNames: readonly string[]): void {
  const rows = [
    ...bind.map(({ pod, node }) => ({ action: "bind", name: pod, detail: `to ${node}` })),
    ...evict.map((pod) => ({ action: "evict", name: pod, detail: "" })),
    ...waiting.map(({ job, reason }) => ({
      action: "wait",
      name: job,
      detail: `${reason.code}: ${reason.message}`,
    })),
  ];
  if (rows.length === 0) {
    print(`Nothing waits for the scheduler ${schedulerNames.join(" or ")}.`);
    return;
  }
  printTable<(typeof rows)[number]>(
    [
      { title: "ACTION", cell: (row) => row.action },
      { title: "POD OR JOB", cell: (row) => row.name },
      { title: "DETAIL", cell: (row) => row.detail },
    ],
    rows,
  );
}
