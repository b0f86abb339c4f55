import type { ReactNode } from "react";
import type { TimelineJob } from "../../../src/server/api";
import { countOf } from "../format";
import { resourceLabel } from "../resources";
import type { SortedRuns } from "./runs";

/** "3 jobs and 1 rerun" */
function count(runs: readonly TimelineJob[]): string {
  const distinct = (rerun: boolean): number =>
    new Set(runs.filter((run) => run.rerun === rerun).map(({ id }) => id)).size;
  const [jobs, reruns] = [distinct(false), distinct(true)];
  return [jobs && countOf(jobs, "job"), reruns && countOf(reruns, "rerun")].filter(Boolean).join(" and ");
}

interface NotDrawnProps {
  runs: SortedRuns;
  resource: string;
  /** Those that the server did not list. */
  omitted: number;
}

export function NotDrawn({ runs, resource, omitted }: NotDrawnProps): ReactNode {
  const groups = [
    [count(runs.otherResource), `without ${resourceLabel(resource)}. Choose another resource.`],
    [count(runs.later), "beyond the time shown. Choose a longer one."],
    [count(runs.otherNodes), "on nodes that are not on this page."],
    [count(runs.noRoom), "on a node or GPU that is gone, or that another job is drawn on."],
    [omitted > 0 && countOf(omitted, "job"), "with no known start, or too far down the lines."],
  ].filter(([amount]) => amount);
  if (groups.length === 0) return null;
  return (
    <div className="not-drawn">
      <h3>Not drawn</h3>
      <ul className="muted" aria-label="Not drawn">
        {groups.map(([amount, why]) => (
          <li key={String(why)}>
            <strong>{amount}</strong> {why}
          </li>
        ))}
      </ul>
    </div>
  );
}
