/** The charts of a comparison, for the HTML report and the console. Nothing here imports from Node. */

import type { Comparison } from "../comparison.js";
import { resourceNoun } from "../wording.js";
import { drawBySize } from "./by-size.js";
import { drawBacklog, drawUse } from "./over-time.js";
import { type Layout, NARROW, type SvgNode, WIDE } from "./svg.js";
import { drawTradeOff } from "./trade-off.js";

export { type SvgNode, strategyColor, toMarkup } from "./svg.js";

export interface Chart {
  readonly id: string;
  readonly title: string;
  /** How to read it. */
  readonly caption: string;
  readonly wide: SvgNode;
  /** The same for a phone. */
  readonly narrow: SvgNode;
}

export function drawCharts(comparison: Comparison): Chart[] {
  const both = (draw: (layout: Layout) => SvgNode): Pick<Chart, "wide" | "narrow"> => ({
    wide: draw(WIDE),
    narrow: draw(NARROW),
  });
  return [
    {
      id: "trade-off",
      title: "Mean against worst wait",
      caption: "Lower left is better. High up, some job starves; far right, everybody waits. Log scales.",
      ...both((layout) => drawTradeOff(comparison, layout)),
    },
    {
      id: "mean-by-size",
      title: "Mean wait by job size",
      caption: "Who pays for the average. A stronger colour is a longer wait.",
      ...both((layout) => drawBySize(comparison, layout, "meanWait")),
    },
    {
      id: "worst-by-size",
      title: "Worst wait by job size",
      caption: "A row that reddens sharply to the right starves big jobs.",
      ...both((layout) => drawBySize(comparison, layout, "maxWait")),
    },
    {
      id: "use",
      title: `${resourceNoun(comparison.resource)} use over time`,
      caption: "From the first submission. A full strip is the whole machine; the figure is utilization.",
      ...both((layout) => drawUse(comparison, layout)),
    },
    {
      id: "backlog",
      title: "Backlog over time",
      caption:
        "Jobs waiting: the mean of each short step, and its peak in a paler shade. All strips share one square-root scale.",
      ...both((layout) => drawBacklog(comparison, layout)),
    },
  ];
}
