import { useMutation } from "@tanstack/react-query";
import { Pause, Play, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Job } from "../../../../src/server/api";
import { request } from "../../api/request";
import { countOf } from "../../format";
import { Button, IconButton } from "../../ui/Button";
import { openDialog } from "../../ui/dialogs";
import { FormDialog } from "../../ui/FormDialog";

const VERBS = {
  hold: { label: "Hold", icon: Pause, effect: "They leave their lines until they are released." },
  release: { label: "Release", icon: Play, effect: "They go back in line." },
  cancel: { label: "Cancel", icon: X, effect: "Those that run will be stopped, and the others never start." },
} as const;

type Verb = keyof typeof VERBS;

interface SelectionProps {
  jobs: readonly Job[];
  onClear: () => void;
}

function SelectionDialog({
  verb,
  jobs,
  onClear,
  onClose,
}: SelectionProps & { verb: Verb; onClose: () => void }): ReactNode {
  const label = `${VERBS[verb].label} ${countOf(jobs.length, "job")}`;
  const change = useMutation({
    mutationFn: async () => {
      const { accepted, refused } = await request(`POST /jobs/${verb}`, {
        body: { ids: jobs.map(({ id }) => id) },
      });
      const warnings = refused.map(({ message }) => message);
      if (accepted.length === 0) throw new Error(warnings.join("\n"));
      return { warnings };
    },
    onSuccess: onClear,
  });
  return (
    <FormDialog
      title={`${label}?`}
      submitLabel={label}
      dismissLabel="Leave them"
      dangerous={verb === "cancel"}
      change={change}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <p>{VERBS[verb].effect}</p>
      <ul aria-label="Selected jobs">
        {jobs.map(({ id, name, user }) => (
          <li key={id} className="truncate">
            <span className="muted">
              #{id} · {user}
            </span>{" "}
            <bdi className="name">{name}</bdi>
          </li>
        ))}
      </ul>
    </FormDialog>
  );
}

/** It stands below the rows, so that its coming moves none of them. */
export function SelectionBar({ shown, ...selection }: SelectionProps & { shown: readonly Job[] }): ReactNode {
  if (selection.jobs.length === 0) return null;
  const unseen = selection.jobs.filter((job) => !shown.some(({ id }) => id === job.id)).length;
  return (
    <section className="selection-bar card row" aria-label="Selection">
      <div className="row">
        <strong role="status">
          {countOf(selection.jobs.length, "job")} selected{unseen > 0 && `, ${unseen} not on this page`}
        </strong>
        <IconButton label="Unselect all" icon={X} onClick={selection.onClear} />
      </div>
      <div className="row">
        {(Object.keys(VERBS) as Verb[]).map((verb) => (
          <Button
            key={verb}
            icon={VERBS[verb].icon}
            onClick={() =>
              openDialog((close) => <SelectionDialog verb={verb} {...selection} onClose={close} />)
            }
          >
            {VERBS[verb].label}
          </Button>
        ))}
      </div>
    </section>
  );
}
