import { Hourglass, Scale } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Page } from "../ui/Page";
import { Placeholder } from "../ui/Placeholder";
import { CompareForm } from "./CompareForm";
import { ComparisonView } from "./ComparisonView";
import { cancelReplay, useReplay } from "./replay";
import "./compare.css";

function Progress({ fraction }: { fraction: number | undefined }): ReactNode {
  const isRead = fraction !== undefined;
  return (
    <Placeholder
      icon={Hourglass}
      tone="accent"
      title={isRead ? "Replaying under every strategy…" : "Reading the jobs…"}
    >
      <progress className="compare-progress" aria-label="Progress" value={fraction} />
      <p>{isRead && `${Math.round(100 * fraction)}% done. `}Scheduling goes on meanwhile.</p>
      <Button onClick={cancelReplay}>Cancel</Button>
    </Placeholder>
  );
}

export function ComparePage(): ReactNode {
  const replay = useReplay();
  const isRunning = replay !== undefined && !replay.comparison && !replay.error;

  return (
    <Page
      title="Compare"
      summary="Replay real jobs under every strategy, with the engine that runs them here."
    >
      <CompareForm isRunning={isRunning} error={replay?.error} />
      <ErrorCallout error={replay?.error} />
      {isRunning && <Progress fraction={replay.progress} />}
      {replay?.comparison && <ComparisonView comparison={replay.comparison} />}
      {!replay && (
        <Placeholder icon={Scale} title="What would have happened under another strategy?">
          <p>
            Replay the jobs that have finished here, or a trace from elsewhere: SWF, Slurm's{" "}
            <code>sacct</code>, Alibaba's openb, Philly or CSV, plain or gzipped. Give a size to try another
            machine, or a file of Node manifests or of <code>name,cpus,memory,gpus</code> to try real nodes.
          </p>
        </Placeholder>
      )}
    </Page>
  );
}
