/** Asks the API server whose a token is, and what they may see and change. Headway keeps no accounts of its own. */

import { createHash } from "node:crypto";
import type { Caller } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { type ApiClient, hasStatus } from "./client.js";

/** A token that is made for this audience is of no use at the API server. */
const AUDIENCE = "headway";
/** How long a lost right goes unnoticed. */
const KEEP_MS = 10_000;
const MAX_TOKENS = 10_000;
const REVIEWS_AT_ONCE = 16;

interface UserInfo {
  readonly username: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: object;
}

interface TokenReview {
  readonly status: {
    readonly authenticated?: boolean;
    readonly user: UserInfo;
    readonly audiences?: string[];
  };
}

interface Known {
  readonly untilMs: number;
  readonly user: Promise<UserInfo | undefined>;
  readonly rights: Map<string, Promise<boolean>>;
}

export class Identities {
  /** By the token's hash, oldest first. */
  private readonly known = new Map<string, Known>();

  /** `namespaces` are those that have jobs. */
  constructor(
    private readonly client: ApiClient,
    private readonly namespaces: ReadonlySet<string>,
  ) {}

  /** Who may list a namespace's pods sees its jobs. Who may create, change and delete Queues is an admin. */
  async identify(token: string): Promise<Caller | undefined> {
    const known = this.recall(token);
    const may = (user: UserInfo, attributes: object): Promise<boolean> => {
      const key = JSON.stringify(attributes);
      const answer = known.rights.get(key) ?? this.reviewAccess(user, attributes);
      known.rights.set(key, answer);
      return answer;
    };
    try {
      const user = await known.user;
      if (!user) return undefined;
      const onQueues = ["create", "patch", "delete"].map((verb) =>
        may(user, { verb, group: "scheduling.volcano.sh", resource: "queues" }),
      );
      const maySee = (namespace?: string): Promise<boolean> =>
        may(user, { verb: "list", resource: "pods", namespace });
      const [seesAll, ...edits] = await Promise.all([maySee(), ...onQueues]);
      const sees = seesAll ? undefined : await keepThose([...this.namespaces], maySee);
      return { name: user.username, admin: edits.every(Boolean), sees };
    } catch (error) {
      const hint = hasStatus(error, 403) ? " The Helm chart's RBAC rules list what the scheduler needs." : "";
      const kind = hasStatus(error, 403) ? "unauthenticated" : "unavailable";
      throw new HeadwayError(kind, `Cannot check the token: ${(error as Error).message}${hint}`, {
        cause: error,
      });
    }
  }

  private recall(token: string): Known {
    const nowMs = performance.now();
    for (const [hash, { untilMs }] of this.known) {
      if (untilMs > nowMs && this.known.size < MAX_TOKENS) break;
      this.known.delete(hash);
    }
    const hash = createHash("sha256").update(token).digest("base64");
    const known = this.known.get(hash) ?? {
      untilMs: nowMs + KEEP_MS,
      user: this.reviewToken(token),
      rights: new Map(),
    };
    this.known.set(hash, known);
    return known;
  }

  private async reviewToken(token: string): Promise<UserInfo | undefined> {
    for (const audiences of [undefined, [AUDIENCE]]) {
      const path = "/apis/authentication.k8s.io/v1/tokenreviews";
      const { status } = await this.client.request<TokenReview>("POST", path, {
        body: { spec: { token, audiences } },
      });
      if (status.authenticated && (!audiences || status.audiences?.includes(AUDIENCE))) return status.user;
    }
    return undefined;
  }

  private async reviewAccess({ username, ...rest }: UserInfo, resourceAttributes: object): Promise<boolean> {
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    const body = { spec: { user: username, ...rest, resourceAttributes } };
    return (await this.client.request<{ status: { allowed: boolean } }>("POST", path, { body })).status
      .allowed;
  }
}

async function keepThose(
  names: readonly string[],
  test: (name: string) => Promise<boolean>,
): Promise<Set<string>> {
  const kept = new Set<string>();
  const rest = names.values();
  const work = async (): Promise<void> => {
    for (const name of rest) if (await test(name)) kept.add(name);
  };
  await Promise.all(Array.from({ length: REVIEWS_AT_ONCE }, work));
  return kept;
}
