import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { until } from "../support/server.js";
import { describeInBrowser, labWithPast, openConsole, pastRun, textOf } from "./browser.js";

const start = (page: Page) => page.getByRole("button", { name: "Compare strategies" }).click();
const results = (page: Page) => page.getByRole("table", { name: "Results by strategy" });
const meanWait = (page: Page, strategy: string) =>
  textOf(
    results(page)
      .getByRole("row", { name: new RegExp(`^${strategy}`) })
      .getByRole("cell")
      .first(),
  );
const upload = (page: Page, text: string, label = "Trace") =>
  page
    .getByLabel(label, { exact: true })
    .setInputFiles({ name: "week.csv", mimeType: "text/csv", buffer: Buffer.from(text) });

// On 2 GPUs under FIFO, b waits 90 s for a, and c 120 s behind b. Under traverse, c does not wait.
const THREE_JOBS = "id,submit,duration,gpus\na,0,90,1\nb,0,30,2\nc,0,30,1\n";

describeInBrowser("Compare", () => {
  // Each took all 16 CPUs for an hour, so the second waited for the first, though there were GPUs for both.
  const resources = { "nvidia.com/gpu": 1, cpu: 16 };
  const server = labWithPast([
    { ...pastRun("first", 1, 5, 4), resources },
    { ...pastRun("second", 1, 4, 3), resources, submit: pastRun("", 1, 5, 4).submit },
  ]);

  async function openForFile(gpus = "2") {
    const page = await openConsole(server, "/compare");
    await page.getByRole("radio", { name: "A trace file" }).check();
    await page.getByLabel("GPUs", { exact: true }).fill(gpus);
    return page;
  }

  test("a size that is left empty stays as in the history, and the figures are the report's", async () => {
    const page = await openConsole(server, "/compare");
    await page.getByLabel("GPUs", { exact: true }).fill("4");
    await start(page);
    await page.getByRole("heading", { name: /2 jobs on.*4 GPUs/ }).waitFor();
    await meanWait(page, "backfill").toMatch(/^30(\.0)? min$/);
    expect(await results(page).getByRole("rowheader").count()).toBe(8);

    await page.getByText("Figures by user").click();
    await textOf(page.getByRole("table", { name: "Figures by user" })).toMatch(/first.*second|second.*first/);
    await page.getByLabel("Fair share").selectOption("Without and with");
    await start(page);
    await textOf(results(page)).toContain("fair share");
  });

  test("an error takes the place of the last result, and a corrected file is read again", async () => {
    const page = await openForFile();
    const path = join(server.dir, "week.csv");
    writeFileSync(path, THREE_JOBS);
    await page.getByLabel("Trace", { exact: true }).setInputFiles(path);
    await start(page);
    await meanWait(page, "priority-based-fifo").toBe("70 s");
    await meanWait(page, "priority-based-traverse").toBe("30 s");
    await textOf(page.getByRole("region", { name: "Mean against worst wait" })).toContain("backfill");

    writeFileSync(path, THREE_JOBS.replace("a,0,90", "a,0,120"));
    await start(page);
    await textOf(page.getByRole("alert")).toContain("week.csv has changed or moved since it was chosen");
    expect(await results(page).count()).toBe(0);

    await page.getByLabel("Trace", { exact: true }).setInputFiles(path);
    await start(page);
    await meanWait(page, "priority-based-fifo").toBe("90 s");
  });

  test("an error names a control of the page, which shows how the file was read and changes it", async () => {
    const page = await openForFile();
    await upload(page, "id,submit,spent,gpus\na,01/02/2024 10:00,3,2\nb,01/02/2024 10:00,1,2\n");
    await start(page);
    await textOf(page.getByRole("alert")).toContain("Column for duration");
    await textOf(page.getByLabel("Column for gpus").getByRole("option").first()).toBe("Automatic: gpus");

    await page.getByLabel("Column for duration").selectOption("spent");
    await page.getByLabel("Unit of duration").selectOption("min");
    await page.getByLabel("Date order").selectOption("dmy");
    await start(page);
    await meanWait(page, "priority-based-fifo").toBe("90 s");
    await textOf(page.getByRole("list", { name: "Notes" })).toMatch(/duration.*spent/);
    await textOf(page.getByRole("main")).not.toMatch(/ --[a-z]/);
  });

  test("a file of nodes keeps a job from spanning them", async () => {
    const page = await openForFile("");
    await upload(page, "id,submit,duration,gpus\na,0,60,2\nb,0,60,2\nc,0,60,2\n");
    await upload(page, "name,cpus,memory,gpus\nn1,8,8Gi,3\nn2,8,8Gi,3\n", "Nodes file");
    await start(page);
    await meanWait(page, "priority-based-fifo").toBe("20 s");
  });

  test("a long comparison shows its progress, and cancelling it frees the server", async () => {
    const page = await openForFile("64");
    const rows = Array.from({ length: 200_000 }, (_, id) => `${id},${id},${9 + (id % 91)},${1 + (id % 7)}`);
    await upload(page, `id,submit,duration,gpus\n${rows.join("\n")}\n`);
    await start(page);
    await page.getByText(/\d+% done/).waitFor();
    await page.getByRole("button", { name: "Cancel" }).click();

    await page.getByText("What would have happened").waitFor();
    const [again] = await until(async () => {
      const answer = await server.request("POST", "/compare");
      return answer.status !== 503 && [answer];
    });
    expect(again.status).toBe(200);
  });
});
