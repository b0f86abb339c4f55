import { useSyncExternalStore } from "react";

/** Waits and countdowns run on the server's clock, since the browser's may be wrong. */
let skewMs = 0;
let nowMs = Date.now();
const listeners = new Set<() => void>();

function tick(): void {
  nowMs = Date.now() + skewMs;
  for (const listener of listeners) listener();
}

setInterval(tick, 1000);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function setServerTime(serverMs: number): void {
  // Less than this is the answer's own delay, which would make the seconds stutter.
  if (Math.abs(serverMs - Date.now() - skewMs) < 1000) return;
  skewMs = serverMs - Date.now();
  tick();
}

/** The server's time in epoch milliseconds. The caller renders again every second. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, () => nowMs);
}

/** The same, outside a render. */
export function serverNow(): number {
  return Date.now() + skewMs;
}
