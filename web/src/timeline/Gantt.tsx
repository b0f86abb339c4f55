import type { CSSProperties, ReactNode } from "react";
import { Link } from "wouter";
import { formatAmount, GPU } from "../../../src/engine/resources/units";
import type { TimelineJob } from "../../../src/server/api";
import { useNow } from "../clock";
import { formatClock, percentOf } from "../format";
import { jobPath } from "../paths";
import { useQueueHues } from "../queues/QueueDot";
import type { Axis } from "./axis";
import type { NodeRow } from "./rows";
import { keyOf, phaseOf, requestOf } from "./runs";

/** Below this height a block has no room for its name. */
const LABEL_PX = 14;
const LEAST_GPU_PX = 18;
/** The part of the axis that a label must keep from "Now", on a wide screen and on a narrow one. */
const CLEAR_OF_NOW = { wide: 0.05, narrow: 0.2 };

function along(axis: Axis, time: number): string {
  return percentOf(time - axis.from, axis.to - axis.from);
}

/** How far apart two times are, as a part of the axis. */
function distance(axis: Axis, time: number, other: number): number {
  return Math.abs(time - other) / (axis.to - axis.from);
}

function describeTenancy(job: TimelineJob, now: number): string {
  const until = job.end ? `until ${formatClock(Date.parse(job.end), now)}` : "end unknown";
  const start = `${phaseOf(job).verb} ${formatClock(Date.parse(job.start), now)}`;
  return `${job.name}, ${requestOf(job)} in ${job.queue}, ${start}, ${job.stopping ? "being stopped" : until}`;
}

function blockClass({ state, end, stopping }: TimelineJob): string {
  return ["gantt-block", state, !end && "endless", stopping && "stopping"].filter(Boolean).join(" ");
}

interface NodeLaneProps {
  row: NodeRow;
  resource: string;
  axis: Axis;
  isAlone: boolean;
}

function NodeLane({ row, resource, axis, isAlone }: NodeLaneProps): ReactNode {
  const { node, capacity, blocks, gpus } = row;
  const now = useNow();
  const hueOf = useQueueHues();
  const units = resource === GPU ? capacity : 8;
  const heightPx = isAlone
    ? Math.min(Math.max(560, gpus.length * LEAST_GPU_PX), Math.max(160, units * 44))
    : Math.min(128, Math.max(40, units * 16));
  return (
    <section className="gantt-row" aria-label={node.name} style={{ height: heightPx }}>
      {gpus.length > 0 ? (
        <ul className="gantt-devices muted" aria-label="GPUs">
          {gpus.map(({ index, note }) => (
            <li key={index} data-tone={note ? "stop" : undefined}>
              GPU {index}
            </li>
          ))}
        </ul>
      ) : (
        <div className="gantt-node">
          <p className="name">{node.name}</p>
          <p className="muted">
            {formatAmount(resource, node.used[resource] ?? 0)} of {formatAmount(resource, capacity)} in use
          </p>
        </div>
      )}
      <div className="gantt-lane">
        {gpus.map(
          ({ index, note }, place) =>
            note && (
              <p
                key={index}
                className="gantt-outage"
                style={{ top: percentOf(place, capacity), height: percentOf(1, capacity) }}
              >
                <span className="truncate">{note.replace(/^It/, `GPU ${index}`)}</span>
              </p>
            ),
        )}
        {blocks
          .filter(({ tenancy }) => tenancy.start < axis.to)
          .map(({ tenancy: { job, start, end }, from, to }) => {
            const label = describeTenancy(job, now);
            const style = {
              left: along(axis, start),
              right: percentOf(axis.to - end, axis.to - axis.from),
              top: percentOf(from, capacity),
              height: percentOf(to - from, capacity),
              "--hue": hueOf(job.queue),
            } as CSSProperties;
            return (
              <Link
                key={`${keyOf(job)} ${from}`}
                href={jobPath(job.id)}
                className={blockClass(job)}
                style={style}
                title={label}
                aria-label={label}
              >
                {((to - from) / capacity) * heightPx >= LABEL_PX && (
                  <span className="truncate">
                    {job.name}
                    {job.rerun && " (again)"}
                  </span>
                )}
              </Link>
            );
          })}
      </div>
    </section>
  );
}

interface GanttProps {
  rows: readonly NodeRow[];
  resource: string;
  axis: Axis;
  /** The server has one node, which may then fill the page. */
  isAlone: boolean;
}

export function Gantt({ rows, resource, axis, isAlone }: GanttProps): ReactNode {
  const now = useNow();
  return (
    <div className={rows[0]?.gpus.length ? "gantt by-device" : "gantt"}>
      <div className="gantt-axis" aria-hidden>
        {axis.ticks.map((tick) => (
          <span key={tick} className="gantt-tick" style={{ left: along(axis, tick) }}>
            {distance(axis, tick, now) > CLEAR_OF_NOW.wide && (
              <span data-crowded={distance(axis, tick, now) < CLEAR_OF_NOW.narrow || undefined}>
                {formatClock(tick, now)}
              </span>
            )}
          </span>
        ))}
        <span className="gantt-tick now" style={{ left: along(axis, now) }}>
          <span>Now</span>
        </span>
      </div>
      {rows.map((row) => (
        <NodeLane key={row.node.name} row={row} resource={resource} axis={axis} isAlone={isAlone} />
      ))}
    </div>
  );
}
