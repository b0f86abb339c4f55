import { describe, expect, test } from "vitest";
import { noControlPlane, TestCluster } from "../kubernetes/support/cluster.js";
import { gang, node, pod } from "../kubernetes/support/objects.js";
import { describeInBrowser, openConsole, row, textOf } from "./browser.js";

describe.skipIf(noControlPlane)("on a real control plane", () => {
  describeInBrowser("the console on Kubernetes", () => {
    const cluster = new TestCluster();

    test("it explains a blocked pod, and binds it once the chart lets it change the strategy", async () => {
      const server = await cluster.serve();
      await cluster.addQueue("lab", { strategy: "creationtime-based-fifo" });
      const job = (name, gpus) => pod(name, { queue: "lab", gpus, activeDeadlineSeconds: 3600 });
      await cluster.create(node("gpu-node"), job("busy", 4));
      await cluster.untilBound("busy");
      await cluster.create(job("big", 8));
      await cluster.create(job("small", 1));

      const page = await openConsole(server, "/queues/lab");
      await textOf(row(page, "small")).toMatch(/Blocked.*big.* in (1h 59m|2h)/);
      expect(await row(page, "small").getByRole("button").count()).toBe(0);

      await page.getByRole("button", { name: "Change strategy" }).click();
      await page.getByRole("radio", { name: /^priority-based-traverse.*is skipped/ }).check();
      await textOf(page.getByRole("list", { name: "Start now" })).toContain("small");
      const confirm = page.getByRole("button", { name: "Switch to priority-based-traverse" });
      await confirm.click();
      await textOf(page.getByRole("alert")).toContain("rbac.editQueues");

      await cluster.plane.installChart("--set", "rbac.editQueues=true");
      await confirm.click();
      await cluster.untilBound("small");

      await page.getByRole("link", { name: "Timeline" }).click();
      await page.getByRole("heading", { name: "Timeline" }).waitFor();
      await textOf(page.getByRole("main")).toMatch(/busy.*small|small.*busy/);
      await page
        .getByRole("link", { name: /^small/ })
        .first()
        .click();
      await textOf(page.getByRole("main")).toContain("gpu-node");
    });

    test("it draws the nodes by topology, and names a gang that has lost one", async () => {
      await cluster.stopServers();
      await cluster.clear();
      const server = await cluster.serve();
      const inRack = (name, rack, more = {}) => node(name, { labels: { rack }, ...more });
      await cluster.create(inRack("a1", "a"), inRack("a2", "a"), ...gang("train", 2, { gpus: 8 }));
      await cluster.untilBound("train-0", "train-1");
      await cluster.create(inRack("b2", "b"), inRack("b10", "b", { unschedulable: true }));

      const page = await openConsole(server, "/nodes?by=rack");
      const rack = (name) => page.getByRole("button", { name: new RegExp(`^${name} \\d+ free`) });
      await textOf(rack("a")).toBe("a 0 free 16 of 16 in use · 2 nodes");
      await textOf(rack("b")).toMatch(/^b 8 free .* 2 nodes · 1 empty · 1 out of service$/);
      await rack("b").click();
      await textOf(page.getByRole("table", { name: "Nodes" }).locator("tbody")).toMatch(
        /^b2 b Ready 0 of 8 b10 b Cordoned/,
      );

      await cluster.plane.call("DELETE", "/api/v1/nodes/a2");
      await textOf(page.getByRole("region", { name: "Degraded gangs" })).toMatch(
        /train.*has 1 of the 2 pods/,
      );
      await page.setViewportSize({ width: 360, height: 700 });
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    });
  });
});
