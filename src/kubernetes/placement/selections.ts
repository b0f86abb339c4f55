/** Named subsets of some items, one for each distinct rule, kept current as the items change. */

import type { Tracker } from "./tracker.js";

const SPARE_SELECTIONS = 100;

interface Selection<Item, Rule> {
  readonly name: string;
  readonly rule: Rule;
  readonly admits: (item: Item) => boolean;
  readonly ids: Set<string>;
}

export interface SelectionsOptions<Item, Rule> {
  readonly prefix: string;
  readonly compile: (rule: Rule) => (item: Item) => boolean;
  readonly publish?: (name: string, ids: string[]) => void;
  readonly withdraw?: (name: string) => void;
}

export class Selections<Item, Rule> {
  readonly items = new Map<string, Item>();
  private readonly byName = new Map<string, Selection<Item, Rule>>();
  private readonly byRule = new Map<string, Selection<Item, Rule>>();
  private readonly changed = new Set<Selection<Item, Rule>>();
  private made = 0;
  private sweepAt = SPARE_SELECTIONS;

  constructor(
    private readonly tracker: Tracker,
    private readonly options: SelectionsOptions<Item, Rule>,
  ) {}

  /** `item` is undefined for one that is gone. */
  setItem(id: string, item: Item | undefined): void {
    if (item === undefined) this.items.delete(id);
    else this.items.set(id, item);
    for (const selection of this.byName.values()) {
      const { ids, admits, name } = selection;
      const belongs = item !== undefined && admits(item);
      if (ids.has(id) === belongs) continue;
      if (belongs) ids.add(id);
      else ids.delete(id);
      this.changed.add(selection);
      this.tracker.changed(`members of ${name}`);
      if (ids.size === Number(belongs)) this.tracker.changed(`emptiness of ${name}`);
    }
  }

  /** The selection lasts for as long as the tracked work that asked for it. */
  nameFor(rule: Rule): string {
    const key = JSON.stringify(rule);
    let selection = this.byRule.get(key);
    if (!selection) {
      this.made += 1;
      const admits = this.options.compile(rule);
      selection = { name: `${this.options.prefix}-${this.made}`, rule, admits, ids: new Set() };
      for (const [id, item] of this.items) if (admits(item)) selection.ids.add(id);
      this.byRule.set(key, selection);
      this.byName.set(selection.name, selection);
      this.changed.add(selection);
    }
    this.tracker.read(selection.name);
    return selection.name;
  }

  ruleOf(name: string): Rule | undefined {
    return this.byName.get(name)?.rule;
  }

  members(name: string): ReadonlySet<string> {
    this.tracker.read(`members of ${name}`);
    return this.byName.get(name)?.ids ?? new Set();
  }

  isEmpty(name: string): boolean {
    this.tracker.read(`emptiness of ${name}`);
    return !this.byName.get(name)?.ids.size;
  }

  /** Publishes what has changed, and now and then withdraws what nobody uses. */
  flush(): void {
    for (const { name, ids } of this.changed) this.options.publish?.(name, [...ids]);
    this.changed.clear();
    if (this.byName.size < this.sweepAt) return;
    for (const [key, { name }] of this.byRule) {
      if (this.tracker.isRead(name)) continue;
      this.byRule.delete(key);
      this.byName.delete(name);
      this.options.withdraw?.(name);
    }
    this.sweepAt = 2 * this.byName.size + SPARE_SELECTIONS;
  }
}
