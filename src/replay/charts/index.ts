/** The charts of a comparison, for the HTML report and the console. Nothing here imports from Node. */

import type { Comparison } from "../comparison.js";
import { resourceNoun } from "../wording.js";
import { drawBySize } from "./by-size.js";
import { drawBacklog, drawUse } from "./over-time.js";
import { layoutFor, type SvgNode } from "./svg.js";
import { drawTradeOff } from "./trade-off.js";

export { type SvgNode, strategyColor, toMarkup } from "./svg.js";

export interface Chart {
  readonly id: string;
  readonly title: string;
  /** How to read it. */
  readonly caption: string;
  /** At this many pixels wide, its text has its natural size. */
  draw(width: number): SvgNode;
}

export function drawCharts(comparison: Comparison): Chart[] {
  return [
    {
      id: "trade-off",
      title: "Mean against worst wait",
      caption: "Lower left is better. High up, some job starves; far right, everybody waits. Log scales.",
      draw: (width) => drawTradeOff(comparison, layoutFor(width)),
    },
    {
      id: "mean-by-size",
      title: "Mean wait by job size",
      caption:
        "Who pays for the average. A stronger colour is a longer wait. Below each size is its count of jobs.",
      draw: (width) => drawBySize(comparison, layoutFor(width), "meanWait"),
    },
    {
      id: "worst-by-size",
      title: "Worst wait by job size",
      caption: "A row that reddens sharply to the right starves big jobs.",
      draw: (width) => drawBySize(comparison, layoutFor(width), "maxWait"),
    },
    {
      id: "use",
      title: `${resourceNoun(comparison.resource)} use over time`,
      caption: "From the first submission. A full strip is the whole machine; the figure is utilization.",
      draw: (width) => drawUse(comparison, layoutFor(width)),
    },
    {
      id: "backlog",
      title: "Backlog over time",
      caption:
        "Jobs waiting: the mean of each short step, and its peak in a paler shade. All strips share one square-root scale.",
      draw: (width) => drawBacklog(comparison, layoutFor(width)),
    },
  ];
}
