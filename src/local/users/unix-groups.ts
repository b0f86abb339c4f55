import { execFile } from "node:child_process";
import { promisify } from "node:util";

const LOOKUP_TIMEOUT_MS = 30_000;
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

async function getent(...args: string[]): Promise<string[][]> {
  const options = { timeout: LOOKUP_TIMEOUT_MS, maxBuffer: Infinity };
  const { stdout } = await promisify(execFile)("getent", args, options).catch((error) => {
    if (error.code !== NOT_FOUND) throw error;
    return { stdout: "" };
  });
  return stdout.split("\n").map((line) => line.split(":"));
}
