import { Award } from "lucide-react";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { drawCharts, type SvgNode } from "../../../src/replay/charts/index";
import type { Comparison } from "../../../src/replay/comparison";
import { describeReplay, groupTables, overallTable } from "../../../src/replay/results/tables";
import { termsOf } from "../../../src/replay/results/terms";
import { describeColumns, nameOf } from "../../../src/replay/wording";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { Fitted } from "../ui/Fitted";
import { FigureTable } from "./FigureTable";

/** React spells `text-anchor` as `textAnchor`. */
function reactName(attribute: string): string {
  if (attribute.startsWith("aria-")) return attribute;
  return attribute.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}

function toElement(node: SvgNode | string): ReactNode {
  if (typeof node === "string") return node;
  const attributes = Object.entries(node.attributes).map(([name, value]) => [reactName(name), value]);
  return createElement(node.tag, Object.fromEntries(attributes), ...node.children.map(toElement));
}

export const ComparisonView = memo(function ComparisonView({
  comparison,
}: {
  comparison: Comparison;
}): ReactNode {
  const { trace, results, recommendation, columns, notes } = comparison;
  return (
    <>
      {recommendation && (
        <Callout tone="good" icon={Award} role="status">
          <strong>Recommended: {nameOf(recommendation)}.</strong> {recommendation.tradeOff}{" "}
          {recommendation.weighed}
        </Callout>
      )}
      <Card
        title={`Replay of ${trace}: ${describeReplay(comparison)}`}
        aside={<p className="muted small">The best of each column is in bold.</p>}
      >
        <FigureTable label="Results by strategy" table={overallTable(comparison)} replays={results.length} />
      </Card>
      <ul className="muted small compare-notes" aria-label="Notes">
        {[...new Set([`Columns: ${describeColumns(columns)}`, ...notes])].map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
      <div className="charts">
        {drawCharts(comparison).map(({ id, title, caption, draw }) => (
          <Card key={id} title={title}>
            <figure className="card-body chart">
              <Fitted>{(width) => toElement(draw(width))}</Fitted>
              <figcaption className="muted small">{caption}</figcaption>
            </figure>
          </Card>
        ))}
      </div>
      {groupTables(comparison).map(([title, table]) => (
        <details key={title} className="card folded">
          <summary>{title}</summary>
          <FigureTable label={title} table={table} replays={results.length} />
        </details>
      ))}
      <details className="card folded">
        <summary>Terms</summary>
        <dl className="card-body terms">
          {termsOf(comparison).map(([term, meaning]) => (
            <Fragment key={term}>
              <dt className="name">{term}</dt>
              <dd className="muted">{meaning}</dd>
            </Fragment>
          ))}
        </dl>
      </details>
    </>
  );
});
