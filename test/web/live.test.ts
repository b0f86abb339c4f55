import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { busyLab, describeInBrowser, openConsole, row, submit, textOf } from "./browser.js";

describeInBrowser("what the console calls live", () => {
  const server = busyLab();

  /** A job whose output is whatever the test writes. */
  async function echoingJob(name: string, start: string) {
    const path = join(server.dir, name);
    writeFileSync(path, start);
    const id = await server.submit(["tail", "-s", "0.05", "-c", "+1", "-f", path], { resources: { cpu: 0 } });
    return { id, write: (text: string) => appendFileSync(path, text) };
  }
  const lines = (from: number, count: number, text = "") =>
    Array.from({ length: count }, (_, line) => `line ${from + line} ${text}\n`).join("");
  const endOf = (log) => expect.poll(async () => (await log.textContent()).slice(-40), { timeout: 30_000 });

  test("priorities age on the page while nothing else changes", async () => {
    await server.api("POST", "/queues", { name: "ageing", strategy: "intelligent", agingInterval: 1 });
    const page = await openConsole(server, "/queues/ageing");
    await submit(server, "old", 1, { queue: "ageing", priority: 2 });
    await textOf(row(page, "old")).toContain("2 → 6");
  });

  test("a hung server is not live, and a sign-out that it misses says so", async () => {
    const page = await openConsole(server);
    process.kill(server.pid, "SIGSTOP");
    try {
      await page.route("**/session", (route) => route.abort());
      await page.getByRole("button", { name: "Sign out" }).click();
      await textOf(page.getByRole("dialog")).toMatch(/Could not sign out.*still signed in/);
      await page.getByText("Offline").waitFor();
    } finally {
      process.kill(server.pid, "SIGCONT");
    }
    await page.getByText(/^Live/).waitFor();
    await page.unrouteAll();
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByRole("heading", { name: "Sign in to Headway" }).waitFor();
  });

  test("more tabs than a browser has connections all follow a log", async () => {
    const { id, write } = await echoingJob("tabs", "first\n");
    const tabs = [await openConsole(server, `/jobs/${id}`)];
    while (tabs.length < 7) {
      tabs.push(await tabs[0].context().newPage());
      await tabs.at(-1).goto(`/jobs/${id}`);
    }
    write("second\n");
    for (const tab of tabs) await textOf(tab.getByRole("log")).toBe("first second ");
  });

  test("a long log says that its start is missing, and keeps still and selected while it is read", async () => {
    const { id, write } = await echoingJob("long", lines(0, 1000, "学习率".repeat(30)));
    const page = await openConsole(server, `/jobs/${id}`);
    const log = page.getByRole("log");
    await endOf(log).toMatch(/率\n$/);
    await page.getByText("This is the end of a longer log").waitFor();
    expect(await log.textContent()).not.toContain("\ufffd");

    const read = () =>
      log.evaluate((box) => [box.scrollTop, getSelection().toString(), box.textContent.slice(0, 200)]);
    await log.evaluate((box) => {
      box.scrollTo(0, 500);
      getSelection().setBaseAndExtent(box.firstChild, 300, box.firstChild, 330);
    });
    const before = await read();
    write(`${lines(1000, 1500, "x".repeat(100))}10%\r`);
    await endOf(log).toMatch(/10%$/);
    write("done\n");
    await endOf(log).toMatch(/x\ndone\n$/);
    expect(await read()).toEqual(before);
  });

  test("a log goes on after the server restarts, with nothing lost or shown twice", async () => {
    const { id, write } = await echoingJob("restart", "before\n");
    const page = await openConsole(server, `/jobs/${id}`);
    await textOf(page.getByRole("log")).toBe("before ");
    await server.stop();
    write("during\n");
    await page.getByText("The log may be behind").waitFor();
    await server.start(["--gpus", "8", "--cpus", "16", "--port", new URL(server.url).port]);
    write("after\n");
    await textOf(page.getByRole("log")).toBe("before during after ");
    await page.getByText("The log may be behind").waitFor({ state: "detached" });
  });
});
