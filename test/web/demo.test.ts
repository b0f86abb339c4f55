import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { resultOf, until } from "../support/server.js";
import { describeInBrowser, openBrowser, textOf } from "./browser.js";

const DEMO = fileURLToPath(new URL("../../examples/demo.js", import.meta.url));

function commandLines() {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" });
  return lines.split("\n");
}

describeInBrowser("the demo", () => {
  test("prints a link to a busy, labelled console, and leaves nothing behind", async () => {
    const demo = spawn(process.execPath, [DEMO]);
    const ended = resultOf(demo);
    onTestFinished(async () => {
      demo.kill();
      await ended;
    });
    let printed = "";
    for (const stream of [demo.stdout, demo.stderr]) {
      stream.on("data", (text) => {
        printed += text;
      });
    }
    const home = await until(() => /HEADWAY_HOME=(.+)/.exec(printed)?.[1]);
    const link = await until(() => /^http\S+/m.exec(printed)?.[0]);
    const { url } = JSON.parse(readFileSync(join(home, "server.json"), "utf8"));

    const page = await openBrowser({ url });
    await page.goto(link);
    await textOf(page.getByRole("main")).toMatch(/^Demo: an example workload.*Line held/);
    await page.getByRole("link", { name: "GPUs" }).click();
    await textOf(page.getByRole("main")).toMatch(/Allocated .* of 24.*Pretend GPU/);
    await page.getByRole("link", { name: "Usage" }).click();
    await textOf(page.getByRole("table", { name: "Totals" })).toContain("example-language");
    const ofTheDemo = () => commandLines().filter((command) => command.includes(home));
    expect(ofTheDemo().length).toBeGreaterThan(5);

    demo.kill("SIGINT");
    expect((await ended).code).toBe(0);
    expect(existsSync(home)).toBe(false);
    await until(() => ofTheDemo().length === 0, "the demo's jobs to end");
    await expect(fetch(`${url}/healthz`)).rejects.toThrow();
  });
});
