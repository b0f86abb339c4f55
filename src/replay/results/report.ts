/** A comparison as one HTML file, with no scripts and nothing to fetch. */

import { type Chart, drawCharts } from "../charts/index.js";
import { escapeMarkup, toMarkup } from "../charts/svg.js";
import type { Comparison } from "../comparison.js";
import { describeColumns, nameOf } from "../wording.js";
import { describeReplay, groupTables, overallTable, type TextTable } from "./tables.js";
import { termsOf } from "./terms.js";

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
  margin-top: 16px; padding: 18px 22px; overflow-wrap: anywhere; break-inside: avoid;
  background: var(--card); border: 1px solid var(--rule); border-radius: 10px;
}
.recommendation { background: var(--tint); border-color: var(--accent); }
.recommendation h2 { color: var(--accent); font-size: 20px; }
svg { display: block; width: 100%; margin-top: 14px; }
table { width: 100%; margin-top: 10px; border-collapse: collapse; font-size: 14px; }
th, td { padding: 5px 8px; text-align: right; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th { color: var(--faint); font-weight: 500; }
.name { text-align: left; }
td { white-space: nowrap; }
td.name { white-space: normal; overflow-wrap: anywhere; }
.first { border-top: 1px solid var(--rule); }
.recommended { background: var(--tint); font-weight: 600; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 6px 20px; margin: 12px 0 0; font-size: 14px; }
dd { margin: 0; }
ul { margin: 8px 0 0; padding-left: 20px; }
.narrow { display: none; }
@media (max-width: 720px) {
  main { padding: 20px 8px 40px; }
  section, details { padding: 14px 10px; }
  .wide, th.name, td:empty { display: none; }
  .narrow, table, thead, tbody, dl { display: block; }
  .narrow svg { max-width: 440px; }
  thead { position: sticky; top: 0; background: var(--card); }
  tr { display: grid; grid-template-columns: repeat(auto-fit, minmax(50px, 1fr)); padding: 4px 0; font-size: 11px; }
  th, td { padding: 0 2px; }
  th { font-size: 10px; }
  td.name { grid-column: 1 / -1; font-size: 13px; }
  td.name:first-child { font-weight: 650; }
  dd { margin-bottom: 8px; }
}
`;

/** Without scripts, a chart cannot be drawn to fit. It comes in these two widths. */
const WIDE = 760;
const NARROW = 340;

export function renderReport(comparison: Comparison): string {
  const { trace, notes, recommendation } = comparison;
  const parts = [
    recommendation &&
      `<section class="recommendation">${tag("h2", `Recommended: ${nameOf(recommendation)}`)}` +
        `${tag("p", recommendation.tradeOff)}${tag("p", recommendation.weighed, "caption")}</section>`,
    `<section><h2>All jobs</h2>${renderTable(overallTable(comparison))}</section>`,
    ...drawCharts(comparison).map(renderChart),
    ...groupTables(comparison).map(
      ([title, table]) => `<details>${tag("summary", title)}${renderTable(table)}</details>`,
    ),
    `<section><h2>Notes</h2><ul>${[`Columns: ${describeColumns(comparison.columns)}`, ...notes].map((note) => tag("li", note)).join("")}</ul></section>`,
    `<section><h2>Terms</h2>${renderTerms(termsOf(comparison))}</section>`,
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

function renderChart({ id, title, caption, draw }: Chart): string {
  const drawings = `<div class="wide">${toMarkup(draw(WIDE))}</div><div class="narrow">${toMarkup(draw(NARROW))}</div>`;
  return `<section id="${id}">${tag("h2", title)}${tag("p", caption, "caption")}${drawings}</section>`;
}

function renderTable({ titles, nameColumns, rows }: TextTable): string {
  const cellsOf = (name: string, cells: readonly string[]): string =>
    cells.map((cell, column) => tag(name, cell, column < nameColumns ? "name" : undefined)).join("");
  const body = rows.map(({ isRecommended, cells }) => {
    const classes = [cells[0] !== "" && "first", isRecommended && "recommended"].filter(Boolean);
    return `<tr class="${classes.join(" ")}">${cellsOf("td", cells)}</tr>`;
  });
  return `<table><thead><tr>${cellsOf("th", titles)}</tr></thead><tbody>\n${body.join("\n")}\n</tbody></table>`;
}

function renderTerms(terms: readonly (readonly [string, string])[]): string {
  return `<dl>${terms.map(([term, meaning]) => tag("dt", term) + tag("dd", meaning)).join("")}</dl>`;
}
