/** `--export`: which of the caller's variables a job or step gets. */

import { BadOption } from "../failure.js";

/** A login would set these, and Slurm's commands in the job need them to find the server. */
const ALWAYS =
  /^(?:PATH|HOME|USER|LOGNAME|SHELL|XDG_STATE_HOME|NODE_EXTRA_CA_CERTS|(?:HEADWAY|SLURMD?|CUDA)_.*)$/;

/** From "ALL", "NONE", "ALL,A=1" or "A,B='x,y'". */
export function exportedVariables(
  text: string,
  env: Readonly<Record<string, string>>,
): Record<string, string> {
  const items: string[] = text.match(/(?:"[^"]*"|'[^']*'|[^,])+/g) ?? [];
  const keepsAll = items.some((item) => item.toUpperCase() === "ALL");
  const kept = Object.entries(env).filter(([name]) => keepsAll || ALWAYS.test(name) || items.includes(name));
  const assigned = items.flatMap((item) => {
    const [, name, value = ""] = /^([^=]*)=(.*)$/s.exec(item) ?? [];
    if (name === "") throw new BadOption("A variable has no name.");
    return name === undefined ? [] : [[name, value.replace(/^(["'])(.*)\1$/s, "$2")]];
  });
  return Object.fromEntries([...kept, ...assigned]);
}
