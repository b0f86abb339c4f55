import { createHash, randomBytes } from "node:crypto";
import type { Database, Statement } from "better-sqlite3";
import type { Accounts, Caller } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import type { Clock } from "./machine/clock.js";
import { findUnixUser, isRoot, serverOwner } from "./machine/unix-users.js";
import type { Journal } from "./store/journal.js";

interface UserRow {
  readonly name: string;
  readonly admin: number;
  readonly created_at: number;
}

/** One token for each Unix user. */
export class UnixAccounts implements Accounts {
  private readonly findByHash: Statement<[string], UserRow>;

  constructor(
    private readonly database: Database,
    private readonly journal: Journal,
    private readonly clock: Clock,
  ) {
    this.findByHash = database.prepare("SELECT * FROM users WHERE token_hash = ?");
  }

  authenticate(token: string): Caller | undefined {
    const user = this.findByHash.get(hash(token));
    return user && canServe(user.name) ? { name: user.name, admin: user.admin === 1 } : undefined;
  }

  list(): (Caller & { createdAt: number })[] {
    const users = this.database.prepare<[], UserRow>("SELECT * FROM users ORDER BY name").all();
    return users.map((user) => ({ name: user.name, admin: user.admin === 1, createdAt: user.created_at }));
  }

  async issue({ name, admin }: Caller): Promise<{ token: string }> {
    if (!canServe(name)) {
      throw new HeadwayError(
        "invalid",
        `This server runs as ${serverOwner().name} and serves only that user. Run it as root to serve ${name}.`,
      );
    }
    if (name !== serverOwner().name && findUnixUser(name) === undefined) {
      throw new HeadwayError("invalid", `This machine has no Unix user ${name}.`);
    }
    const token = `hw_${randomBytes(32).toString("base64url")}`;
    const save = this.database.prepare("INSERT OR REPLACE INTO users VALUES (?, ?, ?, ?)");
    await this.journal.commit(() => save.run(name, Number(admin), hash(token), this.clock.now()));
    return { token };
  }

  async revoke(name: string): Promise<void> {
    const remove = this.database.prepare("DELETE FROM users WHERE name = ?");
    const { changes } = await this.journal.commit(() => remove.run(name));
    if (changes === 0) throw new HeadwayError("not-found", `${name} has no token.`);
  }
}

function canServe(name: string): boolean {
  return isRoot() || name === serverOwner().name;
}

/** A token is 256 random bits, so a fast hash without salt leaves nothing to guess. */
function hash(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
