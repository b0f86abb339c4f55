/** A text in a ConfigMap, which every replica follows. */

import type { Log, SharedText } from "../../backend/backend.js";
import { pathOf } from "../objects/kinds.js";
import { type ApiClient, hasStatus, type RawObject } from "./client.js";
import { jsonLines, pause } from "./watch.js";

const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps" };
const RETRY_MS = 1000;
const WATCH_SECONDS = 300;
const MAX_CONFLICTS = 5;

interface ConfigMap extends RawObject {
  readonly data?: { readonly text?: string };
}

export class ConfigMapText implements SharedText {
  text = "";
  private readonly listeners: (() => void)[] = [];
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: ApiClient,
    private readonly place: { readonly namespace: string; readonly name: string },
    private readonly log: Log,
  ) {}

  /** Without the right to read it, the scheduler still schedules. */
  async start(): Promise<void> {
    try {
      this.text = (await this.read())?.data?.text ?? "";
      void this.follow();
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      const { namespace, name } = this.place;
      this.log.warn(
        `The scheduler may not read the ConfigMap ${namespace}/${name}, so a restart forgets what belongs there.`,
      );
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  async update(change: (text: string) => string): Promise<void> {
    const { namespace, name } = this.place;
    for (let conflicts = 0; ; conflicts++) {
      const old = await this.read();
      const data = { text: change(old?.data?.text ?? "") };
      const body = { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, ...old, data };
      try {
        await this.client.request(
          old ? "PUT" : "POST",
          pathOf(CONFIG_MAPS, old ? this.place : { namespace }),
          { body },
        );
        return;
      } catch (error) {
        if (!hasStatus(error, 409) || conflicts >= MAX_CONFLICTS) throw error;
      }
    }
  }

  private read(): Promise<ConfigMap | undefined> {
    return this.client.find<ConfigMap>(pathOf(CONFIG_MAPS, this.place));
  }

  /** A watch that names no version begins with the object as it is, so nothing is missed between two. */
  private async follow(): Promise<void> {
    const { signal } = this.stopping;
    const { namespace, name } = this.place;
    const query = `watch=true&timeoutSeconds=${WATCH_SECONDS}&fieldSelector=metadata.name%3D${name}`;
    const path = `${pathOf(CONFIG_MAPS, { namespace })}?${query}`;
    while (!signal.aborted) {
      try {
        const body = await this.client.open("GET", path, { signal, timeoutMs: (WATCH_SECONDS + 30) * 1000 });
        for await (const events of jsonLines<{ type: string; object: ConfigMap }>(body)) {
          for (const { type, object } of events)
            if (type === "ADDED" || type === "MODIFIED") this.learn(object);
        }
      } catch (error) {
        if (!signal.aborted)
          this.log.debug(`Cannot watch the ConfigMap ${name}: ${(error as Error).message}`);
      }
      await pause(RETRY_MS, signal);
    }
  }

  private learn({ data }: ConfigMap): void {
    if (data?.text === undefined || data.text === this.text) return;
    this.text = data.text;
    for (const listener of this.listeners) listener();
  }
}
