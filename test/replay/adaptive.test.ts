import { describe, expect, test, vi } from "vitest";
import { Engine } from "../../src/engine/index.js";
import { RunTimes } from "../../src/engine/jobs/run-times.js";
import { compare, readTraceFile, type Trace } from "../../src/replay/index.js";
import { GPU, run } from "./support.js";

const HOUR = 3600;
const gpus = (count: number) => ({ capacity: { [GPU]: count } });
const example = await readTraceFile("examples/synthetic-gpu-jobs.csv");

function scheduleOf(trace: Trace) {
  const schedule: { job: string; start: number; end: number }[] = [];
  compare(trace, { ...gpus(64), strategies: ["adaptive"], onSchedule: (jobs) => schedule.push(...jobs) });
  return schedule;
}

function after(
  count: number,
  runTime: number,
  limit?: number,
  { waited = 0, share = 0.25, load = 0.1 } = {},
  history = new RunTimes(),
) {
  for (let job = 1; job <= count; job++) {
    const endedAt = runTime + (job * share * runTime) / load;
    history.learn({ user: "ana", limit, runTime, waited, endedAt, request: { [GPU]: 1 }, tasks: 1 }, share);
  }
  return history;
}

describe("the order", () => {
  test("is by priority, and then by size times limit", async () => {
    const trace = `
      id,submit,duration,gpus,limit,priority
      busy,0,10,4,10,1
      long,1,10,3,900,1
      wide,2,10,4,500,1
      short,3,10,3,600,1
      urgent,4,10,4,9000,2`;
    const { starts } = await run(trace, "adaptive", gpus(4));
    expect(starts).toEqual({ busy: 0, urgent: 10, short: 20, wide: 30, long: 40 });
  });

  test("learns whose jobs end long before their limit", async () => {
    const trace = `
      id,submit,duration,user,limit
      slow1,0,900,slow,1000
      quick1,900,10,quick,1000
      busy,910,100,other,100
      slow2,920,900,slow,1000
      quick2,930,900,quick,1000`;
    const { starts } = await run(trace, "adaptive", { capacity: { cpu: 1 } });
    expect(starts).toMatchObject({ quick2: 1010, slow2: 1910 });
  });
});

describe("the job that has waited longest", () => {
  const options = { ...gpus(4), queues: [{ name: "default", reserveAfter: 1000 }] };

  test("is passed by jobs that end before it is overdue, and by no others", async () => {
    const trace = `
      id,submit,duration,gpus,limit
      busy,0,100,2,100
      eldest,1,2000,4,2000
      brief,2,500,1,500
      long,3,3000,1,3000`;
    expect((await run(trace, "adaptive", options)).starts).toEqual({
      busy: 0,
      brief: 2,
      eldest: 502,
      long: 2502,
    });
  });

  test("goes out of turn when the next job would make it late, which is then tried again", async () => {
    const trace = `
      id,submit,duration,gpus,limit
      busy,0,100,4,100
      eldest,1,9000,3,9000
      two,2,1500,2,1500
      one,3,5000,1,5000`;
    expect((await run(trace, "adaptive", options)).starts).toEqual({
      busy: 0,
      eldest: 100,
      one: 100,
      two: 9100,
    });
  });

  test("takes the empty cluster ahead of smaller jobs, if it is short, needs all of it and is halfway to overdue", async () => {
    const history = Array.from({ length: 20 }, (_, index) => `old,${index * 600},600,1,600`).join("\n");
    const startsIf = async (submit: number) => {
      const trace = `id,submit,duration,gpus,limit\n${history}\nbusy,20000,600,4,600\nwhole,${submit},50,4,50\nsmall,20500,20,1,20`;
      return (await run(trace, "adaptive", options)).starts;
    };
    expect(await startsIf(20_001)).toMatchObject({ whole: 20_600, small: 20_650 });
    expect(await startsIf(20_400)).toMatchObject({ small: 20_600, whole: 20_620 });
  });
});

