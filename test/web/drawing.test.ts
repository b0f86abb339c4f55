import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { spanOf } from "../../web/src/format.js";
import { plainText } from "../../web/src/jobs/log/log-text.js";
import { treeRows } from "../../web/src/queues/tree.js";
import { layOut, type Tenancy } from "../../web/src/timeline/layout.js";

describe("the timeline's layout", () => {
  const CAPACITY = 8;
  const wish = fc.record({
    start: fc.nat(20),
    length: fc.oneof(fc.integer({ min: 1, max: 10 }), fc.constant(Infinity)),
    amount: fc.constantFrom(0.1, 0.3, 0.5, 1, 2, 3, 8),
  });

  test("draws every job of a possible schedule whole, inside the node, and over no other", () => {
    const property = fc.property(fc.array(wish, { maxLength: 40, size: "max" }), (wishes) => {
      const schedule: Tenancy<number>[] = [];
      for (const { start, length, amount } of wishes.toSorted((a, b) => a.start - b.start)) {
        const used = schedule.reduce((sum, other) => sum + (other.end > start ? other.amount : 0), 0);
        if (used + amount > CAPACITY) continue;
        schedule.push({ job: schedule.length, start, end: start + length, amount, devices: [] });
      }
      const blocks = layOut(schedule, CAPACITY);

      for (const tenancy of schedule) {
        const own = blocks.filter((block) => block.tenancy === tenancy);
        expect(own.reduce((sum, block) => sum + block.to - block.from, 0)).toBeCloseTo(tenancy.amount, 4);
      }
      expect(blocks.filter(({ from, to }) => from < 0 || to > CAPACITY)).toEqual([]);
      for (const a of blocks) {
        const atOnce = blocks.filter(
          (b) => a.tenancy.start < b.tenancy.end && b.tenancy.start < a.tenancy.end,
        );
        expect(atOnce.filter((b) => a.from < b.to - 1e-6 && b.from < a.to - 1e-6)).toEqual([a]);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("draws a running job on its own GPUs, and a later one around it", () => {
    const running = { job: "running", start: 0, end: 10, amount: 3, devices: [5, 1, 2] };
    const later = { job: "later", start: 1, end: 10, amount: 2, devices: [] };
    const bands = layOut([later, running], 8).map(({ tenancy, from, to }) => `${tenancy.job} ${from}-${to}`);
    expect(bands).toEqual(["running 1-3", "running 5-6", "later 3-5"]);
  });

  test("draws each share of a gang on its own GPU, and leaves the rest of it to others", () => {
    const gang = { job: "gang", start: 0, end: 10, amount: 1, devices: [0, 1] };
    const half = { job: "half", start: 1, end: 10, amount: 0.5, devices: [0] };
    const late = { job: "late", start: 2, end: 10, amount: 1, devices: [1] };
    const bands = layOut([gang, half, late], 2).map(
      ({ tenancy, from, to }) => `${tenancy.job} ${from}-${to}`,
    );
    expect(bands).toEqual(["gang 0-0.5", "gang 1-1.5", "half 0.5-1"]);
  });
});

test("the tree lists each queue once, below its parent, even in a cycle", () => {
  const children = { a: ["c"], b: [], c: [], x: ["y"], y: ["x"] };
  const queues = Object.entries(children).map(([name, children]) => ({ name, children }));
  const rows = treeRows(queues as never).map(({ queue, guides }) => "-".repeat(guides.length) + queue.name);
  expect(rows).toEqual(["a", "-c", "b", "x", "-y"]);
});

test.each([
  ["\x1b[1;31mred\x1b[0m", "red"],
  ["10%\r50%\r100%\r\ndone\r\n", "100%\ndone\n"],
  ["\x1b]0;title\x07bell\x07\ttab", "bell\ttab"],
])("a log reads as a terminal would leave it: %j", (output, shown) => {
  expect(plainText(output)).toBe(shown);
});

test.each([
  [-5, "0s"],
  [59.6, "1m"],
  [200, "3m 20s"],
  [3605, "1h"],
  [187_200, "2d 4h"],
])("%d seconds read as %s", (seconds, text) => {
  expect(spanOf(seconds)).toBe(text);
});
