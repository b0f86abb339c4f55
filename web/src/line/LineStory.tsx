import { CalendarClock, Hand } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Line, LineEntry } from "../../../src/server/api";
import { SAME_TIME_MS, startsOf } from "../jobs/StartTime";
import { jobPath } from "../paths";
import { Callout } from "../ui/Callout";
import { Clock, Countdown, Elapsed } from "../ui/Time";

function HeadLink({ head }: { head: { job: string; name: string } }): ReactNode {
  return (
    <Link href={jobPath(head.job)} className="name">
      {head.name}
    </Link>
  );
}

/** Why the job's row gives other times than its reservation, if it does. */
function OtherStarts({ at, job }: { at: string; job: LineEntry | undefined }): ReactNode {
  const { estimatedStart = null, likelyStart = null } = job ?? {};
  const isDelayed = estimatedStart && Date.parse(estimatedStart) - Date.parse(at) >= SAME_TIME_MS;
  const { best, isGuess } = startsOf(likelyStart, estimatedStart);
  return (
    <>
      {isDelayed && (
        <p>
          <strong>
            By limits it starts later, at <Clock at={estimatedStart} />
          </strong>
          , because jobs that wait already will get their turn before it.
        </p>
      )}
      {isGuess && best && (
        <p>
          Going by how long finished jobs really ran, it is likely to start about <Clock at={best} />.
        </p>
      )}
    </>
  );
}

/** Says in a sentence what shapes the line just now, if one job does. */
export function LineStory({ line: { queue, jobs } }: { line: Line }): ReactNode {
  const { holder, reservation } = queue;
  return (
    <>
      {holder && (
        <Callout tone="stop" icon={Hand}>
          <HeadLink head={holder} /> has held the line for <Elapsed since={holder.since} />.{" "}
          {holder.until ? (
            <>
              Unless it starts first, the window widens at <Clock at={holder.until} /> and the next job is
              tried.
            </>
          ) : (
            "The jobs that it blocks wait until it starts."
          )}
        </Callout>
      )}
      {reservation && (
        <Callout tone="plan" icon={CalendarClock}>
          <HeadLink head={reservation} /> has reserved room{" "}
          {reservation.at ? (
            <>
              for <Clock at={reservation.at} /> (<Countdown to={reservation.at} />
              ), when it fits if running jobs use their limits. Jobs behind it pass only if they don't delay
              it. A job that gets its turn first, in this queue or another, still can.
              <OtherStarts at={reservation.at} job={jobs.find(({ id }) => id === reservation.job)} />
            </>
          ) : (
            "for an unknown time, since running jobs have no limits. Jobs behind it may pass, but cannot starve it."
          )}
        </Callout>
      )}
    </>
  );
}
