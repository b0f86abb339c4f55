import { useEffect, useState } from "react";
import { cache, LIVE } from "./cache";
import { poll } from "./poll";
import { checkIn } from "./session";

export type Connection = "connecting" | "live" | "lost";

const CHECK_MS = 1000;
/** Priorities age and forecasts move without any change that the server would count. */
const MAX_AGE_MS = 5000;
const MAX_REST_MS = 10_000;
/** After a refresh, rest this many times as long as it took, so that a slow server is asked less often. */
const REST_FACTOR = 4;

/** Fetches what is on screen again, when the server has changed or enough time has passed. */
class Refresher {
  private shownRevision: string | undefined;
  private refreshedAt = 0;
  private restUntil = 0;

  async follow(revision: string): Promise<void> {
    const began = performance.now();
    const isFresh = revision === this.shownRevision && began - this.refreshedAt < MAX_AGE_MS;
    if (isFresh || began < this.restUntil) return;
    this.restUntil = Infinity;
    // A request that is already under way may have been answered before the change.
    this.shownRevision = cache.isFetching({ queryKey: [LIVE] }) > 0 ? undefined : revision;
    await cache.invalidateQueries({ queryKey: [LIVE] }, { cancelRefetch: false });
    this.refreshedAt = performance.now();
    this.restUntil = this.refreshedAt + Math.min(MAX_REST_MS, (this.refreshedAt - began) * REST_FACTOR);
  }

  /** Refreshes that failed while the server was away do not count. */
  forget(): void {
    this.shownRevision = undefined;
  }
}

/** Keeps the live queries fresh while the tab is visible. A hidden tab costs the server nothing. */
export function useLiveUpdates(): Connection {
  const [connection, setConnection] = useState<Connection>("connecting");

  useEffect(() => {
    const refresher = new Refresher();
    return poll(CHECK_MS, async () => {
      try {
        const revision = await checkIn();
        setConnection("live");
        if (revision) void refresher.follow(revision);
      } catch {
        setConnection("lost");
        refresher.forget();
      }
    });
  }, []);

  return connection;
}
