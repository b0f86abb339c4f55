import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { QueueList } from "../../../src/server/api";
import { PAGE_SIZE, useLine, useStrategies } from "../api/queries";
import { SubmitHint } from "../jobs/SubmitHint";
import { FairShare } from "../queues/FairShare";
import { Card } from "../ui/Card";
import { Pager } from "../ui/Pager";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { LineDiagram } from "./LineDiagram";
import { LineStory } from "./LineStory";
import { LineTable } from "./LineTable";
import { RunningJobs } from "./RunningJobs";
import "./line.css";

export function QueueLine({ name, list }: { name: string; list: QueueList }): ReactNode {
  const [offset, setOffset] = useState(0);
  const head = useLine(name, 0);
  const page = useLine(name, offset).data;
  const rule = useStrategies().find((strategy) => strategy.name === head.data?.queue.strategy)?.description;
  return (
    <>
      <Card title="The line" aside={<p className="muted">{rule}</p>}>
        <Loaded query={head} what="the line">
          {(line) =>
            line.total === 0 ? (
              <Placeholder icon={CircleCheck} tone="good" title="Nothing is waiting">
                <SubmitHint queue={name} />
              </Placeholder>
            ) : (
              <div className="card-body stack">
                <LineDiagram line={line} list={list} />
                <LineStory line={line} />
              </div>
            )
          }
        </Loaded>
        <FairShare queue={name} among="users" />
        <RunningJobs queue={name} />
      </Card>
      {page && page.total > 0 && (
        <div className="card">
          <LineTable line={page} offset={offset} />
          <Pager noun="jobs" offset={offset} size={PAGE_SIZE} total={page.total} onChange={setOffset} />
        </div>
      )}
    </>
  );
}
