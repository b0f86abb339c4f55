import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { StandInGpus } from "../../examples/demo/stand-in-gpus.js";
import { startServer } from "../support/server.js";
import { describeInBrowser, openConsole, submit, textOf } from "./browser.js";

describeInBrowser("the GPUs page", () => {
  test("shows each device's holder, use and state, and drains the one that was asked for", async () => {
    const folder = mkdtempSync(join(tmpdir(), "headway-smi-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const smi = new StandInGpus(folder, 4);
    smi.set(2, { memory: 9000, processes: [{ pid: process.pid, name: "notebook", memory: 9000 }] });
    smi.set(3, { lost: "Unknown Error" });
    const server = await startServer(["--cpus", "16", "--gpus", "4"], smi.env);
    onTestFinished(() => server.dispose());
    const id = await submit(server, "train", 1);
    await server.untilState(id, "running");
    smi.set(0, { utilization: 87, memory: 40_960 });
    const page = await openConsole(server, "/gpus");
    const card = (index: number) => page.getByRole("region", { name: `GPU ${index}` });

    await textOf(card(0)).toMatch(new RegExp(`Allocated .*train .*#${id} Busy 87% Memory 40Gi of 80Gi`));
    await textOf(card(1)).toContain("Free");
    await textOf(card(2)).toMatch(/In other use.*notebook/);
    await textOf(card(3)).toContain("Failed");

    await page.getByRole("button", { name: "Drain GPU 1" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Drain" }).click();
    await textOf(card(1)).toContain("Drained");
    const next = await submit(server, "next", 1);
    expect((await server.job(next)).state).toBe("pending");

    await page.getByRole("button", { name: "Resume GPU 1" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
    await textOf(card(1)).toMatch(/Allocated .*next/);
  });
});
