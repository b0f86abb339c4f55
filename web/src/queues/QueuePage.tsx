import { Pencil, SearchX, Shuffle, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { DEFAULT_QUEUE, ROOT_QUEUE } from "../../../src/engine/queues/defaults";
import { CPU, formatAmount } from "../../../src/engine/resources/units";
import { DEFAULT_AS_PARENT } from "../../../src/manifest/queue-changes";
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
import { openDialog } from "../ui/dialogs";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Stat } from "../ui/Stat";
import { Elapsed } from "../ui/Time";
import { DeleteQueueDialog } from "./DeleteQueueDialog";
import { FairShareCards } from "./FairShare";
import { QueueDialog } from "./QueueDialog";
import { QuotaCard } from "./QuotaCard";
import { describeQuota, QuotaMeter } from "./QuotaMeter";
import { SettingsCard } from "./SettingsCard";
import { StrategyDialog } from "./StrategyDialog";
import { lineagesIn } from "./tree";

interface QueueProps {
  queue: Queue;
  list: QueueList;
}

function QueueStats({ queue, list }: QueueProps): ReactNode {
  const resource = mainResources(list.capacity)[0] ?? CPU;
  const quota = { queue, resource, lineage: lineagesIn(list)(queue.name) };
  return (
    <dl className="stats">
      <Stat
        wide
        label={`${resourceLabel(resource)} in use`}
        value={formatAmount(resource, queue.allocated[resource] ?? 0)}
      >
        <QuotaMeter {...quota} capacity={list.capacity[resource] ?? 0} />
        <span className="muted small">{describeQuota(quota)}</span>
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
  const { name, definition } = queue;
  const lineage = lineagesIn(list)(name);
  const isLeaf = queue.children.length === 0;
  const actions = useServer().user.admin && (
    <>
      {name !== DEFAULT_QUEUE && (
        <IconButton
          label="Delete queue"
          icon={Trash2}
          onClick={() => openDialog((close) => <DeleteQueueDialog name={name} onClose={close} />)}
        />
      )}
      <Button
        icon={Pencil}
        onClick={() => openDialog((close) => <QueueDialog queue={definition} list={list} onClose={close} />)}
      >
        Edit
      </Button>
      {isLeaf && (
        <Button
          kind="primary"
          icon={Shuffle}
          onClick={() => openDialog((close) => <StrategyDialog queue={queue} onClose={close} />)}
        >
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
          {definition.fairShare === "past-use" && <Badge tone="accent">Fair share</Badge>}
          {queue.closed && <Badge tone="warn">Closed</Badge>}
        </>
      }
      actions={actions}
    >
      {queue.problem && <Callout tone="stop">{queue.problem}</Callout>}
      {name === DEFAULT_QUEUE && !isLeaf && <Callout tone="warn">{DEFAULT_AS_PARENT}</Callout>}
      <QueueStats queue={queue} list={list} />
      {isLeaf ? <QueueLine name={queue.name} list={list} /> : <QuotaCard list={list} under={queue.name} />}
      <SettingsCard name={name} lineage={lineage} />
      <FairShareCards levels={isLeaf ? lineage.slice(1) : lineage} />
    </Page>
  );
}

export function QueuePage({ name }: { name: string }): ReactNode {
  const queues = useQueues();
  if (name === ROOT_QUEUE) return <Redirect to="/" replace />;
  return (
    <Loaded query={queues} what="the queue">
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
