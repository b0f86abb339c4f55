/** Mean against worst wait: one dot for each strategy. */

import type { Comparison, StrategyResult } from "../comparison.js";
import { formatWait, isRecommended, nameOf } from "../wording.js";
import {
  drawing,
  element,
  FAINT_TEXT,
  FONT_SIZE,
  GRID_LINE,
  type Layout,
  type SvgNode,
  strategyColor,
  text,
} from "./svg.js";
import { type Axis, logAxis } from "./time-axis.js";

const HEIGHT = 380;
const PLOT = { left: 66, top: 12, bottom: HEIGHT - 46 };
const RIGHT_MARGIN = 24;
const DOT_RADIUS = 6;
const LABEL_GAP = 16;
const LINE_HEIGHT = 16;
/** 0, 1, -1, 2, -2... */
const LINES_AWAY = Array.from({ length: 41 }, (_, index) => Math.ceil(index / 2) * (index % 2 ? 1 : -1));
const CHARACTER_WIDTH = FONT_SIZE * 0.58;

/** `y` is the middle of a box that is one line high. */
interface Box {
  readonly left: number;
  readonly right: number;
  readonly y: number;
}

interface Dot {
  readonly result: StrategyResult;
  readonly x: number;
  readonly y: number;
}

export function drawTradeOff(comparison: Comparison, layout: Layout): SvgNode {
  const { results } = comparison;
  const right = layout.width - RIGHT_MARGIN;
  const across = logAxis(
    results.map((result) => result.meanWait),
    [PLOT.left, right],
  );
  const up = logAxis(
    results.map((result) => result.maxWait),
    [PLOT.bottom, PLOT.top],
  );
  const dots = results.map((result) => ({
    result,
    x: across.place(result.meanWait),
    y: up.place(result.maxWait),
  }));
  const taken: Box[] = dots.map(({ x, y }) => ({ left: x - DOT_RADIUS, right: x + DOT_RADIUS, y }));

  const labels = dots
    .toSorted((a, b) => a.y - b.y)
    .flatMap((dot) => drawLabel(dot, isRecommended(comparison, dot.result), taken, layout));
  const description = results.map(describe).join("; ");
  return drawing(layout, HEIGHT, description, [
    ...drawAxes(across, up, right),
    ...labels,
    ...dots.map(drawDot),
  ]);
}

function describe(result: StrategyResult): string {
  return `${nameOf(result)}: mean wait ${formatWait(result.meanWait)}, worst ${formatWait(result.maxWait)}`;
}

function drawAxes(across: Axis, up: Axis, right: number): SvgNode[] {
  const centred = { ...FAINT_TEXT, "text-anchor": "middle" };
  const middle = (PLOT.top + PLOT.bottom) / 2;
  return [
    ...across.ticks.flatMap(({ seconds, label }) => {
      const x = across.place(seconds);
      const line = element("line", { x1: x, x2: x, y1: PLOT.top, y2: PLOT.bottom, ...GRID_LINE });
      return [line, text(x, PLOT.bottom + 14, label, centred)];
    }),
    ...up.ticks.flatMap(({ seconds, label }) => {
      const y = up.place(seconds);
      const line = element("line", { x1: PLOT.left, x2: right, y1: y, y2: y, ...GRID_LINE });
      return [line, text(PLOT.left - 8, y, label, { ...FAINT_TEXT, "text-anchor": "end" })];
    }),
    text((PLOT.left + right) / 2, HEIGHT - 10, "Mean wait", centred),
    text(8, middle, "Worst wait", { ...centred, transform: `rotate(-90 8 ${middle})` }),
  ];
}

function drawDot({ result, x, y }: Dot): SvgNode {
  const circle = { cx: x, cy: y, r: DOT_RADIUS, fill: strategyColor(result.strategy) };
  return element("circle", circle, element("title", {}, describe(result)));
}

/** Strategies often land on one spot, so each name takes the nearest free place and a line to its dot. */
function drawLabel({ result, x, y }: Dot, recommended: boolean, taken: Box[], layout: Layout): SvgNode[] {
  const name = nameOf(result);
  const width = name.length * CHARACTER_WIDTH;
  const lefts = [x + LABEL_GAP, x - LABEL_GAP - width].map((left) =>
    Math.max(PLOT.left + 2, Math.min(left, layout.width - width)),
  );
  const places = LINES_AWAY.flatMap((lines) =>
    lefts.map((left) => ({ left, right: left + width, y: y + lines * LINE_HEIGHT })),
  );
  const box = places.find(
    (place) => place.y >= PLOT.top && place.y <= PLOT.bottom && !taken.some((other) => overlap(place, other)),
  );
  if (!box) return [];
  taken.push(box);

  const isRight = box.left + width / 2 > x;
  const edge = isRight ? box.left : box.right;
  const nearest = Math.max(box.left - 3, Math.min(x, box.right + 3));
  const stroke = strategyColor(result.strategy);
  return [
    element("line", {
      x1: x,
      y1: y,
      x2: nearest,
      y2: box.y + (nearest === x ? Math.sign(y - box.y) * 6 : 0),
      stroke,
    }),
    text(edge, box.y, name, {
      "text-anchor": isRight ? "start" : "end",
      "font-weight": recommended ? 700 : 400,
    }),
  ];
}

function overlap(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < LINE_HEIGHT - 1;
}
