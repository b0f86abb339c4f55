import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import type { BackendEvent } from "../backend/backend.js";
import type { ChangeNotice } from "./api.js";

type Topic = ChangeNotice["topics"][number];

const COALESCE_MS = 500;
const HEARTBEAT_MS = 20_000;

/** Tells clients that something changed, by server-sent events or by its revision. They fetch what they show. */
export class Notices {
  private readonly listeners = new Set<Writable>();
  private readonly topics = new Set<Topic>();
  private timer: NodeJS.Timeout | undefined;
  private readonly run = randomUUID();
  private changes = 0;

  get revision(): string {
    return `${this.run}-${this.changes}`;
  }

  add(listener: Writable): void {
    const heartbeat = setInterval(() => send(listener, ":\n\n"), HEARTBEAT_MS);
    this.listeners.add(listener);
    listener.once("close", () => {
      clearInterval(heartbeat);
      this.listeners.delete(listener);
    });
    listener.write("retry: 1000\n\n");
  }

  onBackendEvent({ type }: BackendEvent): void {
    // Any pass may change positions and reasons, and what the queues hold.
    if (type === "pass" || type === "job") this.announce("jobs");
    this.announce("queues");
  }

  announce(topic: Topic): void {
    this.changes += 1;
    if (this.listeners.size === 0) return;
    this.topics.add(topic);
    this.timer ??= setTimeout(() => this.flush(), COALESCE_MS).unref();
  }

  private flush(): void {
    const notice: ChangeNotice = { topics: [...this.topics].sort() };
    this.topics.clear();
    this.timer = undefined;
    for (const listener of this.listeners) send(listener, `data: ${JSON.stringify(notice)}\n\n`);
  }
}

/** A client that has stopped reading is dropped. Browsers reconnect by themselves. */
function send(listener: Writable, text: string): void {
  if (listener.writableNeedDrain) listener.destroy();
  else listener.write(text);
}
