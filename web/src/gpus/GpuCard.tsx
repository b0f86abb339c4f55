import { type ReactNode, useId } from "react";
import { Link } from "wouter";
import { describeAmount, formatAmount, GPU, MEMORY } from "../../../src/engine/resources/units";
import type { Gpu } from "../../../src/server/api";
import { useServer } from "../api/session";
import { jobPath } from "../paths";
import { QueueDot } from "../queues/QueueDot";
import { Badge, type Tone } from "../ui/Badge";
import { Button } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { Meter } from "../ui/Meter";
import { DrainDialog } from "./DrainDialog";

const STATES: Readonly<Record<Gpu["state"], { text: string; tone: Tone }>> = {
  free: { text: "Free", tone: "good" },
  allocated: { text: "Allocated", tone: "accent" },
  foreign: { text: "In other use", tone: "warn" },
  failed: { text: "Failed", tone: "stop" },
  drained: { text: "Drained", tone: "plan" },
};

function Holders({ gpu: { holders, state, note } }: { gpu: Gpu }): ReactNode {
  return (
    <ul className="gpu-holders" aria-label="Holders">
      {holders.map(({ id, name, user, queue, share }) => (
        <li key={id}>
          <Link href={jobPath(id)} className="name truncate" title={name}>
            {name || id}
          </Link>
          <span className="muted small truncate">
            <QueueDot queue={queue} /> {queue} · {user} · #{id}
            {share < 1 && ` · ${describeAmount(GPU, share)}`}
          </span>
        </li>
      ))}
      {state === "drained" && <li className="muted">It gets no new job.</li>}
      {state !== "drained" && note && <li className="muted">{note}</li>}
      {state === "free" && <li className="muted">No job holds it.</li>}
    </ul>
  );
}

function Use({ gpu: { utilization, memoryUsed, memoryTotal } }: { gpu: Gpu }): ReactNode {
  if (utilization === null && memoryUsed === null)
    return <p className="muted small">Its use is not measured.</p>;
  // More digits would only flicker.
  const bytes = (amount: number): string => formatAmount(MEMORY, amount).replace(/(\.\d)\d/, "$1");
  return (
    <dl className="gpu-use small">
      {utilization !== null && (
        <div>
          <dt>Busy</dt>
          <dd>
            <Meter part={utilization} whole={100} />
            {utilization}%
          </dd>
        </div>
      )}
      {memoryUsed !== null && (
        <div>
          <dt>Memory</dt>
          <dd>
            <Meter part={memoryUsed} whole={memoryTotal ?? 0} />
            {bytes(memoryUsed)}
            {memoryTotal !== null && ` of ${bytes(memoryTotal)}`}
          </dd>
        </div>
      )}
    </dl>
  );
}

export function GpuCard({ gpu }: { gpu: Gpu }): ReactNode {
  const titleId = useId();
  const { text, tone } = STATES[gpu.state];
  const action = gpu.drained ? "Resume" : "Drain";
  return (
    <section className="card gpu" aria-labelledby={titleId} data-tone={tone}>
      <div className="gpu-title">
        <h2 id={titleId}>GPU {gpu.index}</h2>
        <Badge tone={tone}>{text}</Badge>
        {useServer().user.admin && (
          <Button
            aria-label={`${action} GPU ${gpu.index}`}
            onClick={() => openDialog((close) => <DrainDialog gpu={gpu} onClose={close} />)}
          >
            {action}
          </Button>
        )}
      </div>
      <Holders gpu={gpu} />
      <Use gpu={gpu} />
      {gpu.model && (
        <p className="muted small truncate" title={gpu.uuid ?? undefined}>
          {gpu.model}
        </p>
      )}
    </section>
  );
}
