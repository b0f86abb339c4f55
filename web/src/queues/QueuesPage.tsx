import { Plus, SlidersHorizontal, Terminal } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { ROOT_QUEUE } from "../../../src/engine/queues/defaults";
import { formatAmount } from "../../../src/engine/resources/units";
import type { Queue, QueueList } from "../../../src/server/api";
import { useQueues } from "../api/queries";
import { useServer } from "../api/session";
import { countOf, formatCount, percentOf } from "../format";
import { SubmitHint } from "../jobs/SubmitHint";
import { jobsPath } from "../paths";
import { mainResources, resourceLabel } from "../resources";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Stat } from "../ui/Stat";
import { FairShareCards } from "./FairShare";
import { QueueDialog } from "./QueueDialog";
import { QuotaCard } from "./QuotaCard";
import { SettingsCard } from "./SettingsCard";
import type { Definition } from "./tree";
import "./queues.css";

function total(list: QueueList, count: (queue: Queue) => number): number {
  return list.queues.reduce((sum, queue) => sum + (queue.parent === null ? count(queue) : 0), 0);
}

function Overview({ list }: { list: QueueList }): ReactNode {
  const running = total(list, (queue) => queue.running);
  const waiting = total(list, (queue) => queue.waiting);
  const top = list.root ? [list.root] : [];
  const heldLines = list.queues.filter((queue) => queue.holder).length;
  return (
    <>
      <dl className="stats">
        {mainResources(list.capacity).map((resource) => {
          const used = list.used[resource] ?? 0;
          const capacity = list.capacity[resource] ?? 0;
          const capability = list.root?.capability?.[resource] ?? capacity;
          const ceiling = capability < capacity ? ` · ${formatAmount(resource, capability)} at most` : "";
          return (
            <Stat
              key={resource}
              wide
              label={`${resourceLabel(resource)} in use`}
              value={formatAmount(resource, used)}
              suffix={`of ${formatAmount(resource, capacity)}${ceiling}`}
            >
              <div className="meter">
                <span className="meter-track" />
                <span className="meter-used" style={{ width: percentOf(used, capacity) }} />
              </div>
            </Stat>
          );
        })}
        <Stat
          label="Running"
          value={<Link href={jobsPath({ state: "running" })}>{formatCount(running)}</Link>}
        />
        <Stat
          label="Waiting"
          value={<Link href={jobsPath({ state: "pending" })}>{formatCount(waiting)}</Link>}
        >
          {heldLines > 0 && <span className="muted small">{countOf(heldLines, "line")} held</span>}
        </Stat>
      </dl>
      <SettingsCard name={ROOT_QUEUE} lineage={top} />
      <QuotaCard list={list} />
      <FairShareCards levels={top} />
      {running + waiting === 0 && (
        <Placeholder icon={Terminal} title="Nothing is running or waiting">
          <SubmitHint />
        </Placeholder>
      )}
    </>
  );
}

function Actions({ list }: { list: QueueList }): ReactNode {
  const edit = (queue?: Definition): void =>
    openDialog((close) => <QueueDialog queue={queue} list={list} onClose={close} />);
  return (
    <>
      <Button icon={SlidersHorizontal} onClick={() => edit(list.root ?? { name: ROOT_QUEUE })}>
        Settings for all
      </Button>
      <Button kind="primary" icon={Plus} onClick={() => edit()}>
        New queue
      </Button>
    </>
  );
}

export function QueuesPage(): ReactNode {
  const queues = useQueues();
  const { admin } = useServer().user;
  return (
    <Page
      title="Queues"
      summary="Who uses what, against what they deserve and the most they may have."
      actions={admin && queues.data && <Actions list={queues.data} />}
    >
      <Loaded query={queues} what="the queues">
        {(list) => <Overview list={list} />}
      </Loaded>
    </Page>
  );
}
