/**
 * Calls `ask` now, and again a pause after each call has ended, while the tab is visible. Returns what stops it.
 * The console polls because a browser has six connections for all its tabs, which streams would use up.
 */
export function poll(pauseMs: number, ask: (stopped: AbortSignal) => Promise<void>): () => void {
  const stop = new AbortController();
  let timer: number | undefined;
  let isAsking = false;

  async function turn(): Promise<void> {
    window.clearTimeout(timer);
    if (isAsking || document.hidden || stop.signal.aborted) return;
    isAsking = true;
    try {
      await ask(stop.signal);
    } finally {
      isAsking = false;
      timer = window.setTimeout(turn, pauseMs);
    }
  }

  void turn();
  document.addEventListener("visibilitychange", turn, { signal: stop.signal });
  return () => stop.abort();
}
