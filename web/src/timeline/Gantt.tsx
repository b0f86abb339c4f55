import { type CSSProperties, type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import { formatAmount, GPU } from "../../../src/engine/resources/units";
import type { TimelineJob } from "../../../src/server/api";
import { useNow } from "../clock";
import { formatClock, percentOf } from "../format";
import { jobPath } from "../paths";
import { useQueueHues } from "../queues/QueueDot";
import { describeRequest } from "../resources";
import { type Axis, axisAround, type Span } from "./axis";
import { layOut } from "./layout";
import type { NodeRow } from "./rows";

/** Below this height a block has no room for its name. */
const LABEL_PX = 14;

function along(axis: Axis, time: number): string {
  return percentOf(time - axis.from, axis.to - axis.from);
}

/** Whether labels at the two times would overlap. */
function isBeside(axis: Axis, time: number, other: number): boolean {
  return Math.abs(time - other) < (axis.to - axis.from) / 20;
}

function describeTenancy(job: TimelineJob, now: number): string {
  const verb = job.state === "running" ? "running since" : "expected at";
  const end = job.end ? `until ${formatClock(Date.parse(job.end), now)}` : "end unknown";
  const request = describeRequest({ resources: job.resources, replicas: job.placement.length });
  return `${job.name}, ${request} in ${job.queue}, ${verb} ${formatClock(Date.parse(job.start), now)}, ${end}`;
}

interface NodeLaneProps {
  row: NodeRow;
  resource: string;
  axis: Axis;
  isAlone: boolean;
}

function NodeLane({ row, resource, axis, isAlone }: NodeLaneProps): ReactNode {
  const { node, capacity, tenancies, deviceNumbers } = row;
  const now = useNow();
  const hueOf = useQueueHues();
  const blocks = useMemo(() => layOut(tenancies, capacity), [tenancies, capacity]);
  const units = resource === GPU ? capacity : 8;
  const heightPx = isAlone
    ? Math.min(560, Math.max(160, units * 44))
    : Math.min(128, Math.max(40, units * 16));
  return (
    <section className="gantt-row" aria-label={node.name} style={{ height: heightPx }}>
      {isAlone && deviceNumbers ? (
        <div className="gantt-devices muted" aria-hidden>
          {deviceNumbers.map((device) => (
            <span key={device}>GPU {device}</span>
          ))}
        </div>
      ) : (
        <div className="gantt-node">
          <p className="name truncate" title={node.name}>
            {node.name}
          </p>
          <p className="muted">
            {formatAmount(resource, node.used[resource] ?? 0)} of {formatAmount(resource, capacity)} in use
          </p>
        </div>
      )}
      <div className="gantt-lane">
        {blocks
          .filter(({ tenancy }) => tenancy.start < axis.to && tenancy.end > axis.from)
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
                key={`${job.id} ${from}`}
                href={jobPath(job.id)}
                className={`gantt-block ${job.state}${job.end ? "" : " endless"}`}
                style={style}
                title={label}
                aria-label={label}
              >
                {((to - from) / capacity) * heightPx >= LABEL_PX && (
                  <span className="truncate">{job.name}</span>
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
  span: Span;
  /** The server has one node, which may then fill the page. */
  isAlone: boolean;
}

export function Gantt({ rows, resource, span, isAlone }: GanttProps): ReactNode {
  const now = useNow();
  const axis = axisAround(now, span);
  return (
    <div className="table-scroll">
      <div className={isAlone && rows[0]?.deviceNumbers ? "gantt by-device" : "gantt"}>
        <div className="gantt-axis" aria-hidden>
          {axis.ticks.map((tick) => (
            <span key={tick} className="gantt-tick" style={{ left: along(axis, tick) }}>
              {!isBeside(axis, tick, now) && <span>{formatClock(tick, now)}</span>}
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
    </div>
  );
}
