import type { ReactNode } from "react";
import { request } from "../../api/request";
import { SelectField } from "../../ui/Field";
import { FormDialog } from "../../ui/FormDialog";
import { EnvironmentField, readEnvironment } from "../fields";
import { useSubmission, WithLogin } from "../submit/submission";
import type { TargetProps } from "./target";

export function RerunDialog({ target: { id, name, isArray, job }, onClose }: TargetProps): ReactNode {
  const title = `Rerun ${name}?`;
  const change = useSubmission((form) => {
    const body = { env: readEnvironment(form), failed: form.get("which") === "failed" };
    return request("POST /jobs/:id/rerun", { param: id, body });
  });
  return (
    <WithLogin title={title} onClose={onClose}>
      {(login) => (
        <FormDialog
          title={title}
          size="medium"
          submitLabel="Rerun"
          change={change}
          onSubmit={change.mutate}
          onClose={onClose}
        >
          <p>
            <bdi className="name">{job.name}</bdi> is submitted again, with its command, directory, resources,
            queue and limit. It waits for no other job.
          </p>
          {isArray && job.state !== "succeeded" && (
            <SelectField label="Jobs" name="which">
              <option value="failed">Only those that did not succeed</option>
              <option value="all">All of them</option>
            </SelectField>
          )}
          <p>
            <strong>It gets the environment below, not the one that it had:</strong> that was deleted when it
            ended. To give it your shell's, run <code>headway rerun {id}</code> there.
          </p>
          <EnvironmentField env={login.env} />
        </FormDialog>
      )}
    </WithLogin>
  );
}
