/** The server's own files in its state directory: its token, the console's sign-outs, and `server.json` for clients. */

import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SharedText } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { replaceFile } from "../backend/files.js";
import { decodeText } from "../manifest/text.js";
import type { ServerAddress } from "./api.js";

const TOKEN = /^[\x21-\x7e]{16,500}$/;

export function readSettingFile(path: string, what: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    throw new HeadwayError("invalid", `Cannot read the ${what}: ${(error as Error).message}`);
  }
}

export function readToken(path: string): string {
  const token = readSettingFile(path, "token file").trim();
  if (TOKEN.test(token)) return token;
  throw new HeadwayError(
    "invalid",
    `${path} must hold one token of 16 to 500 ASCII characters, without spaces.`,
  );
}

/** Made once, so that clients and open consoles outlive a restart. */
export function ownToken(home: string): string {
  const path = join(home, "token");
  if (!existsSync(path)) replaceFile(path, `${randomBytes(32).toString("base64url")}\n`);
  return readToken(path);
}

/** Apart from the database, so that restoring a backup signs nobody in again. */
export function signOutFile(home: string): SharedText {
  const path = join(home, "signed-out.json");
  const file = {
    text: existsSync(path) ? readSettingFile(path, "list of sign-outs") : "",
    async update(change: (text: string) => string) {
      file.text = change(file.text);
      replaceFile(path, file.text);
    },
  };
  return file;
}

/** Writes `server.json`, and returns the function that takes it away again. */
export function publishAddress(home: string, address: ServerAddress): () => void {
  const path = join(home, "server.json");
  const content = `${JSON.stringify(address, null, 2)}\n`;
  const isOurs = (): boolean => existsSync(path) && readFileSync(path, "utf8") === content;
  try {
    replaceFile(path, content);
  } catch (error) {
    // On a full disk, the file that a killed server left is as good as a new one.
    if (!isOurs()) throw error;
  }
  return () => {
    if (isOurs()) rmSync(path);
  };
}
