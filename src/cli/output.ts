/** Results go to stdout, and all else to stderr. */

import { safeJson, safeText } from "../caller/safe-text.js";
import { picocolors } from "./libraries.js";

export { safeLines, safeText } from "../caller/safe-text.js";

/** Does nothing unless stdout is a terminal. */
export const color = picocolors.createColors(
  process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb",
);

/** Prints a result as it is: pass other people's text through `safeText` first. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(safeJson(value));
}

/** Prints something that is not a result, as it is. */
export function inform(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function warn(message: string): void {
  inform(`warning: ${safeText(message)}`);
}

/** Waits for a slow reader, so that gigabytes of output take no memory. */
export function printBytes(bytes: Uint8Array): Promise<void> {
  return new Promise((resolve) => process.stdout.write(bytes, () => resolve()));
}
