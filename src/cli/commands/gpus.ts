import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { formatAmount, MEMORY } from "../../engine/resources/units.js";
import { INT32_MAX, integerBetween } from "../../manifest/values.js";
import type { Gpu } from "../../server/api.js";
import { examples, listFlag, type OutputFormat, outputOption } from "../flags.js";
import { color, inform, printJson } from "../output.js";
import { type Column, printTable } from "../table.js";

const COLUMNS: readonly Column<Gpu>[] = [
  { title: "GPU", cell: (gpu) => gpu.index, align: "right" },
  { title: "MODEL", cell: (gpu) => gpu.model ?? "", optional: true },
  { title: "STATE", cell: (gpu) => gpu.state, paint: paintState },
  { title: "JOBS", cell: (gpu) => gpu.jobs.join(",") },
  { title: "USER", cell: (gpu) => gpu.users.join(",") },
  {
    title: "BUSY",
    cell: (gpu) => (gpu.utilization === null ? "" : `${gpu.utilization}%`),
    align: "right",
    optional: true,
  },
  { title: "MEMORY", cell: describeMemory, align: "right", optional: true },
  { title: "NOTE", cell: (gpu) => (gpu.state === "drained" ? "" : (gpu.note ?? "")), optional: true },
];

export function define(command: Command): void {
  const indexes = listFlag(integerBetween(0, INT32_MAX));
  command
    .addOption(outputOption())
    .addHelpText("after", examples("headway gpus", "headway gpus drain 2 3", "headway gpus resume 2 3"))
    .action(listGpus);
  command
    .command("drain")
    .description("Give these GPUs no new job. Those that run on them go on")
    .argument("<index...>", "as 'headway gpus' numbers them", indexes)
    .action(async (indexes: number[]) => report(await call("POST /gpus/drain", { body: { indexes } })));
  command
    .command("resume")
    .description("Put drained GPUs back in service")
    .argument("<index...>", "as 'headway gpus' numbers them", indexes)
    .action(async (indexes: number[]) => report(await call("POST /gpus/resume", { body: { indexes } })));
}

async function listGpus(options: { output?: OutputFormat }): Promise<void> {
  const { gpus } = await call("GET /gpus");
  if (options.output === "json") printJson(gpus);
  else if (gpus.length > 0) printTable(COLUMNS, gpus);
  else inform("This server hands out no GPUs.");
}

function report({ gpus }: { gpus: readonly Gpu[] }): void {
  for (const { index, state, jobs } of gpus) {
    const holders =
      state === "drained" && jobs.length > 0 ? ` It is held until job ${jobs.join(" and ")} ends.` : "";
    inform(`GPU ${index} is ${state === "foreign" ? "in other use" : state}.${holders}`);
  }
}

function describeMemory({ memoryUsed, memoryTotal }: Gpu): string {
  return [memoryUsed, memoryTotal]
    .flatMap((bytes) => (bytes === null ? [] : formatAmount(MEMORY, bytes)))
    .join("/");
}

function paintState(text: string, { state }: Gpu): string {
  if (state === "free") return color.green(text);
  if (state === "allocated") return text;
  return state === "failed" ? color.red(text) : color.yellow(text);
}
