import type { ReactNode } from "react";
import type { Line } from "../../../src/server/api";
import { formatCount } from "../format";
import { JobName, JobRequest } from "../jobs/cells";
import { JobActions } from "../jobs/JobActions";
import { StartTime } from "../jobs/StartTime";
import { Badge } from "../ui/Badge";
import { Elapsed } from "../ui/Time";
import { useStillRows } from "../ui/useStillRows";
import { AgedPriority } from "./AgedPriority";
import { standingOf } from "./standing";

export function LineTable({ line, offset }: { line: Line; offset: number }): ReactNode {
  const { rows, areaProps, rowProps } = useStillRows(line.jobs, String(offset));
  return (
    <div className="table-scroll" {...areaProps}>
      <table className="table stacks line-table" aria-label="Waiting jobs">
        <thead>
          <tr>
            <th scope="col">Place</th>
            <th scope="col">Job</th>
            <th scope="col">Request</th>
            <th scope="col" className="number">
              Priority
            </th>
            <th scope="col" className="number optional">
              Waited
            </th>
            <th scope="col">Why it waits</th>
            <th scope="col">Start</th>
            <th scope="col">
              <span className="visually-hidden">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map((entry) => {
            const { text, tone } = standingOf(entry, line.queue);
            return (
              <tr key={entry.id} {...rowProps(entry)}>
                <td data-tone={tone}>
                  <span className="position">{entry.position && formatCount(entry.position)}</span>
                </td>
                <th scope="row">
                  <JobName job={entry} />
                </th>
                <td className="tight">
                  <JobRequest job={entry} />
                </td>
                <td className="number" data-label="Priority">
                  <AgedPriority entry={entry} />
                </td>
                <td className="number optional muted">
                  <Elapsed since={entry.submittedAt} />
                </td>
                <td className="reason-cell">
                  <Badge tone={tone}>{text}</Badge> <span className="muted">{entry.reason?.message}</span>
                </td>
                <td className="tight start-cell">
                  <StartTime job={entry} />
                </td>
                <td>
                  <JobActions job={entry} compact />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
