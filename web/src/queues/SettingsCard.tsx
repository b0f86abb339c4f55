import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeAmount } from "../../../src/engine/resources/units";
import { queuePath } from "../paths";
import { QUOTAS, SETTINGS, type Setting, settingText, unsetText } from "./settings";
import type { Definition } from "./tree";

/** The page's heading has these. */
const SHOWN_ELSEWHERE: readonly Setting[] = ["parent", "strategy"];

interface Entry {
  readonly label: string;
  readonly values: readonly { readonly text: string; readonly from: string }[];
}

function settingEntry(setting: Setting, name: string, lineage: readonly Definition[]): Entry {
  const { label, choices, inherits } = SETTINGS[setting];
  const values = lineage
    .filter((level) => (inherits || level.name === name) && level[setting] !== undefined)
    .map((level) => ({ text: settingText(level, setting), from: level.name }))
    .filter(({ text }) => !choices || text !== unsetText(setting))
    .map(({ text, from }) => ({ text: choices?.[text] ?? (text || "Nobody"), from }));
  return { label, values: inherits === "nearest" ? values.slice(0, 1) : values };
}

function userCeilingEntry(lineage: readonly Definition[]): Entry {
  const values = lineage.map(({ name, userCapability = {} }) => {
    const amounts = Object.entries(userCapability).map(([resource, amount]) =>
      describeAmount(resource, amount),
    );
    return { text: amounts.join(", "), from: name };
  });
  return { label: QUOTAS.userCapability.label, values: values.filter(({ text }) => text) };
}

/** What has been set on a queue, and what binds it from above. `lineage` is the queue and those above it. */
export function SettingsCard({ name, lineage }: { name: string; lineage: readonly Definition[] }): ReactNode {
  const settings = (Object.keys(SETTINGS) as Setting[]).filter(
    (setting) => !SHOWN_ELSEWHERE.includes(setting),
  );
  const entries = [
    ...settings.map((setting) => settingEntry(setting, name, lineage)),
    userCeilingEntry(lineage),
  ];
  const shown = entries.filter(({ values }) => values.length > 0);
  if (shown.length === 0) return null;
  return (
    <section className="card" aria-label="Settings">
      <dl className="settings">
        {shown.map(({ label, values }) => (
          <div key={label}>
            <dt>{label}</dt>
            {values.map(({ text, from }) => (
              <dd key={from}>
                {text}{" "}
                {from !== name && (
                  <span className="muted small">
                    from <Link href={queuePath(from)}>{from}</Link>
                  </span>
                )}
              </dd>
            ))}
          </div>
        ))}
      </dl>
    </section>
  );
}
