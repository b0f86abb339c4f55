import type { ReactNode } from "react";
import { useNow } from "../clock";
import { formatClock, formatMoment, spanOf } from "../format";

function Time({ at, children }: { at: string; children: string }): ReactNode {
  return (
    <time dateTime={at} title={formatMoment(Date.parse(at))}>
      {children}
    </time>
  );
}

export function Clock({ at }: { at: string }): ReactNode {
  return <Time at={at}>{formatClock(Date.parse(at), useNow())}</Time>;
}

/** The time from `since` to `until`, or to now while that is missing. */
export function Elapsed({ since, until }: { since: string; until?: string | null }): ReactNode {
  const now = useNow();
  return <Time at={since}>{spanOf(((until ? Date.parse(until) : now) - Date.parse(since)) / 1000)}</Time>;
}

export function Countdown({ to }: { to: string }): ReactNode {
  const seconds = (Date.parse(to) - useNow()) / 1000;
  return <Time at={to}>{seconds < 1 ? "now" : `in ${spanOf(seconds)}`}</Time>;
}
