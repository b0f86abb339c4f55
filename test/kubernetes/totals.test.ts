import fc from "fast-check";
import { expect, test } from "vitest";
import { overlap, Tally } from "../../src/backend/ledger.js";
import {
  addUse,
  advance,
  decodeTotals,
  encodeTotals,
  type Span,
  type Totals,
  without,
} from "../../src/kubernetes/ledger/totals.js";

const DAY = 86_400;
const START = 1_800_000_000;

function useIn({ buckets }: Totals, since: number, until: number) {
  const tally = new Tally();
  addUse(tally, buckets, { since, until });
  return tally.list();
}

test("however often totals are saved, they hold each second and each job once, and recent hours exactly", () => {
  const time = fc.integer({ min: 0, max: 200 * DAY }).map((it) => START + it);
  const spans = fc.array(
    fc.tuple(time, fc.integer({ min: 1, max: 50 * DAY }), fc.integer({ min: 1, max: 8 })),
    { minLength: 1 },
  );
  const holds = fc.property(spans, fc.array(time), fc.nat(47), (given, saves, hoursBack) => {
    const now = START + 201 * DAY;
    const all: Span[] = given.map(([from, length, gpu]) => ({
      user: "a",
      queue: "q",
      request: { gpu },
      from,
      until: from + length,
      job: { firstStart: from },
    }));
    let totals: Totals = { since: START, through: 0, buckets: [] };
    for (const at of [...saves, now]) totals = decodeTotals(encodeTotals(advance(totals, all, at))) as Totals;

    for (const since of [0, now - (hoursBack + 1) * 3600]) {
      const seconds = all.map((it) => it.request.gpu * overlap(it.from, it.until, { since, until: now }));
      const [use] = useIn(totals, since, now);
      expect(use?.seconds.gpu ?? 0).toBeCloseTo(
        seconds.reduce((a, b) => a + b),
        3,
      );
      expect(use?.jobs ?? 0).toBe(seconds.filter(Boolean).length);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 100 });
});

test("the totals of 500 teams that are never idle fit in a ConfigMap", () => {
  const spans = Array.from({ length: 500 }, (_, team) => ({
    user: `team-${team}`,
    queue: `queue-${team}`,
    request: {
      "nvidia.com/gpu": Math.sqrt(team + 2),
      cpu: Math.cbrt(team + 2),
      memory: 2 ** 30 * Math.log(team + 2),
    },
    from: START + team / 7,
    until: undefined,
    job: { firstStart: START },
  }));
  const totals = advance({ since: START, through: 0, buckets: [] }, spans, START + 400 * DAY);
  expect(encodeTotals(totals).length).toBeLessThan(1_000_000);
  expect(useIn(totals, 0, Infinity)[0]?.seconds.cpu).toBeCloseTo(Math.cbrt(2) * 400 * DAY, 2);
});

test("a new engine is not told of what running pods have used, since it counts that itself", () => {
  const span = { user: "a", queue: "q", request: { gpu: 2 }, from: START, job: { firstStart: START } };
  const [ended, running] = [
    { ...span, until: START + 100 },
    { ...span, from: START + 50, until: undefined },
  ];
  const { buckets } = advance({ since: START, through: 0, buckets: [] }, [ended, running], START + 2 * DAY);
  expect(without([running], buckets).flatMap(({ seconds }) => seconds.gpu ?? [])).toEqual([200]);
});
