import { CalendarClock, Hand } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatAmount } from "../../../src/engine/resources/units";
import type { Queue, QueueList } from "../../../src/server/api";
import { formatCount } from "../format";
import { jobPath, queuePath } from "../paths";
import { resourceLabel } from "../resources";
import { Badge } from "../ui/Badge";
import { Countdown, Elapsed } from "../ui/Time";
import { QueueDot } from "./QueueDot";
import { describeQuota, QuotaMeter, type QuotaProps } from "./QuotaMeter";
import { lineagesIn, type TreeRow, treeRows } from "./tree";

function LineState({ queue }: { queue: Queue }): ReactNode {
  const { holder, reservation } = queue;
  if (queue.problem) {
    return (
      <>
        <Badge tone="stop">Stopped</Badge> <span className="small">{queue.problem}</span>
      </>
    );
  }
  if (queue.closed) return <Badge tone="neutral">Closed</Badge>;
  const head = holder ?? reservation;
  if (!head) return null;
  const time = holder ? holder.until : reservation?.at;
  return (
    <>
      <Badge tone={holder ? "stop" : "plan"}>
        {holder ? <Hand /> : <CalendarClock />}
        {holder ? "Line held" : "Reservation"}
      </Badge>
      <div className="line-state muted small">
        <Link href={jobPath(head.job)} className="truncate">
          {head.name}
        </Link>
        {time && (
          <span>
            {holder ? "yields" : "room"} <Countdown to={time} />
          </span>
        )}
      </div>
    </>
  );
}

function QueueName({ queue, guides }: TreeRow): ReactNode {
  const isLeaf = queue.children.length === 0;
  return (
    <div className="tree-cell">
      {guides.map(({ below, shape }) => (
        <span key={below} className={`tree-guide ${shape}`} />
      ))}
      <div className="tree-name">
        {isLeaf ? <QueueDot queue={queue.name} /> : <span className="queue-dot branch" />}
        <Link href={queuePath(queue.name)} className="name truncate">
          {queue.name}
        </Link>
        <span className="muted small">
          {isLeaf ? queue.strategy : `weight ${queue.definition.weight ?? 1}`}
          {queue.definition.fairShare === "past-use" && " · fair share"}
        </span>
        {queue.parent && <span className="visually-hidden">under {queue.parent}</span>}
      </div>
    </div>
  );
}

interface QueueTreeProps {
  list: QueueList;
  /** Show only the queues below this one. */
  under?: string;
  resource: string;
}

export function QueueTree({ list, under, resource }: QueueTreeProps): ReactNode {
  const lineageOf = lineagesIn(list);
  const quotaOf = (queue: Queue): QuotaProps => ({ queue, resource, lineage: lineageOf(queue.name) });
  return (
    <div className="table-scroll">
      <table className="table stacks queue-tree">
        <thead>
          <tr>
            <th scope="col">Queue</th>
            <th scope="col" className="number">
              {resourceLabel(resource)}
            </th>
            <th scope="col">Use against quota</th>
            <th scope="col" className="number">
              Running
            </th>
            <th scope="col" className="number">
              Waiting
            </th>
            <th scope="col" className="number optional">
              Longest wait
            </th>
            <th scope="col">Head of the line</th>
          </tr>
        </thead>
        <tbody>
          {treeRows(list.queues, under).map(({ queue, guides }) => (
            <tr key={queue.name}>
              <th scope="row">
                <QueueName queue={queue} guides={guides} />
              </th>
              <td className="number" data-label={resourceLabel(resource)}>
                <strong>{formatAmount(resource, queue.allocated[resource] ?? 0)}</strong>
              </td>
              <td className="quota-cell">
                <QuotaMeter {...quotaOf(queue)} capacity={list.capacity[resource] ?? 0} />
                <span className="muted small">{describeQuota(quotaOf(queue))}</span>
              </td>
              <td className="number" data-label="Running">
                {formatCount(queue.running)}
              </td>
              <td className="number" data-label="Waiting">
                {formatCount(queue.waiting)}
              </td>
              <td className="number optional muted">
                {queue.oldestWaiting && <Elapsed since={queue.oldestWaiting} />}
              </td>
              <td className="state-cell">
                <LineState queue={queue} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
