import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/server.js";
import { busyLab, describeInBrowser, openConsole, row, submit, textOf } from "./browser.js";

const button = (place, name: string) => place.getByRole("button", { name, exact: true });
const field = (page, name: string) => page.getByRole("dialog").getByLabel(name, { exact: true });

/** What ends a double click, on whatever is under the pointer by then. */
async function secondClick(page) {
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

describeInBrowser("acting on jobs in the console", () => {
  const server = busyLab();
  const reasonOf = async (id: string) => (await server.job(id)).reason?.code;
  const statesOf = async (id: string) =>
    (await server.jobs(`id=${id}`)).map((job) => (job.reason?.code === "Held" ? "held" : job.state));

  test("neither a double click on Hold nor a retry after a lost answer releases the job", async () => {
    const [twice, lost] = [await submit(server, "hold-twice", 1), await submit(server, "hold-lost", 1)];
    const page = await openConsole(server, "/jobs?search=hold-");
    const releases = [];
    page.on("request", (request) => request.url().endsWith("/release") && releases.push(request.url()));

    await button(page, `Hold job ${twice}`).click();
    await button(page, `Release job ${twice}`).hover();
    await secondClick(page);

    await page.route("**/hold", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, `Hold job ${lost}`).click();
    await textOf(page.getByRole("dialog")).toContain(`Could not hold job ${lost}`);
    await textOf(page.locator("tr", { hasText: "hold-lost" })).toContain("On hold");
    await button(page, "Try again").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect([await reasonOf(twice), await reasonOf(lost), releases]).toEqual(["Held", "Held", []]);
  });

  test("rows stay under the pointer while others arrive and leave, and catch up when it goes", async () => {
    const aimed = await submit(server, "still-aimed", 1);
    const leaving = await submit(server, "still-leaving", 1);
    const page = await openConsole(server, "/jobs?search=still-&state=pending");
    const hold = button(page, `Hold job ${aimed}`);
    await hold.hover();
    const place = await hold.boundingBox();

    await server.api("POST", `/jobs/${leaving}/cancel`);
    await submit(server, "still-new", 1);
    await submit(server, "still-newer", 1);
    await textOf(page.getByRole("status")).toBe("3 jobs");
    await page.evaluate("document.querySelector('h1').style.height = '90px'");
    await expect.poll(() => hold.boundingBox()).toEqual(place);
    await page.mouse.down();
    await page.mouse.up();
    await until(async () => (await reasonOf(aimed)) === "Held");

    await page.mouse.move(0, 0);
    await textOf(page.getByRole("rowheader").getByRole("link")).toBe("still-newer still-new still-aimed");
  });

  test("a dialog outlives its row, and sends one request however often it is submitted", async () => {
    await server.api("POST", "/queues", { name: "here" });
    const id = await submit(server, "moves", 1, { queue: "here" });
    const page = await openConsole(server, "/queues/here");
    const cancels = [];
    page.on("request", (request) => request.url().endsWith("/cancel") && cancels.push(request.url()));

    await button(page, `Cancel job ${id}`).click();
    await server.api("PATCH", `/jobs/${id}`, { queue: "default" });
    await page.getByText("Nothing is waiting").waitFor();
    await button(page, "Keep it").hover();
    await secondClick(page);
    await page.locator("dialog form").evaluate((form) => [form.requestSubmit(), form.requestSubmit()]);
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect([await statesOf(id), cancels.length]).toEqual([["cancelled"], 1]);
  });

  test("an array's page acts on all its jobs, and its Cancel dialog keeps its target", async () => {
    const id = await submit(server, "sweep", 1, { array: { indexes: [0, 1, 2] } });
    const page = await openConsole(server, `/jobs?search=%23${id}_2`);
    await page.getByRole("link", { name: `array ${id}` }).click();

    await button(page, "Hold all").click();
    await expect.poll(() => statesOf(id), { timeout: 30_000 }).toEqual(["held", "held", "held"]);
    await button(page, "Cancel all").click();
    await server.api("POST", `/jobs/${id}_0/cancel`);
    await textOf(page.locator("main h2")).toContain(`Why its next job, ${id}_1, waits`);
    await textOf(page.getByRole("dialog")).toContain(`Cancel array ${id}?`);
    await button(page, "Cancel array").click();
    await textOf(page.getByRole("main")).toContain("It has ended, and not all its jobs succeeded");
    expect(await statesOf(id)).toEqual(["cancelled", "cancelled", "cancelled"]);
  });

  test("a selection is one request, and the jobs that were refused are named", async () => {
    const ids = [];
    for (const name of ["pick-a", "pick-b", "pick-c", "pick-d"]) ids.push(await submit(server, name, 1));
    const page = await openConsole(server, "/jobs?search=pick-");
    const changes = [];
    page.on("request", (request) => request.method() === "POST" && changes.push(request.url()));

    await page.getByLabel("Select all on this page").check();
    await page.getByLabel(`Select job ${ids[3]}`).uncheck();
    await server.api("POST", `/jobs/${ids[0]}/cancel`);
    await button(page.getByRole("region", { name: "Selection" }), "Hold").click();
    await button(page, "Hold 3 jobs").click();
    await textOf(page.getByRole("alert")).toContain(`Job ${ids[0]} cannot be held, because it has ended`);
    await button(page, "Close").click();

    expect((await Promise.all(ids.map(statesOf))).flat()).toEqual(["cancelled", "held", "held", "pending"]);
    expect(changes).toEqual([`${server.url}/api/v1/jobs/hold`]);
  });

  test("a job's limit and queue can be changed, and a bad value is named by its label", async () => {
    await server.api("POST", "/queues", { name: "there" });
    const id = await submit(server, "changes", 1, { limit: 600 });
    const page = await openConsole(server, `/jobs/${id}`);

    await button(page, "Change limit or queue").click();
    await field(page, "Time limit").fill("0");
    await button(page, "Save").click();
    await textOf(page.getByRole("alert")).toBe("Time limit: must be more than 0");
    await field(page, "Time limit").fill("12");
    await button(page, "Save").click();
    await textOf(page.getByRole("alert")).toContain("Time limit: It needs a unit. Write 12m");
    await field(page, "Time limit").fill("1h30m");
    await field(page, "Queue").selectOption("there");
    await button(page, "Save").click();
    await textOf(page.getByRole("region", { name: "Details" })).toMatch(/Queue there.*Time limit 1h 30m/);
  });

  test("a new tab submits, after showing when the job would start, and reruns it in the environment shown", async () => {
    const page = await (await openConsole(server)).context().newPage();
    await page.goto("/jobs");
    await button(page, "Submit a job").click();
    const start = page.getByRole("region", { name: "Expected start" });
    await field(page, "GPUs").fill("8");
    await textOf(start).toMatch(/start: .*would be number \d+ in queue default/);
    await field(page, "GPUs").fill("9");
    await textOf(start).toContain("this machine has 8");
    await field(page, "GPUs").fill("");
    await field(page, "Time limit").fill("0");
    await textOf(start).toBe("Time limit: must be more than 0");
    await field(page, "Time limit").fill("");
    await textOf(start).toContain("It would start now");

    await field(page, "Command").fill('TOKEN=a/secret echo "$GREETING $USER" | tee greeting');
    await field(page, "Directory").fill(join(server.dir, "typo"));
    await button(page, "Submit").click();
    await textOf(page.getByRole("alert")).toContain("Directory: There is no folder");
    await field(page, "Directory").fill(server.dir);
    await page.getByText("Environment, priority").click();
    await field(page, "Environment").fill(`${await field(page, "Environment").inputValue()}\nGREETING=hello`);
    await button(page, "Submit").click();
    const { user } = await server.api("GET", "/info");
    await textOf(page.getByRole("log")).toBe(`hello ${user.name} `);
    await textOf(page.getByRole("heading", { level: 1 })).toBe("echo");
    expect(readFileSync(join(server.dir, "greeting"), "utf8")).toBe(`hello ${user.name}\n`);

    await button(page, "Rerun").click();
    await textOf(page.getByRole("dialog")).toContain(
      "It gets the environment below, not the one that it had",
    );
    await field(page, "Environment").fill(`PATH=${process.env.PATH}\nGREETING=again`);
    await button(page.getByRole("dialog"), "Rerun").click();
    await textOf(page.getByRole("log")).toBe("again ");
  });

  test("a bad value in a collapsed section opens it, whoever finds the fault", async () => {
    const page = await openConsole(server, "/jobs");
    await button(page, "Submit a job").click();
    await field(page, "Command").fill(`touch ${server.dir}/ran`);
    const section = page.getByText("Environment, priority");

    for (const [label, value, message] of [
      ["Replicas", "0", ""],
      ["Array", "9-1", "Array: '9-1' runs backwards."],
      ["Retries", "5000", "Retries: must be at most 1000"],
    ]) {
      if (!(await field(page, label).isVisible())) await section.click();
      await field(page, label).fill(value);
      await section.click();
      await button(page, "Submit").click();
      await textOf(page.getByRole("alert")).toBe(message);
      await field(page, label).and(page.locator(":focus")).fill("");
    }
    expect(existsSync(join(server.dir, "ran"))).toBe(false);
  });

  test("a refused preview stays, and Submit can be pressed, while the page asks again", async () => {
    const page = await openConsole(server, "/jobs");
    await button(page, "Submit a job").click();
    await page.getByText("Environment, priority").click();
    await field(page, "Retries").fill("5000");
    const preview = page.getByRole("region", { name: "Expected start" });
    await textOf(preview).toBe("Retries: must be at most 1000");

    await new Promise((asked) => page.route("**/jobs/preview", asked));
    await page.evaluate("new Promise(requestAnimationFrame)");
    expect(await preview.innerText()).toBe("Retries: must be at most 1000");
    expect(await button(page, "Submit").isEnabled()).toBe(true);
  });

  test("with the cookie alone the console reads, and asks to sign in again before it submits", async () => {
    const page = await openConsole(server, "/jobs?search=busy");
    await page.evaluate("localStorage.clear()");
    await page.reload();
    await row(page, "busy").waitFor();
    await button(page, "Submit a job").click();
    await button(page, "Sign in again").click();
    await page.getByRole("heading", { name: "Sign in to Headway" }).waitFor();
  });

  test("on a phone, a row's actions are on the screen", async () => {
    await server.api("POST", "/queues", { name: "phone" });
    const id = await submit(server, "a-long-name-".repeat(8), 1, { queue: "phone" });
    const page = await openConsole(server, "/", { viewport: { width: 390, height: 800 } });
    for (const path of ["/jobs?queue=phone", "/queues/phone"]) {
      await page.goto(path);
      const { x, width } = await button(page, `Cancel job ${id}`).boundingBox();
      expect(x + width, path).toBeLessThanOrEqual(390);
    }
  });

  test("the list and a job's page show likely starts, measured use and degraded gangs", async () => {
    const [waiting, gang] = [await submit(server, "shows-start", 1), await submit(server, "shows-use", 0)];
    const [likelyStart, start] = ["2099-01-01T10:00:00Z", "2099-01-01T17:00:00Z"];
    // These take finished jobs, a real GPU and Kubernetes, whose own tests show that the server gives them.
    const extras = {
      [waiting]: {
        likelyStart,
        estimatedStart: start,
        estimate: { likelyStart, start, assumption: "if so" },
      },
      [gang]: {
        use: { gpuUtilization: 41.6, peakGpuMemory: 2 ** 34, peakMemory: 2 ** 31, strayGpus: [] },
        pods: { pending: 2, stuck: 0, degraded: true, trouble: "It lacks 2 pods." },
      },
    };
    const page = await openConsole(server, "/", { timezoneId: "UTC", locale: "en-US" });
    await page.route(/api\/v1\/jobs(\?|\/\d+$)/, async (route) => {
      const json = await (await route.fetch()).json();
      for (const job of json.jobs ?? [json]) Object.assign(job, extras[job.id]);
      await route.fulfill({ json });
    });

    await page.goto("/jobs?search=shows-");
    await textOf(row(page, "shows-start")).toMatch(/Likely Jan 1, 2099, 10:00 .*, by Jan 1, 2099, 17:00/);
    await textOf(row(page, "shows-use")).toMatch(
      /Degraded.*2 pending GPU 42% · 16Gi GPU memory · 2Gi memory/,
    );
    await page.goto(`/jobs/${waiting}`);
    await textOf(page.getByRole("main")).toMatch(
      /Likely start Jan 1, 2099, 10:00 .*by Jan 1, 2099, 17:00 if so/,
    );
    await page.goto(`/jobs/${gang}`);
    await textOf(page.getByRole("main")).toMatch(
      /lacks 2 pods.*Pods 2 pending.*42% on average.*Peak memory 2Gi/,
    );
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });

  test("every filter in the address shows, and can be removed", async () => {
    const page = await openConsole(server, "/jobs?user=analyst&state=running,lost&search=busy");
    expect(await page.getByRole("radio", { name: "Running, Lost" }).isChecked()).toBe(true);
    await button(page, "User: analyst").click();
    await row(page, "busy").waitFor();
  });
});
