/** Remembers what each translation read, so that a change to one object redoes only the work that rests on it. */

import { isDeepStrictEqual } from "node:util";

interface Reader {
  readonly topics: string[];
  readonly redo: () => void;
}

export class Tracker {
  private readonly byOwner = new Map<unknown, Reader>();
  private readonly byTopic = new Map<string, Set<Reader>>();
  private readonly outdated = new Set<Reader>();
  private current: Reader | undefined;

  /** Runs `work`. If a topic that it reads changes, the next flush calls `redo`. An owner has one such work. */
  track<T>(owner: unknown, redo: () => void, work: () => T): T {
    this.forget(owner);
    const outer = this.current;
    this.current = { topics: [], redo };
    this.byOwner.set(owner, this.current);
    try {
      return work();
    } finally {
      this.current = outer;
    }
  }

  /** Runs `work` now, and again whenever what it read has changed. */
  keepUp(owner: unknown, work: () => void): void {
    this.track(owner, () => this.keepUp(owner, work), work);
  }

  forget(owner: unknown): void {
    const reader = this.byOwner.get(owner);
    if (!reader) return;
    this.byOwner.delete(owner);
    this.outdated.delete(reader);
    for (const topic of reader.topics) {
      const readers = this.byTopic.get(topic);
      if (readers?.delete(reader) && readers.size === 0) this.byTopic.delete(topic);
    }
  }

  read(topic: string): void {
    if (!this.current) return;
    this.current.topics.push(topic);
    this.byTopic.set(topic, (this.byTopic.get(topic) ?? new Set<Reader>()).add(this.current));
  }

  isRead(topic: string): boolean {
    return this.byTopic.has(topic);
  }

  changed(topic: string): void {
    const readers = this.byTopic.get(topic);
    // Emptied, so that a burst of changes to one topic costs its readers once.
    for (const reader of readers ?? []) this.outdated.add(reader);
    readers?.clear();
  }

  flush(): void {
    for (const reader of this.outdated) {
      this.outdated.delete(reader);
      reader.redo();
    }
  }
}

/** A map whose readers hear of its changes. */
export class Tracked<T> {
  private readonly items = new Map<string, T>();

  constructor(
    private readonly tracker: Tracker,
    private readonly topic: string,
  ) {}

  get(key: string | undefined): T | undefined {
    if (key === undefined) return undefined;
    this.tracker.read(`${this.topic} ${key}`);
    return this.items.get(key);
  }

  all(): ReadonlyMap<string, T> {
    this.tracker.read(this.topic);
    return this.items;
  }

  /** Undefined deletes. True if that changed anything. */
  set(key: string, value: T | undefined): boolean {
    if (isDeepStrictEqual(this.items.get(key), value)) return false;
    if (value === undefined) this.items.delete(key);
    else this.items.set(key, value);
    this.tracker.changed(`${this.topic} ${key}`);
    this.tracker.changed(this.topic);
    return true;
  }
}
