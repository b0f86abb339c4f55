import { safeText } from "../caller/safe-text.js";

/** Results go to stdout as they are: make other people's text safe first. */
export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** Everything else goes to stderr, behind the command's name. */
export function say(command: string, message: string): void {
  for (const line of message.split("\n")) process.stderr.write(`${command}: ${safeText(line)}\n`);
}
