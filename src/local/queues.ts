import type { Database } from "better-sqlite3";
import type { PriorityClass, QueueDefinition } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { oneStep, type Steps } from "../backend/steps.js";
import { checkQueueTree, DEFAULT_QUEUE, type Engine, ROOT_QUEUE } from "../engine/index.js";
import { findClash } from "../manifest/queue-rules.js";
import type { LiveJobs } from "./jobs/live-jobs.js";
import type { Journal } from "./store/journal.js";

type Table = "queues" | "priority_classes";

/** The queues and priority classes that admins have set up. */
export class Queues {
  private queues: ReadonlyMap<string, QueueDefinition>;
  private classes: ReadonlyMap<string, PriorityClass>;

  constructor(
    private readonly database: Database,
    private readonly journal: Journal,
    private readonly engine: Engine,
    private readonly live: LiveJobs,
  ) {
    this.queues = byName<QueueDefinition>([{ name: DEFAULT_QUEUE }, ...this.load<QueueDefinition>("queues")]);
    this.classes = byName(this.load<PriorityClass>("priority_classes"));
    for (const queue of this.queues.values()) engine.setQueue(queue);
  }

  list(): QueueDefinition[] {
    return [...this.queues.values()];
  }

  listClasses(): PriorityClass[] {
    return [...this.classes.values()];
  }

  /** The queue and those above it, nearest first. Empty if there is no such queue. */
  lineage(name: string): QueueDefinition[] {
    const queue = this.queues.get(name);
    if (queue === undefined) return [];
    return name === ROOT_QUEUE ? [queue] : [queue, ...this.lineage(queue.parent ?? ROOT_QUEUE)];
  }

  childrenOf(name: string): string[] {
    return this.list()
      .filter((queue) => queue.name !== ROOT_QUEUE && (queue.parent ?? ROOT_QUEUE) === name)
      .map((queue) => queue.name);
  }

  checkApply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): void {
    const problems = [
      ...checkQueueTree([...withChanges(this.queues, queues).values()]).map((problem) => problem.message),
      ...queues.flatMap((queue) => findClash(queue) ?? []),
      ...this.checkParentsAreEmpty(queues),
      ...checkOneDefault([...withChanges(this.classes, classes).values()]),
    ];
    if (problems.length > 0) throw new HeadwayError("invalid", problems.join("\n"));
  }

  *apply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): Steps {
    this.checkApply(queues, classes);
    yield* this.journal.transaction(
      oneStep(() => {
        for (const queue of queues) this.save("queues", queue);
        for (const priorityClass of classes) this.save("priority_classes", priorityClass);
      }),
    );
    this.queues = withChanges(this.queues, queues);
    this.classes = withChanges(this.classes, classes);
    for (const queue of queues) this.engine.setQueue(queue);
  }

  checkDelete(name: string): void {
    if (!this.queues.has(name)) throw new HeadwayError("not-found", `There is no queue ${name}.`);
    if (name === DEFAULT_QUEUE) {
      throw new HeadwayError(
        "invalid",
        "Queue default always exists. `headway queue close default` closes it.",
      );
    }
    const children = name === ROOT_QUEUE ? [] : this.childrenOf(name);
    if (children.length > 0) {
      throw new HeadwayError("conflict", `Queue ${name} has queues below it: ${children.join(", ")}.`);
    }
    if (this.queuesInUse().has(name)) {
      throw new HeadwayError("conflict", `Queue ${name} has unfinished jobs. Cancel them, or wait for them.`);
    }
  }

  *delete(name: string): Steps {
    this.checkDelete(name);
    const remove = this.database.prepare("DELETE FROM queues WHERE name = ?");
    yield* this.journal.transaction(oneStep(() => remove.run(name)));
    this.queues = byName(this.list().filter((queue) => queue.name !== name));
    this.engine.removeQueue(name);
  }

  private checkParentsAreEmpty(queues: readonly QueueDefinition[]): string[] {
    const inUse = this.queuesInUse();
    return queues
      .filter(({ parent }) => parent !== undefined && inUse.has(parent))
      .map(
        ({ name, parent }) =>
          `Queue ${name} cannot go below ${parent}, which has unfinished jobs of its own.`,
      );
  }

  private queuesInUse(): Set<string> {
    const names = new Set<string>();
    for (const job of this.live.all()) names.add(job.queue);
    return names;
  }

  private load<T>(table: Table): T[] {
    const definitions = this.database.prepare(`SELECT definition FROM ${table} ORDER BY rowid`).pluck().all();
    return definitions.map((definition) => JSON.parse(definition as string));
  }

  private save(table: Table, definition: { readonly name: string }): void {
    this.database
      .prepare(
        `INSERT INTO ${table} VALUES (?, ?) ON CONFLICT DO UPDATE SET definition = excluded.definition`,
      )
      .run(definition.name, JSON.stringify(definition));
  }
}

function checkOneDefault(classes: readonly PriorityClass[]): string[] {
  const defaults = classes.filter((each) => each.globalDefault).map((each) => each.name);
  return defaults.length > 1
    ? [`Only one PriorityClass can be the globalDefault: ${defaults.join(", ")}.`]
    : [];
}

/** Of two with one name, the later stays. */
function byName<T extends { readonly name: string }>(items: readonly T[]): Map<string, T> {
  return new Map(items.map((item) => [item.name, item]));
}

function withChanges<T extends { readonly name: string }>(
  items: ReadonlyMap<string, T>,
  changes: readonly T[],
): Map<string, T> {
  return byName([...items.values(), ...changes]);
}
