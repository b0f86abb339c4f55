/** A comparison as one HTML file, with no scripts and nothing to fetch. */

import { STRATEGY_SUMMARIES } from "../engine/strategy-names.js";
import { type Chart, drawCharts } from "./charts/index.js";
import { escapeMarkup, toMarkup } from "./charts/svg.js";
import type { Comparison, StrategyLabel } from "./comparison.js";
import { describeReplay, overallTable, queueTable, sizeTable, type TextTable } from "./tables.js";
import { describeColumns } from "./wording.js";

const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2230; --faint: #5a6475; --rule: #e2e5ea;
  --accent: #0f7a54; --tint: #e9f7f1;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151b; --card: #1a1f28; --text: #e6e9ef; --faint: #9aa4b5; --rule: #2c3340;
    --accent: #4fd1a1; --tint: #16302a;
  }
}
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 920px; margin: 0 auto; padding: 36px 16px 64px; }
h1 { margin: 0; font-size: 28px; line-height: 1.25; overflow-wrap: anywhere; }
h2, summary { margin: 0; font-size: 17px; font-weight: 650; }
summary { cursor: pointer; }
p { margin: 4px 0 0; }
header p, .caption, dd, li { color: var(--faint); }
section, details {
  margin-top: 16px; padding: 18px 22px; overflow-x: auto; break-inside: avoid;
  background: var(--card); border: 1px solid var(--rule); border-radius: 10px;
}
.recommendation { background: var(--tint); border-color: var(--accent); }
.recommendation h2 { color: var(--accent); font-size: 20px; }
svg { display: block; width: 100%; min-width: 620px; margin-top: 14px; }
table { width: 100%; margin-top: 10px; border-collapse: collapse; font-size: 14px; }
th, td { padding: 5px 8px; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
th { color: var(--faint); font-weight: 500; white-space: normal; }
.name { text-align: left; }
.first td { border-top: 1px solid var(--rule); }
.recommended td { background: var(--tint); font-weight: 600; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 6px 20px; margin: 12px 0 0; font-size: 14px; }
dd { margin: 0; }
ul { margin: 8px 0 0; padding-left: 20px; }
`;

const TERMS = {
  Wait: "From submission to start. After a preemption, to the start of the run that finished.",
  Slowdown: "Mean bounded slowdown: (wait + run time) / run time, with runs under 10 s counted as 10 s.",
  Utilization: "Finished work over capacity, from the first submission to the last end.",
  "Share received": "How much of what a queue deserved, and had jobs for, it really held.",
  Fairness: "Jain's index of the queues' shares received: 1 when all fare alike.",
  Recommended: "The strategy with the lowest product of mean and worst wait.",
};

export function renderReport(comparison: Comparison): string {
  const { trace, results, notes, recommendation } = comparison;
  const table = (content: TextTable): string => renderTable(content, recommendation?.strategy);
  const hasQueues = results.some((result) => result.byQueue.length > 1);
  const strategies = Object.entries(STRATEGY_SUMMARIES).filter(([name]) =>
    results.some((result) => result.strategy === name),
  );
  const parts = [
    recommendation &&
      `<section class="recommendation">${tag("h2", `Recommended: ${recommendation.strategy}`)}` +
        `${tag("p", recommendation.tradeOff)}</section>`,
    `<section><h2>All jobs</h2>${table(overallTable(comparison))}</section>`,
    ...drawCharts(comparison).map(renderChart),
    `<details><summary>All figures by job size</summary>${table(sizeTable(comparison))}</details>`,
    hasQueues && `<details><summary>All figures by queue</summary>${table(queueTable(comparison))}</details>`,
    `<section><h2>Notes</h2><ul>${[`Columns: ${describeColumns(comparison.columns)}`, ...notes].map((note) => tag("li", note)).join("")}</ul></section>`,
    `<section><h2>Terms</h2>${renderTerms([...strategies, ...Object.entries(TERMS)])}</section>`,
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${tag("title", `Headway replay of ${trace}`)}
<style>${STYLE}</style>
</head>
<body>
<main>
<header><p>Headway replay</p>${tag("h1", trace)}${tag("p", describeReplay(comparison))}</header>
${parts.filter(Boolean).join("\n")}
</main>
</body>
</html>
`;
}

/** Every text reaches the page through here, or through `toMarkup`. */
function tag(name: string, content: string, className?: string): string {
  return `<${name}${className ? ` class="${className}"` : ""}>${escapeMarkup(content)}</${name}>`;
}

function renderChart({ id, title, caption, svg }: Chart): string {
  return `<section id="${id}">${tag("h2", title)}${tag("p", caption, "caption")}${toMarkup(svg)}</section>`;
}

function renderTable(
  { titles, nameColumns, rows }: TextTable,
  recommended: StrategyLabel | undefined,
): string {
  const cellsOf = (name: string, cells: readonly string[]): string =>
    cells.map((cell, column) => tag(name, cell, column < nameColumns ? "name" : undefined)).join("");
  const body = rows.map(({ strategy, cells }) => {
    const classes = [cells[0] !== "" && "first", strategy === recommended && "recommended"].filter(Boolean);
    return `<tr class="${classes.join(" ")}">${cellsOf("td", cells)}</tr>`;
  });
  return `<table><thead><tr>${cellsOf("th", titles)}</tr></thead><tbody>\n${body.join("\n")}\n</tbody></table>`;
}

function renderTerms(terms: readonly (readonly [string, string])[]): string {
  return `<dl>${terms.map(([term, meaning]) => tag("dt", term) + tag("dd", meaning)).join("")}</dl>`;
}
