import { type ReactNode, useState } from "react";
import { DEFAULT_STRATEGY } from "../../../src/engine/strategy-names";
import { useStrategies } from "../api/queries";
import { resourceLabel } from "../resources";
import { InputField, SelectField } from "../ui/Field";
import { quotaField, quotaText } from "./queue-form";
import { QUOTAS, type Quota, SETTINGS, type Setting, settingText } from "./settings";
import type { Definition } from "./tree";

interface SettingProps {
  of: Partial<Definition>;
  name: Setting;
  /** Besides those that the setting always has. */
  moreChoices?: readonly string[];
}

export function SettingField({ of, name, moreChoices = [] }: SettingProps): ReactNode {
  const { label, hint, placeholder, choices } = SETTINGS[name];
  const field = { label, hint, name, defaultValue: settingText(of, name) };
  if (!choices) return <InputField {...field} placeholder={placeholder} />;
  const labels = new Map(Object.entries(choices));
  return (
    <SelectField {...field}>
      {[...new Set([...labels.keys(), ...moreChoices, field.defaultValue])].map((value) => (
        <option key={value} value={value}>
          {labels.get(value) ?? value}
        </option>
      ))}
    </SelectField>
  );
}

interface SectionProps {
  of: Partial<Definition>;
  title: string;
  names: readonly Setting[];
}

/** It opens by itself where one of its settings is set. */
export function Section({ of, title, names }: SectionProps): ReactNode {
  return (
    <details
      className="more-settings"
      open={names.some((name) => settingText(of, name) !== settingText({}, name))}
    >
      <summary>{title}</summary>
      <div className="fields">
        {names.map((name) => (
          <SettingField key={name} of={of} name={name} />
        ))}
      </div>
    </details>
  );
}

export function FirstStrategy(): ReactNode {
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

interface QuotaFieldsProps {
  of: Partial<Definition>;
  quotas: readonly Quota[];
  resources: readonly string[];
}

export function QuotaFields({ of, quotas, resources }: QuotaFieldsProps): ReactNode {
  return (
    <table className="quota-fields" aria-label="Quotas">
      <thead>
        <tr>
          <td />
          {quotas.map((quota) => (
            <th key={quota} scope="col">
              {QUOTAS[quota].label}
              <p className="muted small">{QUOTAS[quota].hint}</p>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {resources.map((resource) => (
          <tr key={resource}>
            <th scope="row">{resourceLabel(resource)}</th>
            {quotas.map((quota) => (
              <td key={quota}>
                <input
                  className="input"
                  autoComplete="off"
                  name={quotaField(quota, resource)}
                  aria-label={`${QUOTAS[quota].label} of ${resourceLabel(resource)}`}
                  placeholder={QUOTAS[quota].placeholder}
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
