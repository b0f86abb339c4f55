import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Usage, UsageSeries } from "../../../src/server/api";
import { request } from "../api/request";
import { serverNow } from "../clock";
import { SERIES_COLORS } from "./colors";
import { edgesOf, type PeriodChoice } from "./period";

/** Adding up a long ledger is too much work to follow every change. */
const REFRESH_MS = 30_000;

export type Grouping = "user" | "queue";

export interface UsageReport extends Usage, UsageSeries {
  readonly by: Grouping;
  readonly resource: string;
  /** Epoch milliseconds: each step lasts from one to the next. */
  readonly edges: readonly number[];
}

/** The chart and the table are of one period, to the millisecond, so that they agree. */
async function fetchReport(choice: PeriodChoice, by: Grouping, resource: string): Promise<UsageReport> {
  const edges = edgesOf(choice, serverNow());
  const times = edges.map((edge) => new Date(edge).toISOString());
  const [totals, series] = await Promise.all([
    request("GET /usage", { query: { by, since: times[0], until: times.at(-1) } }),
    request("GET /usage/series", {
      query: { by, resource, edges: times.join(), limit: SERIES_COLORS.length },
    }),
  ]);
  return { ...totals, ...series, by, resource, edges };
}

export function useUsage(
  choice: PeriodChoice,
  by: Grouping,
  resource: string | undefined,
): UseQueryResult<UsageReport> {
  return useQuery({
    queryKey: ["usage", choice, by, resource],
    queryFn: () => fetchReport(choice, by, resource ?? ""),
    enabled: resource !== undefined,
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
    refetchOnWindowFocus: true,
  });
}
