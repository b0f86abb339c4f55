import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { HeadwayError } from "../../backend/errors.js";

export const SESSION_SECONDS = 7 * 24 * 3600;
const CODE_LIFETIME_MS = 10 * 60_000;
/** For each token. */
const MAX_UNUSED_CODES = 100;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface Session {
  readonly id: string;
  readonly token: string;
  readonly expiresAtMs: number;
}

/**
 * Console sign-in. A session is its user's token, encrypted under a key made from the server's own. So it
 * outlives a restart, works on every replica, and ends when the token is revoked or `SignOuts` lists it.
 */
export class Sessions {
  /** Browsers share cookies between the ports of a host, so each server uses a name of its own. */
  readonly cookieName: string;
  private readonly key: Buffer;
  private readonly signingKey: Buffer;
  private readonly codes = new Map<string, { token: string; expiresAtMs: number }>();

  constructor(serverToken: string) {
    const derive = (purpose: string, bytes: number): Buffer =>
      Buffer.from(hkdfSync("sha256", serverToken, "headway", purpose, bytes));
    this.key = derive("session key", 32);
    this.signingKey = derive("page keys", 32);
    this.cookieName = `headway_${derive("cookie name", 4).toString("hex")}`;
  }

  issueCode(token: string): { code: string; expiresAtMs: number } {
    for (const [code, { expiresAtMs }] of this.codes) if (expiresAtMs < Date.now()) this.codes.delete(code);
    if ([...this.codes.values()].filter((it) => it.token === token).length >= MAX_UNUSED_CODES) {
      throw new HeadwayError("unavailable", "Too many sign-in links are unused. Try again in a few minutes.");
    }
    const code = randomBytes(24).toString("base64url");
    const expiresAtMs = Date.now() + CODE_LIFETIME_MS;
    this.codes.set(code, { token, expiresAtMs });
    return { code, expiresAtMs };
  }

  /** The token that `code` stands for, once. */
  redeemCode(code: string): string | undefined {
    const issued = this.codes.get(code);
    this.codes.delete(code);
    return issued && issued.expiresAtMs >= Date.now() ? issued.token : undefined;
  }

  seal(token: string): { cookie: string; key: string } {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    const content = JSON.stringify({ token, expiresAtMs: Date.now() + SESSION_SECONDS * 1000 });
    const encrypted = Buffer.concat([cipher.update(content, "utf8"), cipher.final()]);
    return {
      cookie: Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString("base64url"),
      key: this.keyOf({ id: nonce.toString("base64url") }),
    };
  }

  /** The half of a session that the page keeps. It is worth nothing alone, and the cookie does not tell it. */
  keyOf({ id }: Pick<Session, "id">): string {
    return createHmac("sha256", this.signingKey).update(id).digest("base64url");
  }

  /** Unless the cookie has expired or is not ours. */
  unseal(cookie: string): Session | undefined {
    const bytes = Buffer.from(cookie, "base64url");
    try {
      const decipher = createDecipheriv(CIPHER, this.key, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const content = Buffer.concat([
        decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)),
        decipher.final(),
      ]);
      const { token, expiresAtMs } = JSON.parse(content.toString()) as { token: string; expiresAtMs: number };
      const id = bytes.toString("base64url", 0, NONCE_BYTES);
      return expiresAtMs >= Date.now() ? { id, token, expiresAtMs } : undefined;
    } catch {
      return undefined;
    }
  }
}
