import { expect, test } from "vitest";
import { describeInBrowser, labWithPast, openConsole, pastRun, row, textOf } from "./browser.js";

describeInBrowser("the Usage page", () => {
  const server = labWithPast([
    pastRun("early", 8, 60, 50),
    { ...pastRun("steady", 4, 30, 18), queue: "vision", gpuIdleSeconds: 12 * 3600 },
    pastRun("<b>late</b>", 2, 7, 1),
  ]);

  test("adds up the period by user or by queue, and cuts a run at its edge", async () => {
    const page = await openConsole(server, "/usage");
    await textOf(page.getByRole("table", { name: "Totals" }).locator("tbody")).toBe(
      "early 1 80.0 0 57% steady 1 48.0 12.0 34% <b>late</b> 1 12.0 0 9% ",
    );

    await page.getByLabel("Period").selectOption("24h");
    await textOf(row(page, "steady")).toMatch(/^steady 1 2[34]\.\d /);
    expect(await row(page, "early").count()).toBe(0);
    await textOf(page.getByRole("list", { name: "Legend" })).toMatch(
      /^steady (1|0\.99\d) <b>late<\/b> 0\.5$/,
    );

    await page.getByRole("radio", { name: "By queue" }).check();
    await page.reload();
    await textOf(row(page, "default")).toMatch(/^default 1 12\.0 /);
  });

  test("the keyboard reads each step of the chart, and dates out of order are explained", async () => {
    const page = await openConsole(server, "/usage?period=24h");
    await page.getByRole("slider").focus();
    await page.keyboard.press("Home");
    await textOf(page.getByRole("list", { name: "Legend" })).toBe("steady 4 <b>late</b> 0");

    await page.goto("/usage?period=dates&from=2024-03-02&to=2999-01-01");
    await textOf(page.locator("figcaption")).toContain("on average, Mar 2, 2024, 00:00 to");
    await page.goto("/usage?period=dates&from=2024-03-02&to=2024-03-01");
    await textOf(page.getByRole("main")).toContain("a To date that is not before it");
  });
});
