import { scaleLinear, scaleTime } from "d3-scale";
import { area, curveStepAfter, stack } from "d3-shape";
import { type PointerEvent, type ReactNode, useState } from "react";
import { formatClock } from "../format";
import { Fitted } from "../ui/Fitted";
import { OTHERS_COLOR, SERIES_COLORS } from "./colors";
import type { UsageReport } from "./use-usage";
import { inUnits } from "./wording";

const HEIGHT = 260;
const PLOT = { left: 44, top: 8, bottom: HEIGHT - 24 };
const ROOM_FOR_TICK = 90;

/** `means` has the mean amount in use for each step. */
interface Layer {
  readonly name: string;
  readonly color: string;
  readonly means: readonly number[];
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

function layersOf({ series, others, edges, resource }: UsageReport): Layer[] {
  const meansOf = (seconds: readonly number[]): number[] =>
    seconds.map(
      (amount, step) => (1000 * inUnits(resource, amount)) / ((edges[step + 1] ?? 0) - (edges[step] ?? 0)),
    );
  return [
    ...series.map(({ name, seconds }, place) => ({
      name,
      color: SERIES_COLORS[place] ?? OTHERS_COLOR,
      means: meansOf(seconds),
    })),
    ...(others ? [{ name: "All others", color: OTHERS_COLOR, means: meansOf(others) }] : []),
  ];
}

function tickLabel(tick: Date): string {
  const isMidnight = tick.getHours() === 0 && tick.getMinutes() === 0;
  if (isMidnight && tick.getMonth() === 0 && tick.getDate() === 1) return String(tick.getFullYear());
  return isMidnight
    ? tick.toLocaleDateString(undefined, { month: "short", day: "numeric" })
    : formatClock(+tick, +tick);
}

interface PlotProps {
  width: number;
  edges: readonly number[];
  layers: readonly Layer[];
  step: number | undefined;
  onStep: (step: number | undefined) => void;
}

function Plot({ width, edges, layers, step, onStep }: PlotProps): ReactNode {
  const stacks = stack<number, Layer>()
    .keys(layers)
    .value((_, { means }, index) => means[index] ?? 0)(edges);
  const across = scaleTime([edges[0] ?? 0, edges.at(-1) ?? 0], [PLOT.left, width]);
  const peak = Math.max(...(stacks.at(-1) ?? []).map(([, top]) => top));
  const up = scaleLinear([0, peak || 1], [PLOT.bottom, PLOT.top]).nice(4);
  const outline = area<(typeof stacks)[number][number]>(
    ({ data }) => across(data),
    ([bottom]) => up(bottom),
    ([, top]) => up(top),
  ).curve(curveStepAfter);
  const [from = 0, to = 0] = step === undefined ? [] : edges.slice(step, step + 2).map(across);

  function point({ clientX, currentTarget }: PointerEvent): void {
    const time = +across.invert(clientX - currentTarget.getBoundingClientRect().left);
    onStep(
      Math.max(
        0,
        edges.slice(0, -1).findLastIndex((edge) => edge <= time),
      ),
    );
  }

  return (
    <svg
      viewBox={`0 0 ${width} ${HEIGHT}`}
      role="img"
      aria-label="Use over time, stacked. The slider that follows reads out each step."
      onPointerDown={point}
      onPointerMove={point}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && onStep(undefined)}
    >
      {up.ticks(4).map((tick) => (
        <g key={tick} transform={`translate(0 ${up(tick)})`}>
          <line x1={PLOT.left} x2={width} />
          <text x={PLOT.left - 8} dy="0.35em" textAnchor="end">
            {compact.format(tick)}
          </text>
        </g>
      ))}
      {stacks.map((points) => (
        <path key={points.index} d={outline(points) ?? ""} fill={points.key.color} />
      ))}
      {across
        .ticks(Math.max(2, Math.floor((width - PLOT.left) / ROOM_FOR_TICK)))
        .filter((tick) => across(tick) < width - 20)
        .map((tick) => (
          <g key={+tick} transform={`translate(${across(tick)} ${PLOT.bottom})`}>
            <line y2={5} />
            <text y={19} textAnchor="middle">
              {tickLabel(tick)}
            </text>
          </g>
        ))}
      <rect x={from} width={to - from} y={PLOT.top} height={PLOT.bottom - PLOT.top} />
    </svg>
  );
}

/** The legend gives the figures of the step that is pointed at, and otherwise those of the whole period. */
export function UsageChart({ report }: { report: UsageReport }): ReactNode {
  const { edges } = report;
  const [chosen, setStep] = useState<number>();
  const step = chosen === undefined ? undefined : Math.min(chosen, edges.length - 2);
  const layers = layersOf(report);
  const [since = 0, until = 0] = step === undefined ? [edges[0], edges.at(-1)] : edges.slice(step);
  const meanOf = ({ means }: Layer): number =>
    step === undefined
      ? means.reduce((sum, mean, at) => sum + mean * ((edges[at + 1] ?? 0) - (edges[at] ?? 0)), 0) /
        (until - since)
      : (means[step] ?? 0);
  const figureOf = (mean: number): string => (mean > 0 && mean < 0.01 ? "<0.01" : compact.format(mean));
  const span = `${formatClock(since, 0)} to ${formatClock(until, 0)}`;

  return (
    <figure className="card-body usage-chart">
      <Fitted>{(width) => <Plot {...{ width, edges, layers, step }} onStep={setStep} />}</Fitted>
      <input
        type="range"
        className="visually-hidden"
        aria-label="Step"
        aria-valuetext={`${span}: ${layers.map((layer) => `${layer.name} ${figureOf(meanOf(layer))}`).join(", ")}`}
        max={edges.length - 2}
        value={step ?? edges.length - 2}
        onChange={({ target }) => setStep(target.valueAsNumber)}
        onFocus={({ target }) => setStep(target.valueAsNumber)}
        onBlur={() => setStep(undefined)}
      />
      <figcaption>
        <p className="small">
          <strong>{figureOf(layers.reduce((sum, layer) => sum + meanOf(layer), 0))}</strong> on average,{" "}
          {span}
        </p>
        <ul className="legend" aria-label="Legend">
          {layers.map((layer) => (
            <li key={layer.color}>
              <span className="swatch" style={{ background: layer.color }} />
              <span className="truncate">{layer.name}</span> <strong>{figureOf(meanOf(layer))}</strong>
            </li>
          ))}
        </ul>
      </figcaption>
    </figure>
  );
}
