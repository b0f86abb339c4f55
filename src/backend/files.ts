import { chmodSync, chownSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { HeadwayError } from "./errors.js";

/** Readers see the old content or the new, and never a file that others could have opened. */
export function replaceFile(
  path: string,
  content: string,
  { mode = 0o600, uid }: { readonly mode?: number; readonly uid?: number } = {},
): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { mode: 0o600, flag: "wx", flush: true });
    chmodSync(draft, mode);
    if (uid !== undefined) chownSync(draft, uid, -1);
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    throw new HeadwayError("unavailable", `Cannot write ${path}: ${(error as Error).message}`);
  }
}
