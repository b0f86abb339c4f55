import { type ReactNode, useState } from "react";
import { strategyColor } from "../../../src/replay/charts/index";
import type { TextRow, TextTable } from "../../../src/replay/results/tables";
import { Badge } from "../ui/Badge";
import { Pager } from "../ui/Pager";

const GROUPS_PER_PAGE = 10;

function Cell({ table, row, column }: { table: TextTable; row: TextRow; column: number }): ReactNode {
  const text = row.cells[column];
  if (column < table.nameColumns - 1) return <td className="name group-name">{text || null}</td>;
  if (column >= table.nameColumns) {
    return (
      <td className="number" data-label={table.titles[column]}>
        {row.bestColumns?.includes(column) ? <strong className="best">{text}</strong> : text}
      </td>
    );
  }
  return (
    <th scope="row">
      <div className="strategy-name">
        <span className="swatch" style={{ background: strategyColor(row.strategy) }} />
        {text}
        {row.isRecommended && column === 0 && <Badge tone="good">Recommended</Badge>}
      </div>
    </th>
  );
}

interface FigureTableProps {
  label: string;
  table: TextTable;
  /** Each group of jobs has a row for each replay. */
  replays: number;
}

export function FigureTable({ label, table, replays }: FigureTableProps): ReactNode {
  const [offset, setOffset] = useState(0);
  const { titles, nameColumns, rows } = table;
  const first = offset * replays;
  const shown = [...rows.entries()].slice(first, first + GROUPS_PER_PAGE * replays);
  return (
    <>
      <div className="table-scroll">
        <table className="table figures" aria-label={label}>
          <thead>
            <tr>
              {titles.map((title, column) => (
                <th key={title} scope="col" className={column < nameColumns ? undefined : "number"}>
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map(([place, row]) => (
              <tr key={place} data-recommended={row.isRecommended ? "" : undefined}>
                {titles.map((title, column) => (
                  <Cell key={title} table={table} row={row} column={column} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager
        noun="groups"
        offset={offset}
        size={GROUPS_PER_PAGE}
        total={rows.length / replays}
        onChange={setOffset}
      />
    </>
  );
}
