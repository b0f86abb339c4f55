import { DEFAULT_STRATEGY } from "../../engine/strategy-names.js";
import type { Recommendation, SizeFigures, StrategyResult } from "../comparison.js";
import { countOf, formatWait, nameOf, setupOf } from "../wording.js";
import { UNFELT_SECONDS } from "./metrics.js";

/** Differences smaller than this are not worth a sentence. */
const NOTICEABLE = 1.1;

export function recommend(results: readonly StrategyResult[]): Recommendation | undefined {
  const [best, ...others] = results.toSorted(
    (a, b) => a.weighedWait - b.weighedWait || a.meanWait - b.meanWait || plainness(b) - plainness(a),
  );
  if (!best || others.length === 0) return undefined;
  return { ...setupOf(best), tradeOff: describeTradeOff(best, others), weighed: describeWeighing(best) };
}

/** Among equals, the default is best, and then those that respect priorities. */
function plainness({ strategy }: StrategyResult): number {
  if (strategy === DEFAULT_STRATEGY) return 2;
  return strategy.startsWith("creationtime") ? 0 : 1;
}

function describeWeighing({ bySize, byUser }: StrategyResult): string {
  const sizes = bySize.length > 1 ? `each of ${bySize.length} job sizes alike` : "";
  const users =
    byUser.length > 1 ? `each of ${countOf(byUser.length, "user")} alike, however many jobs they sent` : "";
  const counted = [sizes, users].filter(Boolean).join(" and ") || "every job alike";
  return `This weighs the mean and the worst wait equally, and counts ${counted}.`;
}

/** `others` are in order of merit. */
function describeTradeOff(best: StrategyResult, others: readonly StrategyResult[]): string {
  if (others.every((other) => other.maxWait === 0)) {
    return "No job waits under any of these strategies; a smaller machine would tell them apart.";
  }
  const own = `Jobs wait ${formatWait(best.meanWait)} on average and ${formatWait(best.maxWait)} at worst`;
  const rival = others.find((other) => other.weighedWait > best.weighedWait);
  if (!rival) return `${own}, just as under the others.`;

  const pairs = best.bySize.map((size, index) => [size, rival.bySize[index] as SizeFigures] as const);
  const gain = widestGap(pairs);
  const cost = widestGap(pairs.map(([ours, theirs]) => [theirs, ours]));
  return [
    `${own}; the runner-up, ${nameOf(rival)}, gives ${formatWait(rival.meanWait)} and ${formatWait(rival.maxWait)}.`,
    gain && `Jobs of ${gain.size} gain most: ${gain.what} is ${gain.lower} instead of ${gain.higher}.`,
    cost && `Jobs of ${cost.size} pay: ${cost.what} is ${cost.higher} instead of ${cost.lower}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

type Gap = Readonly<Record<"size" | "what" | "lower" | "higher", string>>;

/** The size and figure in which the second of a pair is furthest above the first. */
function widestGap(pairs: readonly (readonly [SizeFigures, SizeFigures])[]): Gap | undefined {
  if (pairs.length < 2) return undefined;
  const gaps = pairs.flatMap(([first, second]) =>
    (["maxWait", "meanWait"] as const).map((figure) => ({
      ratio: (second[figure] + UNFELT_SECONDS) / (first[figure] + UNFELT_SECONDS),
      size: first.size,
      what: figure === "maxWait" ? "their worst wait" : "their mean wait",
      lower: formatWait(first[figure]),
      higher: formatWait(second[figure]),
    })),
  );
  return gaps.filter(({ ratio }) => ratio >= NOTICEABLE).sort((a, b) => b.ratio - a.ratio)[0];
}
