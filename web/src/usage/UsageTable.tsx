import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { GPU } from "../../../src/engine/resources/units";
import { PAGE_SIZE } from "../api/queries";
import { formatCount, percentOf } from "../format";
import { jobsPath } from "../paths";
import { Pager } from "../ui/Pager";
import { OTHERS_COLOR, SERIES_COLORS } from "./colors";
import type { UsageReport } from "./use-usage";
import { formatHours, hoursLabel } from "./wording";

type Row = UsageReport["usage"][number];

export function UsageTable({ report: { usage, series, by, resource } }: { report: UsageReport }): ReactNode {
  const [offset, setOffset] = useState(0);
  const secondsOf = (row: Row | undefined): number => row?.seconds[resource] ?? 0;
  const rows = usage.toSorted((a, b) => secondsOf(b) - secondsOf(a));
  const total = rows.reduce((sum, row) => sum + secondsOf(row), 0);
  const colorOf = (row: Row): string =>
    SERIES_COLORS[series.findIndex(({ name }) => name === row.name)] ?? OTHERS_COLOR;
  const isSeen = (waste: "gpuIdleSeconds" | "strayRuns"): boolean =>
    resource === GPU && rows.some((row) => row[waste]);
  const figures = [
    { title: "Jobs", read: (row: Row) => formatCount(row.jobs) },
    { title: hoursLabel(resource), read: (row: Row) => formatHours(resource, secondsOf(row)) },
    isSeen("gpuIdleSeconds") && {
      title: "Of those, idle",
      read: (row: Row) => formatHours(GPU, row.gpuIdleSeconds ?? 0),
    },
    isSeen("strayRuns") && {
      title: "Runs on others' GPUs",
      read: (row: Row) => formatCount(row.strayRuns ?? 0),
    },
    { title: "Share", read: (row: Row) => `${Math.round((100 * secondsOf(row)) / (total || 1))}%` },
  ].filter((figure) => figure !== false);

  return (
    <div className="card">
      <div className="table-scroll">
        <table className="table usage-table" aria-label="Totals">
          <thead>
            <tr>
              <th scope="col">{by === "user" ? "User" : "Queue"}</th>
              {figures.map(({ title }) => (
                <th key={title} scope="col" className="number">
                  {title}
                </th>
              ))}
              <td className="optional share-bar" />
            </tr>
          </thead>
          <tbody>
            {rows.slice(offset, offset + PAGE_SIZE).map((row) => (
              <tr key={row.name}>
                <th scope="row">
                  <span className="swatch" style={{ background: colorOf(row) }} />
                  <Link href={jobsPath({ [by]: row.name })} className="name">
                    {row.name}
                  </Link>
                </th>
                {figures.map(({ title, read }) => (
                  <td key={title} className="number">
                    {read(row)}
                  </td>
                ))}
                <td className="optional share-bar">
                  <div
                    style={{ width: percentOf(secondsOf(row), secondsOf(rows[0])), background: colorOf(row) }}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager noun={`${by}s`} offset={offset} size={PAGE_SIZE} total={rows.length} onChange={setOffset} />
    </div>
  );
}
