import { chmodSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PublicAddress } from "../../backend/backend.js";
import { replaceFile } from "../../backend/files.js";
import { ADDRESS_FILE, serverFolderName, tokenFileName } from "../../backend/home.js";

/** What lets a user's `headway` find this server with nothing set: its address, and a token that only they can read. */
export class TokenFiles {
  private readonly folder: string;
  private address: PublicAddress | undefined;

  constructor(usersDirectory: string, home: string) {
    this.folder = join(usersDirectory, serverFolderName(home));
  }

  /** A server that never had a user leaves no trace outside its state. */
  setAddress(address: PublicAddress | undefined): void {
    this.address = address;
    if (existsSync(this.folder)) this.writeAddress();
  }

  deliver(uid: number, token: string): void {
    if (!existsSync(this.folder)) {
      const madeParent = mkdirSync(this.folder, { recursive: true }) !== this.folder;
      // Whatever the umask.
      if (madeParent) chmodSync(dirname(this.folder), 0o755);
      chmodSync(this.folder, 0o711);
      this.writeAddress();
    }
    replaceFile(join(this.folder, tokenFileName(uid)), `${token}\n`, { uid });
  }

  remove(uid: number): void {
    rmSync(join(this.folder, tokenFileName(uid)), { force: true });
  }

  /** With the pid, clients send no token to whoever has taken the port of a server that was killed. */
  private writeAddress(): void {
    const path = join(this.folder, ADDRESS_FILE);
    if (this.address === undefined) rmSync(path, { force: true });
    else replaceFile(path, `${JSON.stringify({ ...this.address, pid: process.pid })}\n`, { mode: 0o644 });
  }
}
