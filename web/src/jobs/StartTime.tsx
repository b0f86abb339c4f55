/** When a waiting job starts: the likely time first, then the time by which limits say that it will have. */

import type { ReactNode } from "react";
import type { Estimate, Job } from "../../../src/server/api";
import { Clock, Countdown } from "../ui/Time";

/** Clocks show minutes. */
export const SAME_TIME_MS = 60_000;

interface Starts {
  readonly best: string | null;
  /** `best` goes by finished jobs, and not by limits. */
  readonly isGuess: boolean;
  readonly by: string | null;
}

export function startsOf(likely: string | null, byLimits: string | null): Starts {
  if (!likely) return { best: byLimits, isGuess: false, by: null };
  if (!byLimits) return { best: likely, isGuess: true, by: null };
  const leadMs = Date.parse(byLimits) - Date.parse(likely);
  if (Math.abs(leadMs) < SAME_TIME_MS) return { best: likely, isGuess: false, by: null };
  return { best: likely, isGuess: true, by: leadMs > 0 ? byLimits : null };
}

/** For a cell of a table. */
export function StartTime({ job }: { job: Pick<Job, "likelyStart" | "estimatedStart"> }): ReactNode {
  const { best, isGuess, by } = startsOf(job.likelyStart, job.estimatedStart);
  if (!best) return <span className="muted">Unknown</span>;
  return (
    <>
      <div>
        {isGuess && "Likely "}
        <Clock at={best} />
      </div>
      <div className="muted small">
        <Countdown to={best} />
        {by && (
          <>
            , by <Clock at={by} />
          </>
        )}
      </div>
    </>
  );
}

/** What follows the best time: what it rests on, and the later one. */
export function StartBasis({
  estimate: { likelyStart, start, assumption },
}: {
  estimate: Estimate;
}): ReactNode {
  const { isGuess, by } = startsOf(likelyStart, start);
  if (!isGuess) return assumption;
  return (
    <>
      going by finished jobs
      {by && (
        <>
          ; by <Clock at={by} /> {assumption}
        </>
      )}
    </>
  );
}

export function StartSentence({ estimate }: { estimate: Estimate }): ReactNode {
  const { best, isGuess } = startsOf(estimate.likelyStart, estimate.start);
  return (
    <>
      <strong>
        {isGuess ? "Likely" : "Expected"} start:{" "}
        {best ? (
          <>
            <Clock at={best} /> (<Countdown to={best} />)
          </>
        ) : (
          "unknown"
        )}
      </strong>
      , <StartBasis estimate={estimate} />.
    </>
  );
}
