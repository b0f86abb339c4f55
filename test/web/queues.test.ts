import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser, openConsole, row, submit, textOf } from "./browser.js";
import { sharedLab } from "./shared-lab.js";

const GPU = "nvidia.com/gpu";

const settings = (page: Page) => page.getByRole("region", { name: "Settings" });
const field = (page: Page, label: string) => page.getByRole("dialog").getByLabel(label, { exact: true });

async function save(page: Page) {
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

describeInBrowser("queues in the console", () => {
  const server = sharedLab();
  const definition = async (name: string) => (await server.api("GET", `/queues/${name}`)).definition;

  async function editing(queue: { name: string }) {
    await server.api("POST", "/queues", queue);
    const page = await openConsole(server, `/queues/${queue.name}`);
    await page.getByRole("button", { name: "Edit" }).click();
    return page;
  }

  async function creating(name: string) {
    const page = await openConsole(server);
    await page.getByRole("button", { name: "New queue" }).click();
    await field(page, "Name").fill(name);
    return page;
  }

  test("the tree shows use against deserved, and the lowest capability on the way to the root", async () => {
    const queues = [
      { name: "org" },
      { name: "vision", parent: "org", deserved: { [GPU]: 2 }, capability: { [GPU]: 6 } },
    ];
    await server.api("POST", "/apply", { queues });
    const page = await openConsole(server);
    await page.getByText("Nothing is running or waiting").waitFor();

    await submit(server, "train", 3, { queue: "vision" });
    const meter = (name: string) => row(page, "vision").getByRole("img", { name });
    await meter("3 GPUs in use · 2 deserved · 1 borrowed · 6 at most").waitFor();
    await textOf(row(page, "vision")).toContain("under org");

    await server.api("PATCH", "/queues/org", { capability: { [GPU]: 4 } });
    const track = meter("4 at most in org").locator(".meter-track");
    expect(await track.getAttribute("style")).toContain("width: 50%");
  });

  test("a queue is created, edited and deleted, and bad input is explained and kept", async () => {
    const page = await creating("speech");
    await field(page, "Strategy").selectOption("balance");
    await field(page, "Capability of Memory").fill("lots");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toContain("Capability of Memory: 'lots' is not an amount");
    await field(page, "Capability of Memory").fill("16 GiB");
    await field(page, "Capability of GPUs").fill("2");
    await field(page, "Guarantee of GPUs").fill("4");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toMatch(/guarantee.*capability/i);
    await field(page, "Guarantee of GPUs").fill("1");
    await page.keyboard.press("Enter");
    await row(page, "speech").getByRole("link").click();
    const created = { name: "speech", strategy: "balance", capability: { [GPU]: 2, memory: 16 * 2 ** 30 } };
    expect(await definition("speech")).toEqual({ ...created, guarantee: { [GPU]: 1 } });

    await page.getByRole("button", { name: "Edit" }).click();
    await field(page, "Guarantee of GPUs").clear();
    await page.getByText("Tuning of strategies").click();
    await field(page, "Patience").fill("1m30s");
    await save(page);
    expect(await definition("speech")).toEqual({ ...created, patience: 90 });

    await page.getByRole("button", { name: "Delete queue" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Delete queue" }).click();
    await textOf(page.getByRole("rowheader").getByRole("link")).toBe("default");
  });

  test("saving undoes nothing that another admin changed meanwhile, not even in the same quota", async () => {
    const page = await editing({ name: "lab", capability: { [GPU]: 2, cpu: 4, memory: 2 ** 30 } });
    await field(page, "Capability of GPUs").fill("3");
    await field(page, "Capability of Memory").clear();
    await server.api("PATCH", "/queues/lab", {
      weight: 5,
      capability: { [GPU]: 2, cpu: 9, memory: 2 ** 30 },
    });
    await save(page);

    expect(await definition("lab")).toEqual({ name: "lab", weight: 5, capability: { [GPU]: 3, cpu: 9 } });
  });

  test("settings for sharing and for jobs are saved, and shown on the queue and below it", async () => {
    await server.api("POST", "/queues", { name: "org", maxTime: 86_400, defaultTime: 600 });
    const page = await editing({ name: "lab", parent: "org" });
    await field(page, "Fair share").selectOption("past-use");
    await field(page, "Half-life").fill("2d");
    await field(page, "Ceiling per user of GPUs").fill("4");
    await page.getByText("Who may submit, and what").click();
    await field(page, "Default time limit").fill("1h");
    await page.getByText("Evictions").click();
    await field(page, "Minimum run time").fill("5m");
    expect(await field(page, "Gang timeout").count()).toBe(0);
    await save(page);

    expect(await definition("lab")).toEqual({
      name: "lab",
      parent: "org",
      fairShare: "past-use",
      halfLife: 172_800,
      userCapability: { [GPU]: 4 },
      defaultTime: 3600,
      minRuntime: 300,
    });
    await textOf(settings(page)).toBe(
      "Fair share Least past use first Half-life 2d Default time limit 1h Longest time limit 1d from org " +
        "Minimum run time 5m Ceiling per user 4 GPUs",
    );
  });

  test("a time or a small size without a unit is refused, as by the commands", async () => {
    const page = await editing({ name: "lab" });
    for (const [label, message] of [
      ["Half-life", "It needs a unit. Write 64m"],
      [/capability.*memory|memory.*capability/i, "Without a unit it would be bytes"],
    ]) {
      await page.getByLabel(label).fill("64");
      await page.getByRole("button", { name: "Save" }).click();
      await textOf(page.getByRole("alert")).toContain(message);
      await page.getByLabel(label).fill("");
    }
  });

  test("a bad value in a collapsed section is brought into view, and named", async () => {
    const page = await editing({ name: "lab" });
    const section = page.getByText("Tuning of strategies");
    await section.click();
    await field(page, "Urgent from priority").fill("1.5");
    await section.click();
    await page.getByRole("button", { name: "Save" }).click();

    await textOf(page.getByRole("alert")).toContain("Urgent from priority: '1.5' is not a whole number");
    expect(await field(page, "Urgent from priority").isVisible()).toBe(true);
  });

  test("a double submit creates the queue once, and the server's warning stays until it is read", async () => {
    const page = await creating("greedy");
    await field(page, "Guarantee of GPUs").fill("80");
    await page.locator("dialog form").evaluate((form: HTMLFormElement) => {
      form.requestSubmit();
      form.requestSubmit();
    });

    await textOf(page.getByRole("alert")).toBe("Queue greedy is guaranteed 80 GPUs, but the nodes have 8.");
    await page.getByRole("button", { name: "Close" }).click();
    await row(page, "greedy").waitFor();
  });

  test("root is no name for a new queue, and its settings can be edited and taken away", async () => {
    const page = await creating("root");
    await field(page, "Capability of GPUs").fill("2");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toContain("top of the tree");
    await page.keyboard.press("Escape");

    for (const [typed, shown] of [
      ["2", /GPUs in use 0 of 8 · 2 at most/],
      ["", /GPUs in use 0 of 8 CPUs/],
    ] as const) {
      await page.getByRole("button", { name: "Settings for all" }).click();
      await field(page, "Capability of GPUs").fill(typed);
      await save(page);
      await textOf(page.getByRole("main")).toMatch(shown);
    }
  });

  test("a child under default is warned of before it is saved, and after", async () => {
    const page = await creating("child");
    await field(page, "Parent").selectOption("default");
    await textOf(page.getByRole("dialog").getByRole("status")).toContain("A job that names no queue");
    await page.getByRole("button", { name: "Create queue" }).click();
    await textOf(page.getByRole("alert")).toContain("Queue default takes no jobs");
  });
});
