/** Use or backlog over time: a strip for each strategy, all on the same scales. */

import { scaleLinear, scaleSqrt } from "d3-scale";
import { area, curveStepAfter } from "d3-shape";
import type { Comparison, StrategyResult } from "../comparison.js";
import { formatCount, formatPercent, nameOf } from "../wording.js";
import {
  drawing,
  element,
  FAINT_TEXT,
  GRID_LINE,
  type Layout,
  rowName,
  type SvgNode,
  strategyColor,
  text,
} from "./svg.js";
import { linearAxis } from "./time-axis.js";

const SUMMARY_WIDTH = 92;
const STRIP_GAP = 8;
const AXIS_HEIGHT = 20;

interface Series {
  /** Values for each step, and how strongly to fill below them. */
  layers(result: StrategyResult): readonly (readonly [values: readonly number[], opacity: number])[];
  /** From a value to a height from 0 to 1. */
  heightOf(value: number): number;
  summary(result: StrategyResult): string;
}

export function drawUse(comparison: Comparison, layout: Layout): SvgNode {
  return drawStrips(comparison, layout, {
    layers: ({ timeline }) => [[timeline.use, 0.85]],
    heightOf: (use) => use,
    summary: ({ utilization }) => formatPercent(utilization),
  });
}

/** On a square-root scale, or one strategy's pile-up would flatten all the others. */
export function drawBacklog(comparison: Comparison, layout: Layout): SvgNode {
  const peakOf = ({ timeline }: StrategyResult): number => Math.max(...timeline.peakBacklog);
  return drawStrips(comparison, layout, {
    layers: ({ timeline }) => [
      [timeline.peakBacklog, 0.3],
      [timeline.backlog, 0.85],
    ],
    heightOf: scaleSqrt([0, Math.max(1, ...comparison.results.map(peakOf))], [0, 1]),
    summary: (result) => `peak ${formatCount(peakOf(result))}`,
  });
}

function drawStrips(comparison: Comparison, layout: Layout, series: Series): SvgNode {
  const { results } = comparison;
  const { width, nameWidth, nameHeight } = layout;
  const height = results.length > 3 ? 34 : 64;
  const rowHeight = nameHeight + height + STRIP_GAP;
  const bottom = results.length * rowHeight;
  const across = [nameWidth, nameHeight > 0 ? width : width - SUMMARY_WIDTH] as const;
  const { step = 1, use: steps = [1] } = results[0]?.timeline ?? {};
  const axis = linearAxis(step * steps.length, across);
  const gridAt = (top: number): SvgNode[] =>
    axis.ticks.map(({ seconds }) => {
      const x = axis.place(seconds);
      return element("line", { x1: x, x2: x, y1: top, y2: top + height, ...GRID_LINE });
    });

  const strips = results.flatMap((result, row) => {
    const top = row * rowHeight + nameHeight;
    const nameAt = nameHeight > 0 ? top - nameHeight / 2 : top + height / 2;
    const up = scaleLinear([top + height, top]);
    const outline = area<number>(
      (_, index) => axis.place(index * step),
      up(0),
      (value) => up(series.heightOf(value)),
    )
      .curve(curveStepAfter)
      .digits(1);
    const fill = strategyColor(result.strategy);
    return [
      ...rowName(comparison, result, nameAt),
      element("rect", { x: across[0], y: top, width: across[1] - across[0], height, "fill-opacity": 0.05 }),
      ...gridAt(top),
      ...series
        .layers(result)
        .map(([values, opacity]) =>
          element("path", { d: outline([...values, 0]) ?? "", fill, "fill-opacity": opacity }),
        ),
      text(width, nameAt, series.summary(result), { "text-anchor": "end" }),
    ];
  });

  const labels = axis.ticks.map(({ seconds, label }) => {
    const x = axis.place(seconds);
    const anchor = x === 0 ? "start" : x > width - 20 ? "end" : "middle";
    return text(x, bottom + AXIS_HEIGHT / 2, label, { ...FAINT_TEXT, "text-anchor": anchor });
  });
  const description = results.map((result) => `${nameOf(result)}: ${series.summary(result)}`).join("; ");
  return drawing(layout, bottom + AXIS_HEIGHT, description, [...strips, ...labels]);
}
