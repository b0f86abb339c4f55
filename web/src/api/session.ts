import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import type { ServerInfo } from "../../../src/server/api";
import { setServerTime } from "../clock";
import { cache, forgetSession, SESSION } from "./cache";
import { KEY_HEADER, storeKey } from "./key";
import { failedAs, request, send } from "./request";

/** A server that takes longer than this over the cheapest request counts as away. */
const PATIENCE_MS = 5000;

/** Without what changes all the time, so that not every page is drawn again each second. */
type Session = Omit<ServerInfo, "now" | "revision">;

/** Its data is null while nobody is signed in. */
export function useSession(): UseQueryResult<Session | null> {
  return useQuery({ queryKey: [SESSION], queryFn: async () => (await readSession())?.session ?? null });
}

async function readSession(): Promise<{ session: Session; revision: string } | undefined> {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const { now, revision, ...session } = await request("GET /info", { signal });
    setServerTime(Date.parse(now));
    return { session, revision };
  } catch (error) {
    if (!failedAs(error, "unauthenticated")) throw error;
    forgetSession();
    return undefined;
  }
}

/** Brings the session up to date, and gives the server's revision unless the session has ended. */
export async function checkIn(): Promise<string | undefined> {
  const answer = await readSession();
  // An answer that was on its way during a sign-out must not undo that.
  cache.setQueryData<Session | null>([SESSION], (known) => known && answer?.session);
  return answer?.revision;
}

export async function signIn(secret: string): Promise<void> {
  const response = await send("POST /session", { body: { secret } });
  storeKey(response.headers.get(KEY_HEADER));
  const answer = await readSession();
  if (!answer)
    throw new Error("The browser did not keep the sign-in cookie. Allow cookies for this address.");
  await cache.cancelQueries({ queryKey: [SESSION] });
  cache.setQueryData([SESSION], answer.session);
}

export async function signOut(): Promise<void> {
  await request("DELETE /session", { signal: AbortSignal.timeout(PATIENCE_MS) });
  storeKey(null);
  forgetSession();
}

export const ServerContext = createContext<Session | null>(null);

/** The server, and who is signed in to it. For components inside the shell. */
export function useServer(): Session {
  const info = use(ServerContext);
  if (!info) throw new Error("useServer needs a signed-in session");
  return info;
}
