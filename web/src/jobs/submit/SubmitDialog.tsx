import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CPU, MEMORY } from "../../../../src/engine/resources/units";
import type { Login } from "../../../../src/server/api";
import { useQueues } from "../../api/queries";
import { request } from "../../api/request";
import { useServer } from "../../api/session";
import { mainResources, resourceLabel } from "../../resources";
import { Button } from "../../ui/Button";
import { openDialog } from "../../ui/dialogs";
import { InputField, TextField } from "../../ui/Field";
import { FormDialog } from "../../ui/FormDialog";
import { EnvironmentField, QueueField } from "../fields";
import { StartPreview, useStartPreview } from "./StartPreview";
import { useSubmission, WithLogin } from "./submission";
import { readSubmission, resourceField } from "./submit-form";

const TITLE = "Submit a job";
const UNLESS_GIVEN: Readonly<Record<string, string>> = { [CPU]: "1", [MEMORY]: "Not counted" };

interface SubmitDialogProps {
  login: Login;
  queue: string;
  onClose: () => void;
}

function SubmitDialog({ login, queue, onClose }: SubmitDialogProps): ReactNode {
  const resources = mainResources(useQueues().data?.capacity ?? {});
  const [form, setForm] = useState<FormData>();
  const preview = useStartPreview(form, resources);
  const change = useSubmission(async (typed) => {
    const body = readSubmission(typed, resources, login.cwd);
    // A job that it waits for may yet make the folder.
    if (!body.after?.length) await request("GET /login", { query: { cwd: body.cwd } });
    return request("POST /jobs", { body });
  });
  return (
    <FormDialog
      title={TITLE}
      size="medium"
      submitLabel="Submit"
      canSubmit={preview.isSettled}
      change={change}
      footer={!change.error && <StartPreview preview={preview} />}
      onEdit={(typed) => {
        setForm(typed);
        if (change.isError) change.reset();
      }}
      onSubmit={change.mutate}
      onClose={onClose}
    >
      <TextField
        label="Command"
        name="command"
        required
        rows={2}
        placeholder="python train.py"
        hint="Run by sh, as you."
      />
      <div className="fields compact">
        <InputField label="Name" name="name" placeholder="Its program's" />
        <QueueField chosen={queue} />
        <InputField label="Time limit" name="limit" placeholder="Like 90m or 2d" />
        {resources.map((resource) => (
          <InputField
            key={resource}
            label={resourceLabel(resource)}
            name={resourceField(resource)}
            placeholder={UNLESS_GIVEN[resource] ?? "0"}
          />
        ))}
      </div>
      <InputField label="Directory" name="cwd" required defaultValue={login.cwd} />
      <details className="more-options">
        <summary>Environment, priority, arrays and more</summary>
        <div className="stack">
          <EnvironmentField env={login.env} />
          <div className="fields compact">
            <InputField label="Priority" name="priority" placeholder="The default" />
            <InputField label="Replicas" name="replicas" type="number" min={1} placeholder="1" />
            <InputField label="Retries" name="retries" type="number" min={0} placeholder="0" />
            <InputField label="Array" name="array" placeholder="Like 0-99 or 0-99%4" />
            <InputField label="After these succeed" name="after" placeholder="Job ids" />
          </div>
        </div>
      </details>
    </FormDialog>
  );
}

/** Nothing on Kubernetes, where a job is made with its owner's own kubeconfig. */
export function SubmitButton({ queue = "", primary }: { queue?: string; primary?: boolean }): ReactNode {
  if (!useServer().canControlJobs) return null;
  const open = (): void =>
    openDialog((close) => (
      <WithLogin title={TITLE} onClose={close}>
        {(login) => <SubmitDialog login={login} queue={queue} onClose={close} />}
      </WithLogin>
    ));
  return (
    <Button kind={primary ? "primary" : "plain"} icon={Plus} onClick={open}>
      {TITLE}
    </Button>
  );
}
