import { createHash, randomBytes } from "node:crypto";
import type { Database, Statement } from "better-sqlite3";
import type { Accounts, Caller, Log, PublicAddress, QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { didYouMean } from "../../manifest/likely-name.js";
import { describeUnknownUsers } from "../../manifest/queue-rules.js";
import type { Clock } from "../machine/clock.js";
import { findUnixUser, isRoot, serverOwner } from "../machine/unix-users.js";
import type { Journal } from "../store/journal.js";
import type { TokenFiles } from "./token-files.js";
import { membersOfGroup, unknownUsers } from "./unix-groups.js";

interface UserRow {
  readonly name: string;
  readonly admin: number;
  readonly created_at: number;
}

/** One token for each Unix user. The database has only its hash. */
export class UnixAccounts implements Accounts {
  private readonly findByHash: Statement<[string], UserRow>;

  constructor(
    private readonly database: Database,
    private readonly journal: Journal,
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly files: TokenFiles | undefined,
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

  async issue({ name, admin }: Caller): Promise<{ token: string; delivered: boolean }> {
    if (!canServe(name)) {
      throw new HeadwayError(
        "invalid",
        `This server runs as ${serverOwner().name} and serves only that user. Run it as root to serve ${name}.`,
      );
    }
    const uid = findUnixUser(name)?.uid;
    if (name !== serverOwner().name && uid === undefined) {
      const hint = (await membersOfGroup(name)) ? " For the group of that name, add --group." : "";
      throw new HeadwayError("invalid", `This machine has no Unix user ${name}.${hint}`);
    }
    const token = `hw_${randomBytes(32).toString("base64url")}`;
    const save = this.database.prepare("INSERT OR REPLACE INTO users VALUES (?, ?, ?, ?)");
    await this.journal.commit(() => save.run(name, Number(admin), hash(token), this.clock.now()));
    return { token, delivered: uid !== undefined && this.withFiles((files) => files.deliver(uid, token)) };
  }

  async revoke(name: string): Promise<void> {
    const remove = this.database.prepare("DELETE FROM users WHERE name = ?");
    const { changes } = await this.journal.commit(() => remove.run(name));
    if (changes === 0) throw new HeadwayError("not-found", `${name} has no token.`);
    const uid = findUnixUser(name)?.uid;
    if (uid !== undefined) this.withFiles((files) => files.remove(uid));
  }

  async membersOf(group: string): Promise<string[]> {
    if (!isRoot()) throw new HeadwayError("invalid", "Only a server that runs as root serves a group.");
    const members = await membersOfGroup(group);
    if (members === undefined) throw new HeadwayError("invalid", `This machine has no Unix group ${group}.`);
    return members.filter((name) => name !== serverOwner().name && findUnixUser(name) !== undefined);
  }

  async checkUsersOf(queues: readonly QueueDefinition[]): Promise<string[]> {
    const unknown = await unknownUsers(queues.flatMap(({ users = [] }) => users));
    unknown.delete(serverOwner().name);
    const known = [serverOwner(), ...this.list()].map(({ name }) => name);
    return describeUnknownUsers(
      queues,
      unknown,
      (user) => `this machine has no such user.${didYouMean(user, known)}`,
    );
  }

  setAddress(address: PublicAddress | undefined): void {
    this.withFiles((files) => files.setAddress(address));
  }

  /** Tokens work without the files, so a failure is only logged. True if the change was made. */
  private withFiles(change: (files: TokenFiles) => void): boolean {
    if (this.files === undefined || !isRoot()) return false;
    try {
      change(this.files);
      return true;
    } catch (error) {
      this.log.warn(`Users may have to set HEADWAY_URL and HEADWAY_TOKEN. ${(error as Error).message}`);
      return false;
    }
  }
}

function canServe(name: string): boolean {
  return isRoot() || name === serverOwner().name;
}

/** A token is 256 random bits, so a fast hash without salt leaves nothing to guess. */
function hash(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
