/**
 * Drawings as plain data, which a page can turn into elements and the report into markup. They use no
 * style sheet, so they pass a strict content security policy, and `currentColor` suits any theme.
 */

import type { Comparison, Setup, StrategyLabel } from "../comparison.js";
import { isRecommended, nameOf } from "../wording.js";

export interface SvgNode {
  readonly tag: string;
  /** In SVG's own spelling, such as `text-anchor`. */
  readonly attributes: Readonly<Record<string, string | number>>;
  readonly children: readonly (SvgNode | string)[];
}

/** A row's name stands to its left, in `nameWidth`, or above it, in `nameHeight`. */
export interface Layout {
  readonly width: number;
  readonly nameWidth: number;
  readonly nameHeight: number;
}

export function layoutFor(width: number): Layout {
  return width < 680 ? { width, nameWidth: 0, nameHeight: 20 } : { width, nameWidth: 270, nameHeight: 0 };
}

export const FONT_SIZE = 12;

export const FAINT_TEXT = { "fill-opacity": 0.7 } as const;
export const GRID_LINE = { stroke: "currentColor", "stroke-opacity": 0.15 } as const;

/** Of middling brightness, to show on white and on black. Related strategies have related colours. */
const COLORS: Readonly<Record<StrategyLabel, string>> = {
  "creationtime-based-fifo": "#9aa3b2",
  "priority-based-fifo": "#6b7689",
  "creationtime-based-traverse": "#e3a72f",
  "priority-based-traverse": "#e0702a",
  balance: "#9b6fe0",
  intelligent: "#dd5f9b",
  backfill: "#3584e4",
  adaptive: "#1fa574",
  "per-queue": "#23a3b5",
};

export function strategyColor(strategy: StrategyLabel): string {
  return COLORS[strategy];
}

export function element(
  tag: string,
  attributes: SvgNode["attributes"],
  ...children: (SvgNode | string)[]
): SvgNode {
  const rounded = Object.entries(attributes).map(([name, value]) => [
    name,
    typeof value === "number" ? Number(value.toFixed(2)) : value,
  ]);
  return { tag, attributes: Object.fromEntries(rounded), children };
}

/** `y` is the middle of the line. */
export function text(x: number, y: number, content: string, attributes: SvgNode["attributes"] = {}): SvgNode {
  return element("text", { x, y: y + FONT_SIZE * 0.35, ...attributes }, content);
}

/** A strategy's dot and name. */
export function rowName(comparison: Comparison, result: Setup, y: number): SvgNode[] {
  return [
    element("circle", { cx: 5, cy: y, r: 4, fill: strategyColor(result.strategy) }),
    text(16, y, nameOf(result), isRecommended(comparison, result) ? { "font-weight": 700 } : {}),
  ];
}

export function drawing(
  { width }: Layout,
  height: number,
  description: string,
  children: readonly SvgNode[],
): SvgNode {
  const frame = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description };
  return element("svg", { ...frame, fill: "currentColor", "font-size": FONT_SIZE }, ...children);
}

export function escapeMarkup(content: string): string {
  return content.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function toMarkup(node: SvgNode | string): string {
  if (typeof node === "string") return escapeMarkup(node);
  const attributes = Object.entries(node.attributes).map(
    ([name, value]) => ` ${name}="${escapeMarkup(String(value))}"`,
  );
  return `<${node.tag}${attributes.join("")}>${node.children.map(toMarkup).join("")}</${node.tag}>`;
}
