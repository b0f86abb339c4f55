import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useState } from "react";
import { QUEUE_DEFAULTS } from "../../../src/engine/queues/defaults";
import { DEFAULT_STRATEGY } from "../../../src/engine/strategy-names";
import { formatDuration } from "../../../src/manifest/duration";
import type { NewQueue, Queue, QueueList } from "../../../src/server/api";
import { useStrategies } from "../api/queries";
import { request } from "../api/request";
import { useServer } from "../api/session";
import { mainResources, resourceLabel } from "../resources";
import { InputField, SelectField } from "../ui/Field";
import { FormDialog } from "../ui/FormDialog";
import { QUOTAS, quotaField, quotaText, readChange, SETTINGS, type Setting, settingText } from "./queue-form";
import { treeRows } from "./tree";

type Definition = Partial<Queue["definition"]>;

interface SettingProps {
  of: Definition;
  name: Setting;
  hint?: string;
}

function Typed({ of, name, ...input }: SettingProps & ComponentProps<"input">): ReactNode {
  return (
    <InputField label={SETTINGS[name].label} name={name} defaultValue={settingText(of, name)} {...input} />
  );
}

function Chosen({ of, name, hint, from }: SettingProps & { from: Record<string, string> }): ReactNode {
  return (
    <SelectField label={SETTINGS[name].label} name={name} hint={hint} defaultValue={settingText(of, name)}>
      {Object.entries(from).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </SelectField>
  );
}

function FirstStrategy(): ReactNode {
  const strategies = useStrategies();
  const [chosen, setChosen] = useState<string>(DEFAULT_STRATEGY);
  return (
    <SelectField
      label={SETTINGS.strategy.label}
      name="strategy"
      hint={strategies.find(({ name }) => name === chosen)?.description}
      value={chosen}
      onChange={(event) => setChosen(event.target.value)}
    >
      {strategies.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </SelectField>
  );
}

const QUOTA_HEADINGS = {
  guarantee: ["Guarantee", "Kept free for it", "None"],
  deserved: ["Deserved", "More is a loan", "By weight"],
  capability: ["Capability", "A hard ceiling", "No ceiling"],
} as const;

function QuotaFields({ of, resources }: { of: Definition; resources: readonly string[] }): ReactNode {
  return (
    <table className="quota-fields" aria-label="Quotas">
      <thead>
        <tr>
          <td />
          {QUOTAS.map((quota) => (
            <th key={quota} scope="col">
              {QUOTA_HEADINGS[quota][0]}
              <p className="muted small">{QUOTA_HEADINGS[quota][1]}</p>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {resources.map((resource) => (
          <tr key={resource}>
            <th scope="row">{resourceLabel(resource)}</th>
            {QUOTAS.map((quota) => (
              <td key={quota}>
                <input
                  className="input"
                  autoComplete="off"
                  name={quotaField(quota, resource)}
                  aria-label={quotaField(quota, resource)}
                  placeholder={QUOTA_HEADINGS[quota][2]}
                  defaultValue={quotaText(of, quota, resource)}
                />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const PREEMPTION = {
  none: "Never evicts",
  priority: "Evicts lower priorities",
  reclaim: "Takes back loans",
  all: "Does both",
};

function MoreSettings({ of }: { of: Definition }): ReactNode {
  const isLocal = useServer().mode === "local";
  return (
    <details className="more-settings">
      <summary>More settings</summary>
      <div className="fields">
        <Chosen of={of} name="fairShare" from={{ none: "None", "past-use": "Least past use first" }} />
        <Typed
          of={of}
          name="halfLife"
          placeholder={formatDuration(QUEUE_DEFAULTS.halfLife)}
          hint="Then past use counts half."
        />
        <Typed of={of} name="userCapability" placeholder="None" hint="Like gpus=4,cpus=32." />
        <Typed of={of} name="minRuntime" placeholder="0s" hint="No job is evicted before then." />
        <Chosen of={of} name="preemption" from={PREEMPTION} />
        <Chosen
          of={of}
          name="reclaimable"
          from={{ true: "Can be taken back", false: "Are never taken back" }}
        />
        <Typed of={of} name="priority" type="number" placeholder="0" hint="Higher queues are served first." />
        <Typed
          of={of}
          name="patience"
          placeholder={formatDuration(QUEUE_DEFAULTS.patience)}
          hint="balance: how long a job holds the line."
        />
        <Typed
          of={of}
          name="agingInterval"
          placeholder={formatDuration(QUEUE_DEFAULTS.agingInterval)}
          hint="intelligent: the wait that adds 1."
        />
        <Typed
          of={of}
          name="fifoPriority"
          type="number"
          placeholder={String(QUEUE_DEFAULTS.fifoPriority)}
          hint="intelligent: holds the line."
        />
        <Typed of={of} name="reserveAfter" placeholder="Follows run times" hint="Then a job reserves room." />
        <Chosen of={of} name="block" from={{ all: "Every job behind", rivals: "Only rivals for room" }} />
        <Chosen of={of} name="oversized" from={{ block: "Holds the line", skip: "Is skipped" }} />
        <Typed
          of={of}
          name="users"
          placeholder="Everybody"
          hint={`Separate ${isLocal ? "names" : "namespaces"} with commas.`}
        />
        <Typed
          of={of}
          name="maxPriority"
          type="number"
          placeholder="Any"
          hint={isLocal ? "Admins may go higher." : "A job above it waits."}
        />
        <Typed of={of} name="defaultTime" placeholder="The longest" hint="For a job that gives none." />
        <Typed of={of} name="maxTime" placeholder="Any" hint="No job may ask for more." />
        {!isLocal && (
          <Typed of={of} name="gangTimeout" placeholder="10m" hint="Then a broken gang waits again." />
        )}
      </div>
    </details>
  );
}

/** Any queue but this one and those below it. */
function possibleParents(list: QueueList, queue: Queue | undefined): Record<string, string> {
  const below = queue ? treeRows(list.queues, queue.name).map((row) => row.queue) : [];
  const names = list.queues
    .filter((other) => other !== queue && !below.includes(other))
    .map(({ name }) => name);
  const current = queue?.definition.parent ?? "root";
  return Object.fromEntries(
    ["root", ...names, current].map((name) => [name, name === "root" ? "None" : name]),
  );
}

interface QueueDialogProps {
  /** Absent for a new queue. */
  queue?: Queue;
  list: QueueList;
  onClose: () => void;
}

export function QueueDialog(props: QueueDialogProps): ReactNode {
  // Live updates must not move the form while somebody fills it in.
  const [{ queue, list }] = useState(props);
  const before: Definition = queue?.definition ?? {};
  const named = QUOTAS.flatMap((quota) => Object.keys(before[quota] ?? {}));
  const resources = [...new Set([...mainResources(list.capacity), ...named])];

  const saving = useMutation({
    mutationFn: async (form: FormData) => {
      const change = readChange(form, before, resources);
      if (queue) return request("PATCH /queues/:name", { param: queue.name, body: change });
      // A change to nothing resets nothing, so it holds no null.
      const body = { ...change, name: String(form.get("name")).trim() } as NewQueue;
      return request("POST /queues", { body });
    },
  });

  return (
    <FormDialog
      title={queue ? `Edit ${queue.name}` : "New queue"}
      size="medium"
      submitLabel={queue ? "Save" : "Create queue"}
      change={saving}
      onSubmit={saving.mutate}
      onClose={props.onClose}
    >
      <div className="fields">
        {!queue && (
          <InputField label="Name" name="name" required hint="Lower-case letters, digits and dashes." />
        )}
        <Chosen of={before} name="parent" from={possibleParents(list, queue)} />
        <Typed
          of={before}
          name="weight"
          type="number"
          step="any"
          placeholder={String(QUEUE_DEFAULTS.weight)}
          hint="Its part beside its siblings."
        />
        {queue && (
          <Chosen of={before} name="closed" from={{ false: "Open", true: "Closed: starts nothing" }} />
        )}
      </div>
      {!queue && <FirstStrategy />}
      <QuotaFields of={before} resources={resources} />
      <MoreSettings of={before} />
    </FormDialog>
  );
}
