import { addScaled, addWaste, type Ledger, type Use } from "../../backend/ledger.js";
import { ownTurn } from "../../backend/steps.js";
import { CPU, GPU } from "../../engine/index.js";
import type { Usage, UsageSeries } from "../api.js";

type Row = Usage["usage"][number];
type Grouping = "user" | "queue";

export function groupUse(by: Grouping, uses: readonly Use[]): Row[] {
  const rows = new Map<string, Row>();
  for (const use of uses) {
    const sum = rows.get(use[by]);
    const { jobs = 0, seconds = {} } = sum ?? {};
    rows.set(use[by], {
      name: use[by],
      jobs: jobs + use.jobs,
      seconds: addScaled(seconds, use.seconds, 1),
      ...addWaste(sum, use),
    });
  }
  const more = (a: Row, b: Row, resource: string): number =>
    (b.seconds[resource] ?? 0) - (a.seconds[resource] ?? 0);
  return [...rows.values()].sort((a, b) => more(a, b, GPU) || more(a, b, CPU) || (a.name < b.name ? -1 : 1));
}

interface SeriesQuery {
  readonly edges: readonly number[];
  readonly by: Grouping;
  readonly resource: string;
  readonly limit: number;
}

export async function viewSeries(
  ledger: Ledger,
  { edges, by, resource, limit }: SeriesQuery,
): Promise<UsageSeries> {
  const steps = edges.slice(1).map((until, step) => ({ since: edges[step] as number, until }));
  const byName = new Map<string, number[]>();
  for (const [step, period] of steps.entries()) {
    for (const { name, seconds } of groupUse(by, await ledger.use(period))) {
      const amount = Object.hasOwn(seconds, resource) && seconds[resource];
      if (amount) byName.set(name, (byName.get(name) ?? steps.map(() => 0)).with(step, amount));
    }
    await ownTurn();
  }

  const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);
  const all = [...byName]
    .map(([name, seconds]) => ({ name, seconds, total: sum(seconds) }))
    .sort((a, b) => b.total - a.total || (a.name < b.name ? -1 : 1));
  const rest = all.slice(limit);
  return {
    series: all.slice(0, limit).map(({ name, seconds }) => ({ name, seconds })),
    others:
      rest.length > 0 ? steps.map((_, step) => sum(rest.map(({ seconds }) => seconds[step] ?? 0))) : null,
  };
}
