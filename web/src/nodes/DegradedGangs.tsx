import type { ReactNode } from "react";
import type { Topology } from "../../../src/server/api";
import { formatCount } from "../format";
import { JobName } from "../jobs/cells";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";

export function DegradedGangs({ degraded: { total, jobs } }: Pick<Topology, "degraded">): ReactNode {
  if (total === 0) return null;
  const count = total > jobs.length ? `The oldest ${jobs.length} of ${formatCount(total)}` : total;
  return (
    <Card title="Degraded gangs" aside={<Badge tone="stop">{count}</Badge>}>
      <ul className="degraded">
        {jobs.map((job) => (
          <li key={job.id}>
            <JobName job={job} />
            <p>{job.pods?.trouble}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
