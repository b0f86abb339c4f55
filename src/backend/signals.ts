import { constants } from "node:os";
import { HeadwayError } from "./errors.js";

/** What a process of ours that stands between a job and its command hands on. TERM reaches both by itself. */
export const PASSED_ON: readonly NodeJS.Signals[] = [
  "SIGUSR1",
  "SIGUSR2",
  "SIGHUP",
  "SIGINT",
  "SIGQUIT",
  "SIGALRM",
  "SIGXCPU",
];

/** From "USR1", "SIGUSR1", "usr1" or "10". */
export function parseSignal(text: string): NodeJS.Signals {
  const wanted = text.trim().toUpperCase();
  const found = Object.entries(constants.signals).find(([name, number]) =>
    [name, name.slice("SIG".length), String(number)].includes(wanted),
  );
  if (found) return found[0] as NodeJS.Signals;
  throw new HeadwayError("invalid", `'${text}' is not a signal. Write it like USR1 or TERM.`);
}

/** As a shell reports it. */
export function exitCodeOf(code: number | null, signal: NodeJS.Signals | null): number {
  return signal === null ? (code ?? 1) : 128 + constants.signals[signal];
}
