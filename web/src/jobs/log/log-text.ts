// biome-ignore-all lint/suspicious/noControlCharactersInRegex: finding them is the point

const COLOUR_OR_CURSOR = /\x1b\[[0-?]*[ -/]*[@-~]/g;
const TITLE_OR_LINK = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const OTHER_CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/g;

/** What a terminal would leave on screen, less the colours: a progress bar shows its last state only. */
export function plainText(output: string): string {
  return output
    .replace(COLOUR_OR_CURSOR, "")
    .replace(TITLE_OR_LINK, "")
    .replace(OTHER_CONTROL, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
}
