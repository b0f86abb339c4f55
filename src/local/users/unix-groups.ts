import { execFile } from "node:child_process";
import { promisify } from "node:util";

const LOOKUP_TIMEOUT_MS = 30_000;
const NAMES_AT_A_TIME = 1000;
/** Of one name or more. The others are still printed. */
const NOT_FOUND = 2;

/** Those whom the group lists, and those whose primary group it is. Undefined if there is no such group. */
export async function membersOfGroup(name: string): Promise<string[] | undefined> {
  const [[found, , gid, listed = ""] = []] = name.includes("\0") ? [] : await getent("group", "--", name);
  if (found !== name) return undefined;
  const byPrimaryGroup = (await getent("passwd")).flatMap(([user = "", , , own]) =>
    own === gid ? user : [],
  );
  return [...new Set([...listed.split(",").filter(Boolean), ...byPrimaryGroup])].sort();
}

export async function unknownUsers(names: readonly string[]): Promise<Set<string>> {
  const unknown = new Set(names);
  const askable = names.filter((name) => !name.includes("\0")).map((name) => name.slice(0, 256));
  for (let first = 0; first < askable.length; first += NAMES_AT_A_TIME) {
    const found = await getent("passwd", "--", ...askable.slice(first, first + NAMES_AT_A_TIME));
    for (const [name = ""] of found) unknown.delete(name);
  }
  return unknown;
}

async function getent(...args: string[]): Promise<string[][]> {
  const options = { timeout: LOOKUP_TIMEOUT_MS, maxBuffer: Infinity };
  const { stdout } = await promisify(execFile)("getent", args, options).catch((error) => {
    if (error.code !== NOT_FOUND) throw error;
    return error as { stdout: string };
  });
  return stdout.split("\n").map((line) => line.split(":"));
}
