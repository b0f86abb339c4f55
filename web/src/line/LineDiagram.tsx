import { Hand } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { CPU, describeAmount, formatAmount } from "../../../src/engine/resources/units";
import type { Line, LineEntry, QueueList } from "../../../src/server/api";
import { countOf, formatCount, percentOf } from "../format";
import { jobPath } from "../paths";
import { mainResources, resourceLabel } from "../resources";
import type { Tone } from "../ui/Badge";
import { Clock, Countdown } from "../ui/Time";
import { AgedPriority } from "./AgedPriority";
import { standingOf, urgentPriority, type Zone, type ZoneKind, zonesOf } from "./standing";

const ZONE_TONES: Readonly<Record<ZoneKind, Tone>> = {
  tried: "warn",
  window: "good",
  urgent: "stop",
  ageing: "warn",
  reserved: "plan",
  passing: "accent",
  blocked: "neutral",
  out: "neutral",
};

function ZoneTitle({ zone, line: { queue, tried } }: { zone: Zone; line: Line }): ReactNode {
  const reservedFor = queue.reservation?.at;
  const titles: Record<ZoneKind, ReactNode> = {
    tried: queue.holder ? "Tried" : "Tried, and skipped until they fit",
    window: `Window: ${countOf(tried, "job")} tried`,
    urgent: `Urgent: priority ${urgentPriority(queue)} and up`,
    ageing: "Skipped, and gaining priority",
    reserved: <>Reserved {reservedFor && <Clock at={reservedFor} />}</>,
    passing: "May pass, if they don't delay it",
    blocked: "Not tried, even if they fit",
    out: queue.closed ? "Queue closed" : "Out of line",
  };
  return <p className="zone-title">{titles[zone.kind]}</p>;
}

function Barrier({ until }: { until: string | null }): ReactNode {
  return (
    <div className="barrier" data-tone="stop">
      <Hand />
      {until && (
        <span className="small">
          widens <Countdown to={until} />
        </span>
      )}
    </div>
  );
}

function sizeOf(entry: LineEntry, resource: string): number {
  return (entry.resources[resource] ?? 0) * entry.replicas;
}

/** What the head of the line lacks is what the picture should be about. */
function contestedResource(line: Line, list: QueueList): string {
  const resources = mainResources(list.capacity);
  const lacked = line.jobs
    .map((entry) => entry.reason?.resource)
    .find((name) => name && resources.includes(name));
  const asked = resources.find((name) => line.jobs.some((entry) => sizeOf(entry, name) > 0));
  return lacked ?? asked ?? CPU;
}

/**
 * The head of a line, with each job as tall as its request. The table below has the same facts in words, so
 * this is one image to a screen reader and adds no tab stops.
 */
export function LineDiagram({ line, list }: { line: Line; list: QueueList }): ReactNode {
  const { queue, jobs } = line;
  const resource = contestedResource(line, list);
  const capacity = list.capacity[resource] ?? 0;
  const free = list.free[resource] ?? 0;
  const tallest = Math.max(free, ...jobs.map((entry) => Math.min(capacity, sizeOf(entry, resource))));
  const showsUsers = queue.definition.fairShare === "past-use";
  const freeLabel = `${describeAmount(resource, free)} free`;

  function station(entry: LineEntry): ReactNode {
    const size = sizeOf(entry, resource);
    return (
      <div key={entry.id} className="station-slot">
        <Link
          href={jobPath(entry.id)}
          className="station"
          tabIndex={-1}
          data-tone={standingOf(entry, queue).tone}
          title={`${entry.name}\n${entry.reason?.message ?? ""}`}
        >
          <span className="station-plot">
            <span className="station-bar" style={{ height: percentOf(size, tallest) }}>
              <span>{formatAmount(resource, size)}</span>
            </span>
          </span>
          <span className="station-stop">
            <span className="position">{entry.position}</span>
          </span>
          <span className="station-name">{entry.name}</span>
          {showsUsers && <span className="station-user truncate">{entry.user}</span>}
          <span className="muted">
            <AgedPriority entry={entry} prefix="p" />
          </span>
        </Link>
        {entry.id === queue.holder?.job && <Barrier until={queue.holder.until} />}
      </div>
    );
  }

  return (
    <div
      className="line-diagram"
      role="img"
      aria-label={`The first ${countOf(jobs.length, "job")} in line, by the ${resourceLabel(resource)} they ask for. ${freeLabel}.`}
    >
      <div className="line-axis">
        <p className="muted">{resourceLabel(resource)} asked</p>
        <div className="station-plot">
          <span className="free-level" style={{ bottom: percentOf(free, tallest) }}>
            <span>{formatAmount(resource, free)} free</span>
          </span>
        </div>
      </div>
      <div className="line-track">
        {zonesOf(line).map((zone) => (
          <div key={zone.entries[0]?.id} className={`zone ${zone.kind}`} data-tone={ZONE_TONES[zone.kind]}>
            <ZoneTitle zone={zone} line={line} />
            <div className="zone-stations">{zone.entries.map(station)}</div>
          </div>
        ))}
        {line.total > jobs.length && (
          <p className="line-rest muted">{formatCount(line.total - jobs.length)} more</p>
        )}
      </div>
    </div>
  );
}
