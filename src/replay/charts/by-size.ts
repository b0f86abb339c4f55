/** A wait for each strategy and job size, as a table whose cells are shaded by their figure. */

import { scaleBand, scaleLog } from "d3-scale";
import type { Comparison } from "../comparison.js";
import { countOf, formatCount, formatWait, nameOf } from "../wording.js";
import { drawing, element, FAINT_TEXT, type Layout, rowName, type SvgNode, text } from "./svg.js";

const HEADING_HEIGHT = 50;
const ROW_HEIGHT = 28;
const ROOM_FOR_NOUN = 72;
const SHADE = "#e4572e";
/** Any darker, and the figures would be hard to read. */
const DARKEST = 0.62;
const LIGHTEST = 0.04;
/** Waits this many times shorter than the longest all get the lightest shade. */
const WIDEST_RANGE = 1000;

export function drawBySize(comparison: Comparison, layout: Layout, figure: "meanWait" | "maxWait"): SvgNode {
  const { results } = comparison;
  const { nameWidth, nameHeight, width } = layout;
  const sizes = results[0]?.bySize ?? [];
  const columns = scaleBand(
    sizes.map(({ size }) => size),
    [nameWidth, width],
  ).paddingInner(0.02);
  const leftOf = (size: string): number => columns(size) ?? 0;
  const middleOf = (size: string): number => leftOf(size) + columns.bandwidth() / 2;
  const shadeOf = shading(results.flatMap((result) => result.bySize.map((group) => group[figure])));
  const centred = { "text-anchor": "middle", "font-size": Math.min(12, columns.bandwidth() / 4.4) };
  const count = columns.bandwidth() < ROOM_FOR_NOUN ? formatCount : (jobs: number) => countOf(jobs, "job");

  const headings = sizes.flatMap(({ size, jobs }) => [
    ...size
      .split(/ (.*)/, 2)
      .map((word, line) => text(middleOf(size), 8 + 14 * line, word, { ...centred, "font-weight": 600 })),
    text(middleOf(size), 37, count(jobs), { ...centred, ...FAINT_TEXT }),
  ]);
  const rowHeight = nameHeight + ROW_HEIGHT;
  const rows = results.flatMap((result, row) => {
    const top = HEADING_HEIGHT + row * rowHeight + nameHeight;
    const middle = top + ROW_HEIGHT / 2;
    const cells = result.bySize.flatMap((group) => {
      const box = { x: leftOf(group.size), y: top + 1, width: columns.bandwidth(), height: ROW_HEIGHT - 2 };
      return [
        element("rect", { ...box, rx: 3, fill: SHADE, "fill-opacity": shadeOf(group[figure]) }),
        text(middleOf(group.size), middle, formatWait(group[figure]), centred),
      ];
    });
    return [...rowName(comparison, result, nameHeight > 0 ? top - nameHeight / 2 : middle), ...cells];
  });

  const description = results.map(
    (result) =>
      `${nameOf(result)}: ${result.bySize.map((group) => `${group.size} ${formatWait(group[figure])}`).join(", ")}`,
  );
  return drawing(layout, HEADING_HEIGHT + results.length * rowHeight, description.join("; "), [
    ...headings,
    ...rows,
  ]);
}

/** Logarithmic, and over at least a factor of ten, so that small differences look small. */
function shading(waits: readonly number[]): (wait: number) => number {
  const most = Math.max(...waits, 1);
  const least = Math.min(most / 10, Math.max(Math.min(...waits), most / WIDEST_RANGE));
  return scaleLog([least, most], [LIGHTEST, DARKEST]).clamp(true);
}
