import { expect, test } from "vitest";
import { describeInBrowser, openBrowser, openConsole, startLab, submit, textOf } from "./browser.js";

describeInBrowser("the console's shell", () => {
  test("a link signs in once, a token any time, and signing out ends it", async () => {
    const server = await startLab();
    const { path } = await server.api("POST", "/sign-in-links");
    const page = await openBrowser(server);
    const heading = page.getByRole("heading", { level: 1 });

    await page.goto(path);
    await textOf(heading).toBe("Queues");
    expect(page.url()).toBe(`${server.url}/`);
    expect(await page.evaluate("document.cookie")).toBe("");

    await page.getByRole("button", { name: "Sign out" }).click();
    await textOf(heading).toBe("Sign in to Headway");
    await page.goto(`/jobs${path.slice(1)}`);
    await page.getByRole("alert").waitFor();
    await textOf(heading).toBe("Sign in to Headway");

    await page.getByLabel("Token").fill(` ${server.token} `);
    await page.keyboard.press("Enter");
    await textOf(heading).toBe("Jobs");
  });

  test("it says when the server is away, keeps what it showed, and catches up afterwards", async () => {
    const server = await startLab();
    await submit(server, "before", 1);
    const page = await openConsole(server, "/jobs");
    await textOf(page.getByRole("table")).toContain("before");

    await server.stop();
    await textOf(page.getByRole("alert")).toContain("The server is not answering");
    await textOf(page.getByRole("table")).toContain("before");

    await server.start(["--gpus", "8", "--cpus", "16", "--port", new URL(server.url).port]);
    await submit(server, "after", 1);
    await textOf(page.getByRole("table")).toContain("after");
    await page.getByRole("alert").waitFor({ state: "detached" });
  });

  test("the keyboard alone changes a strategy, and Escape gives the focus back", async () => {
    const server = await startLab();
    const page = await openConsole(server, "/compare");
    const focused = page.locator(":focus");
    async function tabTo(name: string) {
      for (let stops = 0; stops < 20; stops += 1) {
        await page.keyboard.press("Tab");
        if ((await focused.allInnerTexts())[0]?.trim() === name) return;
      }
      throw new Error(`Tab does not reach ${name}`);
    }

    await page.keyboard.type("gq");
    await page.getByRole("table").waitFor();
    await tabTo("default");
    await page.keyboard.press("Enter");
    await page.getByText("Nothing is waiting").waitFor();
    await tabTo("Change strategy");
    await page.keyboard.press("Enter");
    await page.getByRole("radio").first().waitFor();
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await textOf(focused).toContain("Change strategy");

    await page.keyboard.press("Enter");
    await page.getByRole("radio").first().waitFor();
    await page.keyboard.press("ArrowDown");
    await page.getByText("No waiting job's expected start would change.").waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect((await server.api("GET", "/queues/default")).strategy).toBe("balance");
  });

  test("every page fits a phone, and every control has a name", async () => {
    const server = await startLab("--notice", "A notice from the operator");
    await submit(server, "long".repeat(60), 8, { limit: 600 });
    const id = await submit(server, "wide".repeat(60), 8, { limit: 600 });
    const page = await openConsole(server, "/", { viewport: { width: 360, height: 700 } });
    const pages = {
      "/": "default",
      "/queues/default": "widewide",
      "/jobs": "widewide",
      [`/jobs/${id}`]: "Why it waits",
      "/timeline": "widewide",
      "/gpus": "longlong",
      "/usage": "GPU-hours",
      "/compare": "another strategy",
      "/jobs/999": "There is no such job",
      "/queues/nowhere": "There is no such queue",
      "/nowhere": "no such page",
    };

    for (const [path, content] of Object.entries(pages)) {
      await page.goto(path);
      await textOf(page.getByRole("main")).toMatch(new RegExp(`A notice from the operator.*${content}`));
      expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(360);
      const unnamed = /- (button|link|textbox|searchbox|combobox|radio|checkbox|spinbutton|img)(:| \[|$)/m;
      expect(await page.locator("body").ariaSnapshot(), path).not.toMatch(unnamed);
    }
  });

  test("the theme follows the system until one is chosen, which is remembered", async () => {
    const server = await startLab();
    const page = await openConsole(server, "/", { colorScheme: "light" });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    const dark = await background();
    expect(dark).not.toBe(light);

    await page.emulateMedia({ colorScheme: "light" });
    await page.getByRole("button", { name: /Switch to dark/ }).click();
    await page.reload();
    await page.getByRole("heading", { name: "Queues" }).waitFor();
    expect(await background()).toBe(dark);
  });
});
