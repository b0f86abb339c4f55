import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { until } from "../support/server.js";
import { describeInBrowser, openConsole, submit, textOf } from "./browser.js";
import { sharedLab } from "./shared-lab.js";

const GPU = "nvidia.com/gpu";
const TEN_MINUTES = 600;

const notDrawn = (page: Page) => page.getByRole("list", { name: "Not drawn" });

/** Where a bar lies: the numbers of the GPUs beside it, and its edges. */
async function bar(page: Page, name: RegExp) {
  const { x, y, width, height } = await page.getByRole("link", { name }).boundingBox();
  const gpus: number[] = [];
  for (const label of await page.getByRole("list", { name: "GPUs" }).getByRole("listitem").all()) {
    const box = await label.boundingBox();
    const middle = box.y + box.height / 2;
    if (middle >= y - 1 && middle <= y + height + 1) gpus.push(Number((await label.innerText()).slice(4)));
  }
  return { gpus, left: x, right: x + width, height };
}

describeInBrowser("the timeline of a server with GPUs 2 to 5", () => {
  const server = sharedLab(["--gpus", "4", "--grace", "10m"], { CUDA_VISIBLE_DEVICES: "2,3,4,5" });
  const open = (options = {}) => openConsole(server, "/timeline?span=1h", options);

  test("each job is beside its own GPUs, shared ones too, and a drained GPU says so", async () => {
    await server.api("POST", "/gpus/drain", { indexes: [2] });
    await submit(server, "pair", 2, { limit: TEN_MINUTES });
    await submit(server, "half", 0.5, { limit: TEN_MINUTES });
    await submit(server, "other-half", 0.5, { limit: TEN_MINUTES });
    await submit(server, "gang", 1, { replicas: 3, limit: TEN_MINUTES });
    const page = await open();

    const pair = await bar(page, /^pair/);
    expect(pair.gpus).toEqual([3, 4]);
    for (const name of [/^half/, /^other-half/]) {
      expect(await bar(page, name)).toMatchObject({ gpus: [5], height: expect.closeTo(pair.height / 4, 0) });
    }
    expect((await bar(page, /^gang, 3 × 1 GPU.*expected at/)).gpus).toEqual([3, 4, 5]);
    await textOf(page.getByRole("main")).toMatch(/GPU 2 GPU 3 GPU 4 GPU 5 GPU 2 is drained\./);
    await server.api("POST", "/gpus/resume", { indexes: [2] });
  });

  test("a job that is being stopped ends now, and the next is drawn from there", async () => {
    const script = "trap '' TERM; touch deaf; until [ -e go ]; do sleep 0.05; done";
    const id = await server.submit(script, { name: "slow", resources: { [GPU]: 4 }, limit: 3000 });
    await submit(server, "next", 4, { limit: TEN_MINUTES });
    await until(() => existsSync(join(server.dir, "deaf")));
    await server.api("POST", `/jobs/${id}/cancel`);
    try {
      const page = await open();
      const [slow, next] = [await bar(page, /^slow.*being stopped/), await bar(page, /^next/)];
      expect(slow.right).toBeLessThan(next.left + 10);
      expect(await notDrawn(page).count()).toBe(0);
    } finally {
      writeFileSync(join(server.dir, "go"), "");
    }
  });

  test("a job that will be evicted is drawn until then, and again where it reruns", async () => {
    await server.api("POST", "/queues", { name: "lab", preemption: "priority", minRuntime: TEN_MINUTES });
    await submit(server, "victim", 4, { queue: "lab", limit: 3000 });
    await submit(server, "urgent", 4, { queue: "lab", priority: 9, limit: TEN_MINUTES });
    const page = await open();

    const urgent = await bar(page, /^urgent/);
    expect(Math.abs((await bar(page, /^victim.*running since/)).right - urgent.left)).toBeLessThan(4);
    expect(Math.abs((await bar(page, /^victim.*expected again/)).left - urgent.right)).toBeLessThan(4);

    await page.getByLabel("15m").check();
    await textOf(notDrawn(page)).toMatch(/^1 rerun beyond the time shown/);
  });

  test("a rerun whose start cannot be told is counted", async () => {
    await server.api("POST", "/queues", { name: "lab", preemption: "priority", minRuntime: TEN_MINUTES });
    await submit(server, "victim", 4, { queue: "lab", limit: 3000 });
    expect(await server.api("GET", "/timeline")).toMatchObject({ omitted: 0 });
    await submit(server, "endless", 4, { queue: "lab", priority: 9 });
    expect(await server.api("GET", "/timeline")).toMatchObject({ omitted: 1, jobs: { length: 2 } });
  });

  test("every job that is not drawn is counted, with the reason", async () => {
    await submit(server, "long", 4, { limit: 7200 });
    await submit(server, "late", 4);
    await submit(server, "held", 1, { hold: true, array: { indexes: [1, 2, 3] } });
    for (const name of ["cpu-a", "cpu-b"]) await server.submit(["sleep", "600"], { name });
    const page = await open();

    await textOf(notDrawn(page)).toMatch(
      /^2 jobs without GPUs.* 1 job beyond the time.* 3 jobs with no known start/,
    );
    await page.getByLabel("CPUs").check();
    await page.getByRole("link", { name: /^cpu-a/ }).waitFor();
    await textOf(notDrawn(page)).toMatch(/^1 job beyond/);
  });

  test("on a phone it fits the screen, and what the bars say is in a list", async () => {
    await submit(server, "sliver", 0.1, { limit: TEN_MINUTES });
    const page = await open({ viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true });
    await page.getByText("The same as a list").tap();

    await textOf(page.getByRole("table", { name: "Jobs drawn" })).toMatch(
      /sliver Running default 0\.1 GPUs GPU 2/,
    );
    const lane = await page.locator(".gantt-lane").boundingBox();
    expect(lane.x + lane.width).toBeLessThanOrEqual(390);
  });
});
