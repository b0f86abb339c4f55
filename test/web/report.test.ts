import { expect, test } from "vitest";
import { STRATEGY_NAMES } from "../../src/engine/index.js";
import { compare, readTraceFile } from "../../src/replay/index.js";
import { renderReport } from "../../src/replay/results/report.js";
import { describeInBrowser, openBrowser } from "./browser.js";

describeInBrowser("the replay's report", () => {
  test("shows every table and chart whole, on a phone and on a desk", async () => {
    const trace = await readTraceFile("examples/synthetic-gpu-jobs.csv");
    const options = { capacity: { "nvidia.com/gpu": 32 }, strategies: STRATEGY_NAMES };
    const page = await openBrowser({ url: "http://127.0.0.1" });
    await page.setContent(renderReport(compare({ ...trace, jobs: trace.jobs.slice(0, 500) }, options)));
    for (const summary of await page.locator("summary").all()) await summary.click();

    for (const width of [360, 740, 1200]) {
      await page.setViewportSize({ width, height: 800 });
      const cutOff = await page
        .locator("td, th, svg text")
        .evaluateAll((elements) =>
          elements
            .filter(
              (each) =>
                each.getBoundingClientRect().right >
                each.closest("section, details").getBoundingClientRect().right,
            )
            .map((each) => each.textContent),
        );
      expect(cutOff).toEqual([]);
      expect(await page.getByRole("img").count()).toBe(5);
    }
  });
});
