import { Award } from "lucide-react";
import { createElement, type ReactNode } from "react";
import { describeAmount } from "../../../src/engine/resources/units";
import { drawCharts, type SvgNode, strategyColor } from "../../../src/replay/charts/index";
import type { Comparison, StrategyResult } from "../../../src/replay/comparison";
import {
  describeColumns,
  formatPercent,
  formatSlowdown,
  formatWait,
  isRecommended,
  nameOf,
} from "../../../src/replay/wording";
import { countOf, formatCount } from "../format";
import { Badge } from "../ui/Badge";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";

const COLUMNS = [
  { label: "Mean wait", figure: "meanWait", format: formatWait, best: Math.min },
  { label: "p99 wait", figure: "p99Wait", format: formatWait, best: Math.min },
  { label: "Longest wait", figure: "maxWait", format: formatWait, best: Math.min },
  { label: "Bounded slowdown", figure: "meanBoundedSlowdown", format: formatSlowdown, best: Math.min },
  { label: "Utilisation", figure: "utilization", format: formatPercent, best: Math.max },
  { label: "Weighed wait", figure: "weighedWait", format: formatWait, best: Math.min },
] as const;

/** React spells `text-anchor` as `textAnchor`. */
function reactName(attribute: string): string {
  if (attribute.startsWith("aria-")) return attribute;
  return attribute.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

function draw(node: SvgNode | string): ReactNode {
  if (typeof node === "string") return node;
  const attributes = Object.entries(node.attributes).map(([name, value]) => [reactName(name), value]);
  return createElement(node.tag, Object.fromEntries(attributes), ...node.children.map(draw));
}

function Figures({ result, all }: { result: StrategyResult; all: readonly StrategyResult[] }): ReactNode {
  return COLUMNS.map(({ figure, format, best }) => {
    const text = format(result[figure]);
    const isBest = text === format(best(...all.map((other) => other[figure])));
    return (
      <td key={figure} className="number">
        {isBest ? <strong className="best">{text}</strong> : text}
      </td>
    );
  });
}

export function ComparisonView({ comparison }: { comparison: Comparison }): ReactNode {
  const { results, recommendation, resource } = comparison;
  const machine = describeAmount(resource, comparison.capacity[resource] ?? Infinity);
  const skips = Object.entries(comparison.skippedByCause).map(
    ([cause, count]) => `${formatCount(count)} ${cause}`,
  );
  return (
    <>
      {recommendation && (
        <Callout tone="good" icon={Award}>
          <strong>Recommended: {nameOf(recommendation)}.</strong> {recommendation.tradeOff}{" "}
          {recommendation.weighed}
        </Callout>
      )}
      <Card
        title={`${comparison.trace}: ${countOf(comparison.jobs, "job")} on ${machine}`}
        aside={<p className="muted small">The best of each column is in bold.</p>}
      >
        <div className="table-scroll">
          <table className="table" aria-label="Results by strategy">
            <thead>
              <tr>
                <th scope="col">Strategy</th>
                {COLUMNS.map(({ label }) => (
                  <th key={label} scope="col" className="number">
                    {label}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {results.map((result) => (
                <tr key={result.strategy}>
                  <th scope="row">
                    <div className="strategy-name">
                      <span className="swatch" style={{ background: strategyColor(result.strategy) }} />
                      <span className="name">{result.strategy}</span>
                      {isRecommended(comparison, result) && <Badge tone="good">Recommended</Badge>}
                    </div>
                  </th>
                  <Figures result={result} all={results} />
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </Card>
      <ul className="muted small">
        <li>Columns: {describeColumns(comparison.columns)}</li>
        {skips.length > 0 && <li>Skipped: {skips.join("; ")}.</li>}
        {comparison.notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
      <div className="charts">
        {drawCharts(comparison).map(({ id, title, caption, wide, narrow }) => (
          <Card key={id} title={title}>
            <figure className="card-body chart">
              <div className="wide-drawing">{draw(wide)}</div>
              <div className="narrow-drawing">{draw(narrow)}</div>
              <figcaption className="muted small">{caption}</figcaption>
            </figure>
          </Card>
        ))}
      </div>
    </>
  );
}
