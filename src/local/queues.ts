import type { Database } from "better-sqlite3";
import type { PriorityClass, QueueDefinition } from "../backend/backend.js";
import { childrenOf, lineageIn, withChanges, withDefaultQueue } from "../backend/queue-tree.js";
import { oneStep, type Steps } from "../backend/steps.js";
import type { Engine } from "../engine/index.js";
import { checkChange, checkDeletion, checkIsEmpty } from "../manifest/queue-changes.js";
import type { LiveJobs } from "./jobs/live-jobs.js";
import type { Journal } from "./store/journal.js";

type Table = "queues" | "priority_classes";

/** The queues and priority classes that admins have set up. */
export class Queues {
  private queues: readonly QueueDefinition[];
  private classes: readonly PriorityClass[];

  constructor(
    private readonly database: Database,
    private readonly journal: Journal,
    private readonly engine: Engine,
    private readonly live: LiveJobs,
  ) {
    this.queues = withDefaultQueue(this.load<QueueDefinition>("queues"));
    this.classes = this.load<PriorityClass>("priority_classes");
    for (const queue of this.queues) engine.setQueue(queue);
  }

  list(): readonly QueueDefinition[] {
    return this.queues;
  }

  listClasses(): readonly PriorityClass[] {
    return this.classes;
  }

  lineage(name: string): QueueDefinition[] {
    return lineageIn(this.queues, name);
  }

  checkApply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): void {
    checkChange(this.queues, queues, [
      ...this.checkParentsAreEmpty(queues),
      ...checkOneDefault(withChanges(this.classes, classes)),
    ]);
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
    checkDeletion(this.queues, name);
    checkIsEmpty(name, this.countJobs().get(name) ?? 0);
  }

  *delete(name: string): Steps {
    this.checkDelete(name);
    const remove = this.database.prepare("DELETE FROM queues WHERE name = ?");
    yield* this.journal.transaction(oneStep(() => remove.run(name)));
    this.queues = this.queues.filter((queue) => queue.name !== name);
    this.engine.removeQueue(name);
  }

  private checkParentsAreEmpty(queues: readonly QueueDefinition[]): string[] {
    const belowLeaves = queues.filter(({ parent }) => parent && childrenOf(this.queues, parent).length === 0);
    const counts = belowLeaves.length > 0 ? this.countJobs() : undefined;
    return belowLeaves
      .filter(({ parent = "" }) => counts?.has(parent))
      .map(
        ({ name, parent }) =>
          `Queue ${name} cannot go below ${parent}, which has unfinished jobs of its own.`,
      );
  }

  /** Unfinished ones, by queue. */
  private countJobs(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { queue } of this.live.all()) counts.set(queue, (counts.get(queue) ?? 0) + 1);
    return counts;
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
