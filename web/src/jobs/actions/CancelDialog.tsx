import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { request } from "../../api/request";
import { FormDialog } from "../../ui/FormDialog";
import type { Target, TargetProps } from "./target";

function describeFate({ isArray, job }: Target): string {
  if (isArray) return "will end as a whole: its running jobs will be stopped, and the others never start.";
  return job.state === "running"
    ? "is running, and will be stopped."
    : "will lose its place, or be stopped if it has started by then.";
}

export function CancelDialog({ target, onClose }: TargetProps): ReactNode {
  const change = useMutation({ mutationFn: () => request("POST /jobs/:id/cancel", { param: target.id }) });
  return (
    <FormDialog
      title={`Cancel ${target.name}?`}
      submitLabel={target.isArray ? "Cancel array" : "Cancel job"}
      dismissLabel="Keep it"
      dangerous
      change={change}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <p>
        <bdi className="name">{target.job.name}</bdi> of {target.job.user} {describeFate(target)} Jobs that
        need it to succeed will not run.
      </p>
    </FormDialog>
  );
}
