import { ChartColumnStacked } from "lucide-react";
import type { ReactNode } from "react";
import { isCountedInBytes } from "../../../src/engine/resources/units";
import { useServer } from "../api/session";
import { formatMoment } from "../format";
import { resourceLabel } from "../resources";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Segmented } from "../ui/Segmented";
import { useAddressFields } from "../ui/useAddressFields";
import { useResourceChoice } from "../ui/useResourceChoice";
import { DEFAULT_PERIOD, dayOf, PERIODS, type PeriodChoice } from "./period";
import { UsageChart } from "./UsageChart";
import { UsageTable } from "./UsageTable";
import { type UsageReport, useUsage } from "./use-usage";
import "./usage.css";

function PeriodFields({ period, from, to }: PeriodChoice): ReactNode {
  const [, change] = useAddressFields();

  function choose(value: string): void {
    const [from, to] =
      value === "dates" ? [dayOf(Date.now() - DEFAULT_PERIOD.ms), dayOf(Date.now())] : ["", ""];
    change({ period: value, from, to });
  }

  return (
    <>
      <select
        className="input"
        aria-label="Period"
        value={period.value}
        onChange={({ target }) => choose(target.value)}
      >
        {PERIODS.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      {period.value === "dates" && (
        <>
          <label className="row">
            From
            <input
              type="date"
              className="input"
              defaultValue={from}
              onChange={({ target }) => change({ from: target.value })}
            />
          </label>
          <label className="row">
            To
            <input
              type="date"
              className="input"
              defaultValue={to}
              onChange={({ target }) => change({ to: target.value })}
            />
          </label>
        </>
      )}
    </>
  );
}

function Report({ report }: { report: UsageReport }): ReactNode {
  const { knownSince, edges, usage, resource } = report;
  const startsLate = knownSince !== null && Date.parse(knownSince) > (edges[0] ?? 0);
  return (
    <>
      {startsLate && (
        <Callout tone="neutral">
          Use is known since {formatMoment(Date.parse(knownSince))}. Before that, it may be missing.
        </Callout>
      )}
      {usage.length === 0 ? (
        <Placeholder icon={ChartColumnStacked} title="No job ran in this period">
          Every run counts here, from the moment that it starts.
        </Placeholder>
      ) : (
        <>
          <Card
            title={`${resourceLabel(resource)} in use${isCountedInBytes(resource) ? ", in GiB" : ""}`}
            aside={<p className="muted small">The mean of each step. Point at one for its figures.</p>}
          >
            <UsageChart report={report} />
          </Card>
          <UsageTable report={report} />
        </>
      )}
    </>
  );
}

export function UsagePage(): ReactNode {
  const [fields, change] = useAddressFields();
  const [resource, resourceChoice] = useResourceChoice();
  const by = fields.get("by") === "queue" ? "queue" : "user";
  const choice = {
    period: PERIODS.find(({ value }) => value === fields.get("period")) ?? DEFAULT_PERIOD,
    from: fields.get("from") ?? "",
    to: fields.get("to") ?? "",
  };
  const usage = useUsage(choice, by, resource);
  const groupings = [
    { value: "user", label: useServer().mode === "kubernetes" ? "By namespace" : "By user" },
    { value: "queue", label: "By queue" },
  ];

  return (
    <Page
      title="Usage"
      summary="What jobs held, also in runs that failed or were preempted. It is added up twice a minute."
    >
      <div className="row">
        <Segmented label="Group" options={groupings} value={by} onChange={(to) => change({ by: to })} />
        {resourceChoice}
        <PeriodFields {...choice} />
      </div>
      <Loaded query={usage} what="the usage">
        {(report) => <Report report={report} />}
      </Loaded>
    </Page>
  );
}
