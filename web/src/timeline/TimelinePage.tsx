import { ChartGantt, SearchX } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import type { Timeline } from "../../../src/server/api";
import { useQueues, useTimeline } from "../api/queries";
import { useNow } from "../clock";
import { SubmitHint } from "../jobs/SubmitHint";
import { queuePath } from "../paths";
import { QueueDot } from "../queues/QueueDot";
import { QueueFilter } from "../queues/QueueFilter";
import { mainResources, resourceLabel } from "../resources";
import { Page } from "../ui/Page";
import { Pager } from "../ui/Pager";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Segmented } from "../ui/Segmented";
import { useAddressFields } from "../ui/useAddressFields";
import { axisAround, fittingSpan, SPANS } from "./axis";
import { Gantt } from "./Gantt";
import { NotDrawn } from "./NotDrawn";
import { RunList } from "./RunList";
import { nodeRows } from "./rows";
import { sortRuns } from "./runs";
import "./timeline.css";

const NODES_PER_PAGE = 20;
const MOST_IN_LEGEND = 16;
const SPAN_OPTIONS = SPANS.map(({ value }) => ({ value, label: value }));

function Legend({ timeline }: { timeline: Timeline }): ReactNode {
  const queues = [...new Set(timeline.jobs.map((job) => job.queue))].sort().slice(0, MOST_IN_LEGEND);
  return (
    <header>
      <ul className="legend" aria-label="Queues shown">
        {queues.map((queue) => (
          <li key={queue}>
            <QueueDot queue={queue} />
            <Link href={queuePath(queue)} className="name">
              {queue}
            </Link>
          </li>
        ))}
      </ul>
      <ul className="legend" aria-label="Legend">
        <li>
          <span className="swatch gantt-block running" /> Running
        </li>
        <li>
          <span className="swatch gantt-block running stopping" /> Being stopped
        </li>
        <li>
          <span className="swatch gantt-block pending" /> Forecast
        </li>
        <li>
          <span className="swatch gantt-block running endless" /> End unknown
        </li>
      </ul>
    </header>
  );
}

function TimelineView({
  timeline,
  resources,
}: {
  timeline: Timeline;
  resources: readonly string[];
}): ReactNode {
  const [fields, setFields] = useAddressFields();
  const [nodeSearch, setNodeSearch] = useState("");
  const [offset, setOffset] = useState(0);
  // Chosen once there is something to go by, so that the scale does not jump as jobs come and go.
  const hasJobs = timeline.jobs.length > 0;
  const [firstSeen, setFirstSeen] = useState(timeline);
  if (hasJobs && firstSeen.jobs.length === 0) setFirstSeen(timeline);

  const span = SPANS.find(({ value }) => value === fields.get("span")) ?? fittingSpan(firstSeen);
  const resource =
    resources.find((name) => name === fields.get("resource")) ??
    resources.find((name) => firstSeen.jobs.some((job) => job.resources[name])) ??
    resources[0] ??
    "";
  const allRows = useMemo(() => nodeRows(timeline, resource), [timeline, resource]);
  const rows = allRows.filter(({ node }) =>
    node.name.toLowerCase().includes(nodeSearch.trim().toLowerCase()),
  );
  const page = rows.slice(offset, offset + NODES_PER_PAGE);
  const axis = axisAround(useNow(), span);
  const runs = sortRuns(timeline.jobs, { resource, allRows, page, until: axis.to });

  return (
    <>
      <div className="row">
        <QueueFilter value={fields.get("queue") ?? ""} onChange={(queue) => setFields({ queue })} />
        {timeline.nodes.length > 1 && (
          <input
            className="input"
            aria-label="Find nodes"
            placeholder="Find nodes"
            value={nodeSearch}
            onChange={(event) => setNodeSearch(event.target.value)}
          />
        )}
        <Segmented
          label="Resource"
          options={resources.map((value) => ({ value, label: resourceLabel(value) }))}
          value={resource}
          onChange={(value) => setFields({ resource: value })}
        />
        <Segmented
          label="Time ahead"
          options={SPAN_OPTIONS}
          value={span.value}
          onChange={(value) => setFields({ span: value })}
        />
      </div>
      <div className="card">
        {!hasJobs && (
          <Placeholder icon={ChartGantt} title="Nothing is running or expected to start">
            {timeline.omitted === 0 && <SubmitHint />}
          </Placeholder>
        )}
        {hasJobs && rows.length === 0 && (
          <Placeholder icon={SearchX} title="No node matches">
            Try a part of its name, or another resource.
          </Placeholder>
        )}
        {hasJobs && rows.length > 0 && (
          <>
            <Legend timeline={timeline} />
            <Gantt rows={page} resource={resource} axis={axis} isAlone={timeline.nodes.length === 1} />
            <Pager
              noun="nodes"
              offset={offset}
              size={NODES_PER_PAGE}
              total={rows.length}
              onChange={setOffset}
            />
          </>
        )}
        <NotDrawn runs={runs} resource={resource} omitted={timeline.omitted} />
      </div>
      {hasJobs && (
        <p className="muted small">
          The forecast holds {timeline.assumption}. A waiting job may yet get other nodes or GPUs than it is
          drawn on.
        </p>
      )}
      {runs.drawn.length > 0 && <RunList jobs={runs.drawn} />}
    </>
  );
}

export function TimelinePage(): ReactNode {
  const [fields] = useAddressFields();
  const timeline = useTimeline(fields.get("queue") ?? "");
  const resources = mainResources(useQueues().data?.capacity ?? {});
  return (
    <Page title="Timeline" summary="What runs where now, and what the strategies will start next.">
      <Loaded query={timeline} what="the timeline">
        {(data) => <TimelineView timeline={data} resources={resources} />}
      </Loaded>
    </Page>
  );
}
