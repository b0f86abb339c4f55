import type { Command } from "commander";
import { definitionsIn } from "../../backend/queue-tree.js";
import { call } from "../../caller/http.js";
import type { Resources } from "../../engine/model.js";
import { describeAmount, formatAmount, GPU } from "../../engine/resources/units.js";
import type { Queue, QueueList } from "../../server/api.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { jobLabel } from "../job-wording.js";
import { color, print, printJson, safeText } from "../output.js";
import { type Column, printTable } from "../table.js";
import { describeResources, formatClock, formatElapsed, sortResources } from "../wording.js";

interface Row extends Queue {
  /** The lines of the tree that lead to it. */
  readonly branch: string;
}

export function define(command: Command): void {
  command
    .addOption(outputOption().choices(["text", "json", "yaml"]))
    .addHelpText(
      "after",
      examples(
        "headway queues",
        "headway queues -o yaml > queues.yaml    # as manifests, for 'headway apply'",
      ),
    )
    .action(async (options: { output?: OutputFormat | "yaml" }) => {
      const list = await call("GET /queues");
      if (options.output === "json") printJson(list.queues);
      else if (options.output === "yaml") await printManifests(list);
      else printTree(list);
    });
}

async function printManifests(list: QueueList): Promise<void> {
  const { stringify } = await import("yaml");
  const { queueManifest } = await import("../../manifest/queue-manifest.js");
  // kubectl reads YAML 1.1, where a queue named "no" needs quotes.
  const documents = definitionsIn(list).map((definition) =>
    stringify(queueManifest(definition), { version: "1.1" }),
  );
  print(documents.join("---\n").trimEnd());
}

function printTree({ queues, root, capacity, used }: QueueList): void {
  const resources = sortResources(
    queues.flatMap(({ allocated, deserved, definition: { capability, guarantee } }) => [
      ...Object.keys({ ...capability, ...guarantee }),
      ...Object.entries({ ...deserved }).flatMap(([name, amount]) => (amount > 0 ? [name] : [])),
      ...Object.entries({ ...allocated }).flatMap(([name, amount]) => (amount > 0 ? [name] : [])),
    ]),
  ).filter((name) => name !== "pods");
  const columns: Column<Row>[] = [
    { title: "QUEUE", cell: (queue) => queue.branch + queue.name },
    { title: "STRATEGY", cell: (queue) => (queue.children.length > 0 ? "-" : queue.strategy) },
    { title: "STATE", cell: stateOf, paint: (text) => (text === "open" ? text : color.red(text)) },
    { title: "WEIGHT", cell: (queue) => queue.definition.weight ?? 1, align: "right" },
    { title: "RUNNING", cell: (queue) => queue.running, align: "right" },
    { title: "WAITING", cell: (queue) => queue.waiting, align: "right" },
    ...resources.map(resourceColumn),
    { title: "BORROWED", cell: (queue) => describeResources(queue.borrowed), optional: true },
    { title: "LINE", cell: describeLine, optional: true },
  ];
  const byName = new Map(queues.map((queue) => [queue.name, queue]));
  const tops = queues.filter(({ parent }) => parent === null || !byName.has(parent));
  const rows = tops.flatMap((queue) => branchRows(queue, byName, "", ""));
  // Queues whose parents form a cycle hang from no top.
  const placed = new Set(rows.map(({ name }) => name));
  rows.push(...queues.filter(({ name }) => !placed.has(name)).map((queue) => ({ ...queue, branch: "" })));

  printTable(columns, rows);
  if (root?.capability)
    print(`The capability of root, for all queues together: ${describeCeiling(root.capability)}.`);
  const legend = resources.length > 0 ? "Amounts are used/deserved/capability. " : "";
  const totals = `In use: ${describeResources(used) || "nothing"}, of ${describeResources(capacity) || "nothing"}.`;
  if (process.stdout.isTTY) print(color.dim(`\n${legend}${totals}`));
}

/** A ceiling of 0 counts, so it is not left out. */
function describeCeiling(capability: Resources): string {
  const amounts = Object.entries(capability).map(([resource, amount]) => describeAmount(resource, amount));
  return safeText(amounts.join(", "));
}

function branchRows(queue: Queue, byName: ReadonlyMap<string, Queue>, branch: string, indent: string): Row[] {
  const children = queue.children.flatMap((name) => byName.get(name) ?? []);
  const below = children.flatMap((child) =>
    child === children.at(-1)
      ? branchRows(child, byName, `${indent}└─ `, `${indent}   `)
      : branchRows(child, byName, `${indent}├─ `, `${indent}│  `),
  );
  return [{ ...queue, branch }, ...below];
}

function stateOf({ problem, closed }: Queue): string {
  if (problem) return "stopped";
  return closed ? "closed" : "open";
}

function resourceColumn(resource: string): Column<Row> {
  return {
    title: resource === GPU ? "GPU" : resource.toUpperCase(),
    cell: ({ allocated, deserved, definition }) =>
      [allocated[resource] ?? 0, deserved[resource] ?? 0, definition.capability?.[resource]]
        .map((amount) => (amount === undefined ? "-" : formatAmount(resource, amount)))
        .join("/"),
  };
}

function describeLine({ problem, holder, reservation, oldestWaiting, children }: Queue): string {
  if (problem) return problem;
  const facts = [
    holder &&
      `job ${jobLabel({ ...holder, id: holder.job })} holds it${holder.until ? ` until ${formatClock(holder.until)}` : ""}`,
    reservation &&
      `job ${jobLabel({ ...reservation, id: reservation.job })} has reserved ${reservation.at ? formatClock(reservation.at) : "its start"}`,
    children.length === 0 && oldestWaiting && `longest wait ${formatElapsed(oldestWaiting)}`,
  ];
  return facts.filter(Boolean).join("; ");
}