describe("the expected run time", () => {
  test("is the limit until jobs like it have finished, and never more", () => {
    expect(after(5, 60, 600).expect("bo", 600)).toBe(600);
    expect(after(5, 60, 600).expect("ana", 900)).toBe(900);
    expect(after(1, 6, 600).expect("ana", 600)).toBeCloseTo(60);
    expect(after(5, 700, 600).expect("ana", 600)).toBe(600);
  });

  test("is that of everybody's jobs for a newcomer without a limit", () => {
    expect(after(5, 60).expect("bo", undefined)).toBeCloseTo(60);
  });
});

describe("the default reserve-after", () => {
  const inRuns = (history: RunTimes) => history.pace.reserveAfter / 60;

  test("is a day until 20 jobs have finished", () => {
    expect(after(19, 60, 600).pace.reserveAfter).toBe(24 * HOUR);
  });

  test.each([
    [0.5, 6],
    [0.9, 12.5],
    [1, 25],
  ])("at a load of %d is %d typical runs", (load, runs) => {
    expect(inRuns(after(5000, 60, 600, { load }))).toBeCloseTo(runs, 0);
  });

  test.each([
    [0, 3],
    [300, 10],
    [1e6, 25],
  ])("without limits, where jobs wait %d s, is %d typical runs", (waited, runs) => {
    expect(inRuns(after(20, 60, undefined, { waited }))).toBeCloseTo(runs, 1);
  });

  test("is nothing where jobs without limits often drain the cluster, but not where every job takes all of it", () => {
    expect(inRuns(after(1, 60, undefined, { share: 1 }, after(100, 60)))).toBe(0);
    expect(inRuns(after(100, 60, undefined, { share: 1 }))).toBeCloseTo(3, 1);
  });

  test("follows the jobs that fill the machine, however many tiny ones there are", () => {
    expect(after(200, 1, 600, {}, after(20, HOUR, HOUR)).pace.reserveAfter).toBeGreaterThan(5 * HOUR);
  });

  test("suits a lab whose jobs take minutes as well as one whose jobs take hours", () => {
    const ratios = [1, 1 / 64].map((scale) => {
      const jobs = example.jobs.map((job) => ({
        ...job,
        submit: job.submit * scale,
        duration: job.duration * scale,
        limit: (job.limit ?? 0) * scale,
      }));
      const { results } = compare(
        { ...example, jobs },
        { ...gpus(64), strategies: ["adaptive", "backfill"] },
      );
      return (results[0]?.maxWait ?? 0) / (results[1]?.maxWait ?? 0);
    });
    expect(ratios[1]).toBeCloseTo(ratios[0] ?? 0, 1);
  });
});

describe("a job's true duration stays hidden until it ends", () => {
  test("the engine is not told it", async () => {
    const setJob = vi.spyOn(Engine.prototype, "setJob");
    await run("id,submit,duration,limit\na,0,12345,20000", "adaptive", { capacity: { cpu: 1 } });
    expect(setJob).toHaveBeenCalledOnce();
    expect(JSON.stringify(setJob.mock.calls)).not.toContain("12345");
    setJob.mockRestore();
  });

  test("adaptive starts the same jobs up to any moment, however long the unfinished ones will run", () => {
    const real = scheduleOf(example);

    for (const moment of [3, 10, 17].map((days) => days * 86_400)) {
      const stretched = example.jobs.map((job, index) =>
        (real[index]?.end ?? 0) > moment ? { ...job, duration: job.limit ?? job.duration } : job,
      );
      const other = scheduleOf({ ...example, jobs: stretched });
      const startsUntil = (schedule: typeof real) =>
        schedule.filter(({ start }) => start <= moment).map(({ job, start }) => [job, start]);
      expect(startsUntil(other)).toEqual(startsUntil(real));
      expect(other).not.toEqual(real);
    }
  });
});
