import { useMutation, useQuery } from "@tanstack/react-query";
import { Shuffle } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ChangeResult, Queue } from "../../../src/server/api";
import { LIVE } from "../api/cache";
import { useQueues, useStrategies } from "../api/queries";
import { request } from "../api/request";
import { useServer } from "../api/session";
import { Badge } from "../ui/Badge";
import { Callout } from "../ui/Callout";
import { FormDialog } from "../ui/FormDialog";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { PreviewSummary } from "./PreviewSummary";

const OUTDATED =
  "The line has moved on, and other jobs would now start. Nothing was changed: look at the preview, and confirm again.";

function startingNow(result: ChangeResult): string {
  return JSON.stringify(result.preview?.startNow.map(({ id }) => id).sort());
}

export function StrategyDialog(props: { queue: Queue; onClose: () => void }): ReactNode {
  const queue = useQueues().data?.queues.find(({ name }) => name === props.queue.name) ?? props.queue;
  const { legacyBlocking } = useServer();
  const strategies = useStrategies();
  const [strategy, setStrategy] = useState(queue.strategy);
  const isChange = strategy !== queue.strategy;
  const patch = { param: queue.name, body: { strategy } };

  const preview = useQuery({
    queryKey: [LIVE, "preview", queue.name, strategy],
    queryFn: ({ signal }) => request("PATCH /queues/:name", { ...patch, query: { dryRun: true }, signal }),
    enabled: isChange,
    gcTime: 0,
  });
  const change = useMutation({
    // What is on screen may be a refresh behind, and a start cannot be taken back.
    async mutationFn(shown: ChangeResult | undefined) {
      const fresh = shown && (await preview.refetch({ throwOnError: true })).data;
      if (shown && fresh && startingNow(fresh) !== startingNow(shown)) throw new Error(OUTDATED);
      return request("PATCH /queues/:name", patch);
    },
  });

  return (
    <FormDialog
      title={`Change the strategy of ${queue.name}`}
      size="large"
      submitLabel={isChange ? `Switch to ${strategy}` : "Switch"}
      canSubmit={isChange && !preview.isPending}
      change={change}
      onSubmit={() => change.mutate(preview.data)}
      onClose={props.onClose}
    >
      {legacyBlocking && (
        <Callout tone="warn">
          This server runs with <code>--legacy-blocking</code>: both creationtime strategies block, and
          neither priority-based one does, whatever their descriptions say.
        </Callout>
      )}
      <div className="strategy-chooser">
        <fieldset aria-label="Strategy">
          {strategies.map(({ name, description }) => (
            <label key={name} className="strategy-option">
              <input
                type="radio"
                name="strategy"
                checked={name === strategy}
                onChange={() => setStrategy(name)}
              />
              <span className="row">
                <strong>{name}</strong> {name === queue.strategy && <Badge tone="neutral">Current</Badge>}
              </span>
              <span className="muted small">{description}</span>
            </label>
          ))}
        </fieldset>
        <section className="preview" aria-label="Preview" aria-live="polite">
          {isChange ? (
            <Loaded query={preview} what="the preview">
              {(result) => result.preview && <PreviewSummary preview={result.preview} queue={queue.name} />}
            </Loaded>
          ) : (
            <Placeholder icon={Shuffle} tone="accent" title="Choose a strategy to preview it">
              You will see which jobs would start now, earlier or later. Nothing changes until you confirm.
            </Placeholder>
          )}
        </section>
      </div>
    </FormDialog>
  );
}
