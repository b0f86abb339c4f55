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

function after(count: number, runTime: number, limit?: number, waited = 0, history = new RunTimes()) {
  for (let job = 0; job < count; job++) {
    history.learn({ user: "ana", limit, runTime, waited, request: { [GPU]: 1 }, tasks: 1 });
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
  test("is a day until 20 jobs have finished", () => {
    expect(after(19, 60, 600).reserveAfter(0)).toBe(24 * HOUR);
  });

  test.each([
    ["4 typical runs on a quiet machine", 0, 4 * 60],
    ["3 typical waits on a busier one", 100, 3 * 100],
    ["6 typical runs at most", 1000, 6 * 60],
  ])("is %s, and twice that where jobs have no limits", (_, waited, seconds) => {
    expect(after(20, 60, 600, waited).reserveAfter(0)).toBeCloseTo(seconds, -0.5);
    expect(after(20, 60, undefined, waited).reserveAfter(0)).toBeCloseTo(2 * seconds, -0.5);
  });

  test("follows the jobs that fill the machine, however many tiny ones there are", () => {
    expect(after(200, 1, 600, 0, after(20, HOUR, HOUR)).reserveAfter(0)).toBeGreaterThan(3.5 * HOUR);
  });

  test("stretches to half the backlog, up to 24 typical runs", () => {
    expect(after(20, 60, 600).reserveAfter(2000)).toBe(1000);
    expect(after(20, 60, 600).reserveAfter(1e9)).toBeCloseTo(24 * 60, -0.5);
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
