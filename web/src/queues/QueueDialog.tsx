import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { DEFAULT_QUEUE, ROOT_QUEUE } from "../../../src/engine/queues/defaults";
import { DEFAULT_AS_PARENT } from "../../../src/manifest/queue-changes";
import { AMOUNT_SETTINGS } from "../../../src/manifest/queue-settings";
import { objectName } from "../../../src/manifest/values";
import type { NewQueue, QueueList } from "../../../src/server/api";
import { request } from "../api/request";
import { useServer } from "../api/session";
import { mainResources } from "../resources";
import { Callout } from "../ui/Callout";
import { InputField } from "../ui/Field";
import { FormDialog } from "../ui/FormDialog";
import { readField } from "../ui/form";
import { FirstStrategy, QuotaFields, Section, SettingField } from "./QueueFields";
import { readChange } from "./queue-form";
import type { Setting } from "./settings";
import { type Definition, treeRows } from "./tree";

const JOB_RULES: readonly Setting[] = ["users", "maxPriority", "defaultTime", "maxTime"];
const PREEMPTION: readonly Setting[] = ["preemption", "reclaimable", "minRuntime"];
const TUNING: readonly Setting[] = [
  "patience",
  "agingInterval",
  "fifoPriority",
  "reserveAfter",
  "block",
  "oversized",
];

/** Any queue but this one and those below it. */
function possibleParents({ queues }: QueueList, own: string | undefined): string[] {
  const below = new Set(own === undefined ? [] : treeRows(queues, own).map(({ queue }) => queue.name));
  return queues.map(({ name }) => name).filter((name) => name !== own && !below.has(name));
}

function isLeaf({ queues }: QueueList, name: string | undefined): boolean {
  return queues.some((queue) => queue.name === name && queue.children.length === 0);
}

function NewParent({ name }: { name: string }): ReactNode {
  return (
    <Callout tone="warn" role="status">
      {name === DEFAULT_QUEUE
        ? DEFAULT_AS_PARENT
        : `Queue ${name} takes no jobs once it has a queue below it.`}
    </Callout>
  );
}

interface QueueDialogProps {
  /** Absent for a new queue. The root's settings bind all queues together. */
  queue?: Definition;
  list: QueueList;
  onClose: () => void;
}

export function QueueDialog({ queue, list, onClose }: QueueDialogProps): ReactNode {
  const before: Partial<Definition> = queue ?? {};
  const isRoot = queue?.name === ROOT_QUEUE;
  const takesJobs = !queue || isLeaf(list, queue.name);
  const isLocal = useServer().mode === "local";
  const [parent, setParent] = useState<string>();
  const named = AMOUNT_SETTINGS.flatMap((quota) => Object.keys(before[quota] ?? {}));
  const resources = [...new Set([...mainResources(list.capacity), ...named])];

  const saving = useMutation({
    mutationFn: async (form: FormData) => {
      const name = queue?.name ?? readField(form, "name", objectName);
      const change = readChange(form, before, resources);
      if (queue) return request("PATCH /queues/:name", { param: name, query: { merge: true }, body: change });
      // A change to nothing resets nothing, so it holds no null.
      return request("POST /queues", { body: { ...change, name } as NewQueue });
    },
  });

  return (
    <FormDialog
      title={isRoot ? "Settings for all queues together" : queue ? `Edit ${queue.name}` : "New queue"}
      size="medium"
      submitLabel={queue ? "Save" : "Create queue"}
      change={saving}
      onSubmit={saving.mutate}
      onEdit={(form) => setParent(form.get("parent")?.toString())}
      onClose={onClose}
      footer={parent && isLeaf(list, parent) && <NewParent name={parent} />}
    >
      <div className="fields">
        {queue ? (
          <SettingField of={before} name="closed" />
        ) : (
          <InputField label="Name" name="name" required hint="Lower-case letters, digits and dashes." />
        )}
        {!isRoot && (
          <>
            <SettingField of={before} name="parent" moreChoices={possibleParents(list, queue?.name)} />
            <SettingField of={before} name="weight" />
            <SettingField of={before} name="priority" />
          </>
        )}
        <SettingField of={before} name="fairShare" />
        <SettingField of={before} name="halfLife" />
      </div>
      {!queue && <FirstStrategy />}
      <QuotaFields
        of={before}
        quotas={isRoot ? ["capability", "userCapability"] : AMOUNT_SETTINGS}
        resources={resources}
      />
      <Section
        of={before}
        title="Who may submit, and what"
        names={isLocal ? JOB_RULES : [...JOB_RULES, "gangTimeout"]}
      />
      {!isRoot && <Section of={before} title="Evictions" names={takesJobs ? PREEMPTION : ["reclaimable"]} />}
      {takesJobs && <Section of={before} title="Tuning of strategies" names={TUNING} />}
    </FormDialog>
  );
}
