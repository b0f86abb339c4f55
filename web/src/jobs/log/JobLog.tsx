import { Download } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { JobDetail } from "../../../../src/server/api";
import { poll } from "../../api/poll";
import { API_ROOT, request } from "../../api/request";
import { Button } from "../../ui/Button";
import { Card } from "../../ui/Card";
import { hasEnded } from "../actions/target";
import { LOG_WINDOW, LogView } from "./log-view";

const POLL_MS = 1000;

function LogText({ job, replica }: { job: JobDetail; replica: number }): ReactNode {
  const box = useRef<HTMLPreElement>(null);
  const view = useRef<LogView>(undefined);
  const [{ isCut, isFull, error }, setNotes] = useState<{ isCut?: boolean; isFull?: boolean; error?: Error }>(
    {},
  );
  const { id, state, history } = job;

  useEffect(() => {
    if (!box.current) return;
    view.current ??= new LogView(box.current);
    const log = view.current;
    let hasAll = false;
    return poll(POLL_MS, async (stopped) => {
      if (hasAll) return;
      let failure: Error | undefined;
      try {
        if (!log.isFull) {
          const query = { replica, from: log.nextByte, tailBytes: LOG_WINDOW };
          const part = await request("GET /jobs/:id/log-part", { param: id, query });
          if (stopped.aborted) return;
          log.add(part);
          // Only a running job writes. The state is from before this request, so nothing comes between them.
          hasAll = state !== "running";
        }
      } catch (thrown) {
        failure = thrown as Error;
      }
      setNotes({ isCut: log.isCut, isFull: log.isFull, error: failure });
    });
  }, [id, replica, state, history.length]);

  return (
    <>
      <pre
        ref={box}
        className="log"
        role="log"
        aria-label="Output"
        aria-live="off"
        data-empty={isCut === undefined || error ? "" : hasEnded(job) ? "No output." : "No output yet."}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
      />
      {isCut && (
        <p className="log-note muted">This is the end of a longer log. The download has its start too.</p>
      )}
      {isFull && (
        <p className="log-note row">
          Paused while you read. <Button onClick={() => view.current?.follow()}>Follow the end</Button>
        </p>
      )}
      {error && (
        <p className="log-note muted" role="status">
          The log may be behind. {error.message} Trying again…
        </p>
      )}
    </>
  );
}

export function JobLog({ job }: { job: JobDetail }): ReactNode {
  const [replica, setReplica] = useState(0);
  const replicas = Array.from({ length: job.replicas }, (_, rank) => rank);
  const address = `${API_ROOT}/jobs/${encodeURIComponent(job.id)}/log?replica=${replica}`;
  return (
    <Card
      title="Log"
      aside={
        <div className="row">
          {job.replicas > 1 && (
            <select
              className="input"
              aria-label="Replica"
              value={replica}
              onChange={(event) => setReplica(Number(event.target.value))}
            >
              {replicas.map((rank) => (
                <option key={rank} value={rank}>
                  Replica {rank}
                </option>
              ))}
            </select>
          )}
          <a className="button" href={address} download={`job-${job.id}.log`}>
            <Download /> Download
          </a>
        </div>
      }
    >
      <LogText key={`${job.id} ${replica}`} job={job} replica={replica} />
    </Card>
  );
}
