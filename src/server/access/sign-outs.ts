import type { SharedText } from "../../backend/backend.js";
import type { Session } from "./sessions.js";

const MAX_FOR_A_USER = 100;

/** Without an `id`, it stands for all the user's sessions that expire by then. */
interface SignOut {
  readonly user: string;
  readonly id?: string;
  readonly expiresAtMs: number;
}

/** The sessions that were signed out and have yet to expire. A copy of the cookie would otherwise still work. */
export class SignOuts {
  private known: { readonly text: string; readonly list: readonly SignOut[] } = { text: "", list: [] };
  /** These count even if they could not be stored. */
  private own: readonly SignOut[] = [];

  constructor(private readonly stored: SharedText) {}

  has(user: string, { id, expiresAtMs }: Session): boolean {
    const { text } = this.stored;
    if (text !== this.known.text) this.known = { text, list: parse(text) };
    const ends = (it: SignOut): boolean =>
      it.id === undefined ? it.user === user && expiresAtMs <= it.expiresAtMs : it.id === id;
    return this.own.some(ends) || this.known.list.some(ends);
  }

  /** It holds when this returns, and lasts through a restart once the promise resolves. */
  add(user: string, { id, expiresAtMs }: Session): Promise<void> {
    const added = { user, id, expiresAtMs };
    this.own = withSignOut(this.own, added);
    return this.stored.update((text) => JSON.stringify(withSignOut(parse(text), added)));
  }
}

function parse(text: string): SignOut[] {
  return text === "" ? [] : JSON.parse(text);
}

/** A user who signs out very often is signed out everywhere, which keeps the list short. */
function withSignOut(list: readonly SignOut[], added: SignOut): SignOut[] {
  const all = [...list.filter(({ expiresAtMs }) => expiresAtMs >= Date.now()), added];
  const own = all.filter(({ user }) => user === added.user);
  if (own.length <= MAX_FOR_A_USER) return all;
  const expiresAtMs = Math.max(...own.map((it) => it.expiresAtMs));
  return [...all.filter(({ user }) => user !== added.user), { user: added.user, expiresAtMs }];
}
