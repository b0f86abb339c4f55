import { randomInt } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";

/** Below the ports that Linux gives to outgoing connections, so none takes it before the job listens. */
const FIRST_PORT = 20_000;
const PORT_COUNT = 10_000;

/** A TCP port that no socket uses and that is not in `promised`. */
export function chooseFreePort(promised: Iterable<number | undefined>): number {
  const taken = new Set(promised);
  for (const table of ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync)) {
    for (const [, port = ""] of readFileSync(table, "latin1").matchAll(/^\s*\d+: \w+:(\w+)/gm)) {
      taken.add(Number.parseInt(port, 16));
    }
  }
  const start = randomInt(PORT_COUNT);
  for (let step = 0; step < PORT_COUNT; step++) {
    const port = FIRST_PORT + ((start + step) % PORT_COUNT);
    if (!taken.has(port)) return port;
  }
  return FIRST_PORT + start;
}
