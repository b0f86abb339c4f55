import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { formatDuration } from "../../../../src/manifest/duration";
import type { JobChange } from "../../../../src/server/api";
import { request } from "../../api/request";
import { InputField } from "../../ui/Field";
import { FormDialog } from "../../ui/FormDialog";
import { QueueField, readLimit, readPriority } from "../fields";
import type { TargetProps } from "./target";

export function PriorityDialog({ target, onClose }: TargetProps): ReactNode {
  const change = useMutation({
    mutationFn: (form: FormData) =>
      request("PATCH /jobs/:id", { param: target.id, body: { priority: readPriority(form) ?? "" } }),
  });
  return (
    <FormDialog
      title={`Change the priority of ${target.name}`}
      submitLabel="Set priority"
      change={change}
      onSubmit={change.mutate}
      onClose={onClose}
    >
      <InputField
        label="Priority"
        name="priority"
        required
        defaultValue={target.job.priority}
        onFocus={(event) => event.target.select()}
        hint="A whole number, or a PriorityClass's name. Higher goes first, except in the creationtime strategies."
      />
    </FormDialog>
  );
}

export function ChangeDialog({ target: { id, name, isArray, job }, onClose }: TargetProps): ReactNode {
  const limit = job.limit === null ? "" : formatDuration(job.limit);
  const change = useMutation({
    // Only what was edited, so that it undoes nobody else's change.
    mutationFn: async (form: FormData) => {
      const body: JobChange = {};
      if (form.get("limit") !== limit) body.limit = readLimit(form) ?? null;
      if ((form.get("queue") ?? job.queue) !== job.queue) body.queue = String(form.get("queue"));
      if (Object.keys(body).length > 0) await request("PATCH /jobs/:id", { param: id, body });
    },
  });
  return (
    <FormDialog
      title={`Change ${name}`}
      submitLabel="Save"
      change={change}
      onSubmit={change.mutate}
      onClose={onClose}
    >
      <InputField
        label="Time limit"
        name="limit"
        defaultValue={limit}
        placeholder="None"
        onFocus={(event) => event.target.select()}
        hint={`Like 90m or 2d. It counts from ${isArray ? "each" : "the"} job's start.`}
      />
      {job.state === "pending" && (
        <QueueField
          chosen={job.queue}
          hint={
            isArray
              ? "With another queue, only the jobs that still wait are changed."
              : "It takes its place there by its time of submission."
          }
        />
      )}
    </FormDialog>
  );
}
