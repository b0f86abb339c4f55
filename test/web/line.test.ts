import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser, openConsole, row, startLab, submit, textOf } from "./browser.js";
import { sharedLab } from "./shared-lab.js";

const GPU = "nvidia.com/gpu";
const HOUR = 3600;
const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

const diagram = (page: Page) => page.getByRole("img", { name: /in line/ });
const theLine = (page: Page) => page.getByRole("region", { name: "The line" });
const startNow = (page: Page) => page.getByRole("list", { name: "Start now" });

async function previewTraverse(page: Page) {
  await page.getByRole("button", { name: "Change strategy" }).click();
  await page.getByRole("radio", { name: /^priority-based-traverse/ }).check();
  await textOf(startNow(page)).toContain("small");
  return page.getByRole("button", { name: "Switch to priority-based-traverse" });
}

describeInBrowser("a queue's line in the console", () => {
  const server = sharedLab();

  /** Half of the GPUs are busy, and a job that needs all of them is ahead of one that needs one. */
  async function stuckLine(settings: object, small = {}, options = {}) {
    await server.api("POST", "/queues", { name: "lab", ...settings });
    await submit(server, "busy", 4, { queue: "lab", limit: HOUR });
    await submit(server, "big", 8, { queue: "lab", limit: HOUR, priority: 2 });
    const smallId = await submit(server, "small", 1, { queue: "lab", limit: 2 * HOUR, ...small });
    return { smallId, page: await openConsole(server, "/queues/lab", options) };
  }

  test("a change of strategy is previewed, confirmed, and then starts the blocked job", async () => {
    const { smallId, page } = await stuckLine({ strategy: "fifo" });
    await textOf(row(page, "big")).toContain("Holds the line");
    await textOf(row(page, "small")).toMatch(/Blocked.*big.* in (1h 59m|2h)/);
    await textOf(diagram(page)).toMatch(/4 free Tried .*big.* Not tried, even if they fit .*small/);

    const confirm = await previewTraverse(page);
    await textOf(page.getByRole("list", { name: "Start later" })).toMatch(/big.* later/);
    expect((await server.job(smallId)).state).toBe("pending");

    await confirm.click();
    await textOf(page.getByRole("list", { name: "Running jobs" })).toContain("small");
    await page.mouse.move(0, 0);
    await row(page, "small").waitFor({ state: "detached" });
    expect((await server.job(smallId)).state).toBe("running");
  });

  test("an open preview follows the line, and confirming starts no job that it did not name", async () => {
    const { page } = await stuckLine({ strategy: "fifo" });
    const confirm = await previewTraverse(page);
    await submit(server, "second", 1, { queue: "lab" });
    await textOf(startNow(page)).toMatch(/small.*second/);

    // The next job arrives just before the click, while no answer gets through.
    const { promise: clicked, resolve } = heldBack();
    await page.route(/dryRun/, (route) => clicked.then(() => route.continue()));
    const third = await submit(server, "third", 1, { queue: "lab" });
    await confirm.click();
    resolve();
    await textOf(page.getByRole("alert")).toContain("other jobs would now start");
    await textOf(startNow(page)).toContain("third");
    expect((await server.job(third)).state).toBe("pending");

    await confirm.click();
    await server.untilState(third, "running");
  });

  test("balance shows how far its window reaches, also past the page, and it widens without a reload", async () => {
    const { page } = await stuckLine({ strategy: "balance", patience: HOUR }, { resources: { [GPU]: 6 } });
    await textOf(diagram(page)).toMatch(/Window: 1 job tried .*big.* widens in (59m|1h).* Not tried.*small/);

    await submit(server, "sweep", 6, { queue: "lab", array: { indexes: [...Array(70).keys()] } });
    await submit(server, "held", 1, { queue: "lab", hold: true });
    await server.api("PATCH", "/queues/lab", { patience: 0 });
    await textOf(diagram(page)).toMatch(/Window: 72 jobs tried .*big.*small.* 23 more/);
  });

  test("intelligent shows priorities age, and the order change, while nothing happens on the server", async () => {
    await server.api("POST", "/queues", { name: "lab", strategy: "intelligent", agingInterval: 0.5 });
    await submit(server, "busy", 8, { queue: "lab" });
    const page = await openConsole(server, "/queues/lab");
    await submit(server, "old", 8, { queue: "lab", priority: 0 });
    await submit(server, "young", 8, { queue: "lab", priority: 6 });

    await textOf(page.getByRole("table", { name: "Waiting jobs" })).toMatch(/1 old .* 0 → 6 .* 2 young/);
  });

  test("a reservation says who may not delay it, and explains a later start in its row", async () => {
    const { page } = await stuckLine({ strategy: "backfill", reserveAfter: 100 * HOUR });
    await textOf(theLine(page)).toMatch(
      /big has reserved room for .*\(in (59m|1h).* or another, still can\./,
    );
    await textOf(row(page, "small")).toContain("Room is reserved");
    await textOf(theLine(page)).not.toContain("starts later");

    await server.api("POST", "/queues", { name: "first", priority: 5 });
    await submit(server, "long", 8, { queue: "first", limit: 10 * HOUR });
    await textOf(theLine(page)).toMatch(/By limits it starts later, at .*jobs that wait already/);
    const [{ estimatedStart }] = await server.jobs("state=pending&search=big");
    for (const place of [theLine(page), row(page, "big")])
      await place.locator(`time[datetime="${estimatedStart}"]`).first().waitFor();
  });

  test("a likely start shows beside the one by limits", async () => {
    const { page } = await stuckLine({ strategy: "fifo" });
    // What the guess is depends on how long finished jobs took, so the test gives one.
    const likelyStart = new Date(Date.now() + 600_000).toISOString();
    await page.route(/\/line\?/, async (route) => {
      const line = await (await route.fetch()).json();
      await route.fulfill({ json: { ...line, jobs: line.jobs.map((each) => ({ ...each, likelyStart })) } });
    });
    await page.reload();
    await row(page, "small").locator(`time[datetime="${likelyStart}"]`).first().waitFor();
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });

  test("a GPU that is drained is not counted as free", async () => {
    const { page } = await stuckLine({ strategy: "fifo" });
    await server.api("POST", "/gpus/drain", { indexes: [7] });
    await textOf(diagram(page)).toContain("3 free");
    await server.api("POST", "/gpus/resume", { indexes: [7] });
  });

  test.runIf(process.getuid?.() === 0)(
    "fair share shows what each user has used, and whose turn it is",
    async () => {
      await server.api("POST", "/queues", { name: "shared", fairShare: "past-use", halfLife: 2 * HOUR });
      await submit(server, "busy", 8, { queue: "shared" });
      const more = await submit(server, "more", 8, { queue: "shared" });
      const { token } = await server.api("POST", "/users", { name: "nobody" });
      const body = {
        command: ["true"],
        cwd: "/",
        env: {},
        name: "first",
        queue: "shared",
        resources: { [GPU]: 8 },
      };
      await server.request("POST", "/jobs", { token, body });
      const page = await openConsole(server, "/queues/shared");
      const users = page.getByRole("list", { name: "Past use by users" });

      await textOf(users).toMatch(/^nobody nothing Next root [\d.]+ GPU-seconds Waits$/);
      await textOf(diagram(page)).toMatch(/1 first nobody .* 2 more root/);
      await textOf(theLine(page)).toContain("Use halves every 2h");

      await server.api("PATCH", `/jobs/${more}`, { priority: 5 });
      await textOf(users).toMatch(/^nobody nothing Waits root .* Next$/);
      await textOf(theLine(page)).toContain("nobody has used less, but root has a job that goes first");
    },
  );

  test("fair share between queues shows on the tree, and beside each line", async () => {
    const queues = [{ name: "root", fairShare: "past-use" }, { name: "heavy", weight: 2 }, { name: "light" }];
    await server.api("POST", "/apply", { queues });
    for (const queue of ["heavy", "heavy", "light"]) await submit(server, "job", 8, { queue });

    for (const path of ["/", "/queues/heavy"]) {
      const page = await openConsole(server, path);
      await textOf(page.getByRole("list", { name: "Past use by queues" })).toMatch(
        /light nothing at weight 1 Next .*heavy [\d.]+ GPU-seconds at weight 2 Waits/,
      );
    }
  });

  test("rows keep still under the pointer, so a click holds the job that it was aimed at", async () => {
    const { smallId, page } = await stuckLine({ strategy: "fifo" });
    await row(page, "small").getByRole("button", { name: /^Hold/ }).hover();
    await submit(server, "urgent", 8, { queue: "lab", priority: 9 });
    await textOf(diagram(page)).toContain("urgent");
    await page.mouse.down();
    await page.mouse.up();

    await textOf(row(page, "small")).toContain("On hold");
    const held = (await server.jobs("state=pending")).filter(({ reason }) => reason?.code === "Held");
    expect(held.map(({ id }) => id)).toEqual([smallId]);
  });

  test("on a phone, a row's actions and the preview need no sideways scroll", async () => {
    const { page } = await stuckLine({ strategy: "fifo" }, {}, PHONE);
    const cancel = await row(page, "small")
      .getByRole("button", { name: /^Cancel/ })
      .boundingBox();
    expect(cancel.x + cancel.width).toBeLessThanOrEqual(390);

    const confirm = await previewTraverse(page);
    const [named, button] = [await startNow(page).boundingBox(), await confirm.boundingBox()];
    expect(named.y + named.height).toBeLessThan(button.y);
  });
});

describeInBrowser("a long line in the console", () => {
  test("10,000 jobs are read a page at a time", async () => {
    const server = await startLab();
    await submit(server, "busy", 8);
    await submit(server, "sweep", 1, { array: { indexes: [...Array(10_000).keys()] } });
    const page = await openConsole(server, "/queues/default");

    await page.getByRole("button", { name: "Last page" }).click();
    await textOf(page.getByRole("row").last().getByRole("cell").first()).toBe("10,000");
    expect(await page.locator("*").count()).toBeLessThan(4000);
  });
});

function heldBack() {
  let resolve: () => void;
  const promise = new Promise<void>((release) => {
    resolve = release;
  });
  return { promise, resolve };
}
