import { expect, test } from "vitest";
import { STRATEGY_NAMES } from "../../src/engine/index.js";
import { drawCharts, toMarkup } from "../../src/replay/charts/index.js";
import { compare, readTraceFile } from "../../src/replay/index.js";
import { renderReport } from "../../src/replay/results/report.js";
import { GPU, read } from "./support.js";

const everything = { capacity: { [GPU]: 64 }, strategies: STRATEGY_NAMES };

test.each([
  ["a busy trace", () => readTraceFile("examples/synthetic-gpu-jobs.csv")],
  ["one job that never waits", () => read("submit,duration,gpus\n0,0.001,1")],
  ["jobs that need no GPU", () => read("submit,duration\n0,5\n1,5")],
])("every chart of %s names every strategy, and has only real coordinates", async (_, load) => {
  for (const chart of drawCharts(compare(await load(), everything))) {
    const markup = toMarkup(chart.draw(900));
    expect(toMarkup(chart.draw(320))).not.toMatch(/NaN|Infinity|undefined/);
    for (const strategy of STRATEGY_NAMES)
      expect(markup).toMatch(new RegExp(`>${strategy}( \\(\\w+\\))?</text>`));
    expect(markup).not.toMatch(/NaN|Infinity|undefined|style/);
  }
});

test("the report fetches and runs nothing, and a trace's text stays text", async () => {
  const trace = await read("submit,duration,gpus,queue\n0,5,1,<script>x</script>\n0,5,1,b", {
    name: "<img src=x>",
  });
  const html = renderReport(compare(trace, everything));
  expect(html).not.toMatch(/<script|<img|<link|href=|url\(/);
  expect(html).toContain("&#60;script&#62;x&#60;/script&#62;");
});
