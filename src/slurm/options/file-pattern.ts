/** Slurm's patterns for the names of output files, such as "%x-%A_%4a.out". */

const LONGEST_PADDING = 10;
/** What `%a` gives outside an array. */
export const NO_INDEX = "4294967294";

/** By letter: the text for it, given the width to which a number is to be padded. */
export type Fields = Readonly<Record<string, (width: number) => string>>;

export function numberField(digits: string): (width: number) => string {
  return (width) => digits.padStart(width, "0");
}

/** `plain` is applied to all that is not a field. A backslash anywhere turns the fields off. */
export function fillFilePattern(
  pattern: string,
  fields: Fields,
  plain = (text: string): string => text,
): string {
  if (pattern.includes("\\")) return plain(pattern.replace(/\\(.?)/gs, "$1"));
  return pattern.replace(/%(\d*)([a-zA-Z%]?)/g, (whole, width: string, letter: string) =>
    whole === "%%"
      ? plain("%")
      : (fields[letter]?.(Math.min(Number(width), LONGEST_PADDING)) ?? plain(whole)),
  );
}
