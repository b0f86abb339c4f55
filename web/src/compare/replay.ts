/** The comparison under way, or the last one. It can take a while, so it outlives a visit to another page. */

import { skipToken, useQuery } from "@tanstack/react-query";
import type { Comparison } from "../../../src/replay/comparison";
import type { ColumnUse } from "../../../src/replay/trace";
import type { CompareNews, Routes } from "../../../src/server/api";
import { cache } from "../api/cache";
import { send } from "../api/request";

const KEY = ["comparison"];

export interface ReplayRequest {
  readonly query: Routes["POST /compare"]["query"];
  readonly file: Blob;
}

export interface Replay {
  readonly control: AbortController;
  /** From 0 to 1, once the trace has been read. */
  readonly progress?: number;
  readonly comparison?: Comparison;
  readonly error?: Error;
}

export function useReplay(): Replay | undefined {
  return useQuery<Replay | null>({ queryKey: KEY, queryFn: skipToken, gcTime: Infinity }).data ?? undefined;
}

/** Hanging up is what stops the server's work. */
export function cancelReplay(): void {
  cache.getQueryData<Replay>(KEY)?.control.abort();
  cache.setQueryData(KEY, null);
}

/** Takes the place of the last result at once, so that it never stands under another request's error. */
export async function startReplay(
  prepare: () => Promise<ReplayRequest>,
  onColumns: (columns: ColumnUse) => void,
): Promise<void> {
  const control = new AbortController();
  const update = (news: Partial<Replay>): void =>
    void cache.setQueryData<Replay>(KEY, (now) => (now?.control === control ? { ...now, ...news } : now));
  cache.setQueryData<Replay>(KEY, { control });
  try {
    const { query, file } = await prepare();
    const response = await send("POST /compare", {
      query: { ...query, progress: "true" },
      file,
      signal: control.signal,
    });
    for await (const news of newsIn(response)) {
      if ("refusal" in news) throw new Error(news.refusal);
      if ("columns" in news) onColumns(news.columns);
      else update(news);
      if ("comparison" in news) return;
    }
    throw new Error("The server broke off the comparison. Check that it is running.");
  } catch (error) {
    update({ error: error as Error });
  }
}

/** Ends early if the connection breaks. */
async function* newsIn({ body }: Response): AsyncGenerator<CompareNews> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const piece = await reader?.read().catch(() => undefined);
    if (piece?.value === undefined) return;
    const lines = piece.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}
