import { Pencil, SearchX, Shuffle, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { CPU, formatAmount } from "../../../src/engine/resources/units";
import type { Queue, QueueList } from "../../../src/server/api";
import { useQueues } from "../api/queries";
import { useServer } from "../api/session";
import { formatCount } from "../format";
import { QueueLine } from "../line/QueueLine";
import { queuePath } from "../paths";
import { mainResources, resourceLabel } from "../resources";
import { Badge } from "../ui/Badge";
import { Button, IconButton } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Stat } from "../ui/Stat";
import { Elapsed } from "../ui/Time";
import { DeleteQueueDialog } from "./DeleteQueueDialog";
import { QueueDialog } from "./QueueDialog";
import { QuotaCard } from "./QuotaCard";
import { describeQuota, QuotaMeter } from "./QuotaMeter";
import { StrategyDialog } from "./StrategyDialog";

interface QueueProps {
  queue: Queue;
  list: QueueList;
}

function QueueStats({ queue, list }: QueueProps): ReactNode {
  const resource = mainResources(list.capacity)[0] ?? CPU;
  return (
    <dl className="stats">
      <Stat
        wide
        label={`${resourceLabel(resource)} in use`}
        value={formatAmount(resource, queue.allocated[resource] ?? 0)}
        suffix={describeQuota(queue, resource)}
      >
        <QuotaMeter queue={queue} resource={resource} capacity={list.capacity[resource] ?? 0} />
      </Stat>
      <Stat label="Running" value={formatCount(queue.running)} />
      <Stat label="Waiting" value={formatCount(queue.waiting)} />
      <Stat
        label="Longest wait"
        value={queue.oldestWaiting ? <Elapsed since={queue.oldestWaiting} /> : "–"}
      />
    </dl>
  );
}

function QueueView({ queue, list }: QueueProps): ReactNode {
  const [dialog, setDialog] = useState<"strategy" | "edit" | "delete">();
  const close = (): void => setDialog(undefined);
  const isLeaf = queue.children.length === 0;
  const actions = useServer().user.admin && (
    <>
      {queue.name !== "default" && (
        <IconButton label="Delete queue" icon={Trash2} onClick={() => setDialog("delete")} />
      )}
      <Button icon={Pencil} onClick={() => setDialog("edit")}>
        Edit
      </Button>
      {isLeaf && (
        <Button kind="primary" icon={Shuffle} onClick={() => setDialog("strategy")}>
          Change strategy
        </Button>
      )}
    </>
  );
  return (
    <Page
      title={queue.name}
      trail={
        <>
          <Link href="/">Queues</Link>
          {queue.parent && <Link href={queuePath(queue.parent)}>{queue.parent}</Link>}
        </>
      }
      badges={
        <>
          {isLeaf && <Badge tone="accent">{queue.strategy}</Badge>}
          {queue.closed && <Badge tone="warn">Closed</Badge>}
        </>
      }
      actions={actions}
    >
      {queue.problem && <Callout tone="stop">{queue.problem}</Callout>}
      <QueueStats queue={queue} list={list} />
      {isLeaf ? <QueueLine name={queue.name} list={list} /> : <QuotaCard list={list} under={queue.name} />}
      {dialog === "strategy" && <StrategyDialog queue={queue} onClose={close} />}
      {dialog === "edit" && <QueueDialog queue={queue} list={list} onClose={close} />}
      {dialog === "delete" && <DeleteQueueDialog name={queue.name} onClose={close} />}
    </Page>
  );
}

export function QueuePage({ name }: { name: string }): ReactNode {
  return (
    <Loaded query={useQueues()} what="the queue">
      {(list) => {
        const queue = list.queues.find((candidate) => candidate.name === name);
        if (queue) return <QueueView queue={queue} list={list} />;
        return (
          <Page title={name}>
            <Placeholder icon={SearchX} title="There is no such queue">
              <Link href="/">See all queues</Link>
            </Placeholder>
          </Page>
        );
      }}
    </Loaded>
  );
}
