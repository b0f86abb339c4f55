import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeInBrowser, openConsole, startLab, submit, textOf } from "./browser.js";

describeInBrowser("jobs in the console", () => {
  test("search and filters narrow the list, and survive a reload", async () => {
    const server = await startLab();
    await submit(server, "train-a", 8);
    await submit(server, "train-b", 1);
    await submit(server, "evaluate", 1);
    const page = await openConsole(server);
    const names = page.getByRole("table", { name: "Jobs" }).getByRole("rowheader").getByRole("link");

    await page.keyboard.press("/");
    await textOf(names).toBe("evaluate train-b train-a");
    await page.keyboard.type("TRAIN");
    await textOf(names).toBe("train-b train-a");
    await page.getByRole("radio", { name: "Waiting" }).check();
    await textOf(names).toBe("train-b");
    await page.reload();
    await textOf(names).toBe("train-b");

    await page.getByRole("radio", { name: "Failed" }).check();
    await page.getByRole("button", { name: "Clear the filters" }).click();
    await textOf(names).toBe("evaluate train-b train-a");
  });

  test("a waiting job says why and until when, and can be held, reprioritised and cancelled", async () => {
    const server = await startLab();
    await submit(server, "busy", 8, { limit: 7200 });
    const id = await submit(server, "next", 2);
    const page = await openConsole(server, `/jobs/${id}`);
    const why = page.getByRole("region", { name: "Why it waits" });
    await textOf(why).toMatch(/No room.*2 GPUs.*Expected start.* in (1h 59m|2h)/);

    await page.getByRole("button", { name: "Hold" }).click();
    await textOf(why).toMatch(/On hold.*Unknown/);
    await page.getByRole("button", { name: "Release" }).click();
    await textOf(why).toContain("No room");

    await page.getByRole("button", { name: "Reprioritise" }).click();
    await page.keyboard.type("no-such-class\n");
    await textOf(page.getByRole("alert")).toContain("no-such-class");
    await page.getByRole("textbox", { name: "Priority" }).fill("9");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("region", { name: "Details" })).toContain("Priority 9");

    await page.getByRole("button", { name: "Cancel" }).click();
    await page.getByRole("button", { name: "Cancel job" }).click();
    await textOf(page.getByRole("region", { name: "History" })).toMatch(/held.*released.*9.*cancel/i);
    expect((await server.job(id)).state).toBe("cancelled");
  });

  test("a log grows as the job writes it, and the page sees the job end", async () => {
    const server = await startLab();
    const id = await server.submit("echo first; until [ -e go ]; do sleep 0.05; done; echo second; exit 3");
    const page = await openConsole(server, `/jobs/${id}`);
    await textOf(page.getByRole("log")).toBe("first ");

    writeFileSync(join(server.dir, "go"), "");
    await textOf(page.getByRole("log")).toBe("first second ");
    await textOf(page.getByRole("region", { name: "Details" })).toContain("Exit code 3");
  });

  test("markup in a job's name and log stays text on every page", async () => {
    const markup = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;
    const server = await startLab();
    await server.api("PATCH", "/queues/default", { strategy: "fifo" });
    const script = ["sh", "-c", 'printf "\\033[31m%s\\033[0m" "$0"; sleep 600', markup];
    const id = await server.submit(script, { name: markup, resources: { "nvidia.com/gpu": 4 }, limit: 600 });
    await submit(server, markup, 8, { limit: 600 });
    await submit(server, markup, 1, { limit: 600 });
    const page = await openConsole(server);

    async function expectOnlyText(place = page.getByRole("main")) {
      await textOf(place).toContain(markup);
      expect(await page.locator("main img, main script").count()).toBe(0);
    }
    for (const path of ["/", "/jobs", "/timeline", "/queues/default"]) {
      await page.goto(path);
      await expectOnlyText();
    }
    await page.getByRole("button", { name: "Change strategy" }).click();
    await page.getByRole("radio", { name: /^backfill/ }).check();
    await page.getByRole("radio", { name: /^priority-based-traverse/ }).check();
    await expectOnlyText(page.getByRole("region", { name: "Preview" }));

    await page.goto(`/jobs/${id}`);
    await expectOnlyText(page.getByRole("log"));
    await textOf(page.getByRole("log")).toBe(markup);
    expect(await page.title()).toBe(`${markup} · Headway`);
  });

  test("the timeline draws a forecast job from where the running one ends", async () => {
    const server = await startLab();
    await submit(server, "first", 8, { limit: 1200 });
    await submit(server, "second", 4, { limit: 1200 });
    const page = await openConsole(server, "/timeline");

    const second = await page.getByRole("link", { name: /^second, 4 GPUs.*expected at/ }).boundingBox();
    const first = await page.getByRole("link", { name: /^first, 8 GPUs.*running since/ }).boundingBox();
    if (!first || !second) throw new Error("A job is not drawn");
    expect(Math.abs(second.x - (first.x + first.width))).toBeLessThan(4);
    expect(second.height).toBeCloseTo(first.height / 2, 0);
  });
});
