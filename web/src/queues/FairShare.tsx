import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeSetting } from "../../../src/engine/explain/wording";
import { ROOT_QUEUE } from "../../../src/engine/queues/defaults";
import { describeResourceTime } from "../../../src/engine/resources/units";
import type { PastUse } from "../../../src/server/api";
import { LIVE } from "../api/cache";
import { request } from "../api/request";
import { formatCount, percentOf } from "../format";
import { queuePath } from "../paths";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import type { Definition } from "./tree";

type Among = "users" | "queues";
type Sharer = PastUse["sharers"][number];

const MOST_SHOWN = 10;

const WORDS = {
  users: {
    rule: "Within a priority, the user who has used least goes first.",
    exception: "has a job that goes first: it has a higher priority, or holds the line or a reservation.",
  },
  queues: {
    rule: "Within a priority, the queue that has used least for its weight goes first, after any job within an explicit deserved amount or a guarantee.",
    exception: "goes first: it has a higher priority.",
  },
} as const;

/** The one whose turn it is, then those that wait, as far as there is room. They keep their order. */
function worthShowing({ sharers, next }: PastUse): Sharer[] {
  const interest = ({ name, waits }: Sharer): number => Number(waits) + Number(name === next);
  const shown = new Set(sharers.toSorted((a, b) => interest(b) - interest(a)).slice(0, MOST_SHOWN));
  return sharers.filter((sharer) => shown.has(sharer));
}

interface RowProps {
  sharer: Sharer;
  among: Among;
  isNext: boolean;
  most: number;
}

function SharerRow({ sharer, among, isNext, most }: RowProps): ReactNode {
  const { name, weight, waits, resource, seconds, use } = sharer;
  return (
    <li data-tone={isNext ? "good" : waits ? "accent" : "neutral"}>
      {among === "queues" ? (
        <Link href={queuePath(name)} className="name">
          {name}
        </Link>
      ) : (
        <span className="name">{name}</span>
      )}
      <div className="meter">
        <span style={{ width: percentOf(use, most) }} />
      </div>
      <span>
        {describeResourceTime(resource ?? undefined, seconds)}
        {among === "queues" && <span className="muted"> at weight {weight}</span>}
      </span>
      {isNext ? (
        <Badge tone="good">Next</Badge>
      ) : (
        <span className="muted">{waits ? "Waits" : "None in line"}</span>
      )}
    </li>
  );
}

/** Who has used how much, and whose turn it is. It shows nothing where past use orders nothing. */
export function FairShare({ queue, among }: { queue: string; among: Among }): ReactNode {
  const { data } = useQuery({
    queryKey: [LIVE, "past-use", queue],
    queryFn: () => request("GET /queues/:name/past-use", { param: queue }),
  });
  if (!data?.halfLife) return null;
  const { sharers, next, halfLife } = data;
  const shown = worthShowing(data);
  const waiting = sharers.filter(({ waits }) => waits);
  const isOutOfTurn = waiting.some(({ name, use }) => name === next && use > (waiting[0]?.use ?? 0));
  return (
    <div className="fair-share">
      <p className="muted">
        {among === "users" && <strong className="name">Fair share. </strong>}
        {WORDS[among].rule} Use halves every {describeSetting(halfLife)}.
      </p>
      <ol aria-label={`Past use by ${among}`}>
        {shown.map((sharer) => (
          <SharerRow
            key={sharer.name}
            sharer={sharer}
            among={among}
            isNext={sharer.name === next}
            most={shown.at(-1)?.use ?? 0}
          />
        ))}
      </ol>
      {sharers.length > shown.length && (
        <p className="muted">and {formatCount(sharers.length - shown.length)} more</p>
      )}
      {isOutOfTurn && (
        <p>
          <bdi className="name">{waiting[0]?.name}</bdi> has used less, but <bdi className="name">{next}</bdi>{" "}
          {WORDS[among].exception}
        </p>
      )}
    </div>
  );
}

/** One for each of these parents that shares between its children by past use. */
export function FairShareCards({ levels }: { levels: readonly Definition[] }): ReactNode {
  return levels
    .filter(({ fairShare }) => fairShare === "past-use")
    .map(({ name }) => (
      <Card
        key={name}
        title={name === ROOT_QUEUE ? "Fair share between queues" : `Fair share within ${name}`}
      >
        <FairShare queue={name} among="queues" />
      </Card>
    ));
}
