/** Plain aligned columns. Table libraries take quadratic time, and a listing may have 100,000 rows. */

import { stringWidth } from "./libraries.js";
import { color, print, safeText } from "./output.js";

const GAP = "  ";
const NARROWEST_LAST_COLUMN = 30;
const ONE_COLUMN_EACH = /^[ -~…─│├└]*$/;

export interface Column<Row> {
  readonly title: string;
  /** Plain text, which is made safe for the terminal. */
  cell(row: Row): string | number;
  readonly align?: "right";
  /** Colours the cell. */
  paint?(text: string, row: Row): string;
  /** Leaves the column out when every cell is empty. */
  readonly optional?: boolean;
}

/** With a `width`, the last column is cut short to fit it. */
export function formatTable<Row>(
  columns: readonly Column<Row>[],
  rows: readonly Row[],
  width = Infinity,
): string {
  const filled = columns.map((column) => fill(column, rows)).filter((column) => !column.isLeftOut);
  const taken = filled.slice(0, -1).reduce((sum, column) => sum + column.width + GAP.length, 0);
  const room = Math.max(NARROWEST_LAST_COLUMN, width - taken);

  // Column by column, in plain loops: a command ends before V8 has optimised anything.
  const lines: string[] = Array(rows.length + 1).fill("");
  for (const column of filled) {
    const { cells, align, paint, measure } = column;
    const isLast = column === filled.at(-1);
    const gap = column === filled[0] ? "" : GAP;
    const isCut = isLast && column.width > room;
    for (let line = 0; line < cells.length; line++) {
      const text = isCut ? shorten(cells[line] as string, room) : (cells[line] as string);
      const painted =
        line === 0 ? color.bold(text) : paint && text ? paint(text, rows[line - 1] as Row) : text;
      const padding = isLast && !align ? "" : " ".repeat(column.width - measure(text));
      lines[line] += align ? gap + padding + painted : gap + painted + padding;
    }
  }
  return lines.map((line) => line.trimEnd()).join("\n");
}

/** The first cell is the title. Nearly every column is plain, and one look at it all spares two at each cell. */
function fill<Row>(column: Column<Row>, rows: readonly Row[]) {
  const texts = [column.title, ...rows.map((row) => String(column.cell(row)))];
  const all = texts.join("");
  const isPlain = ONE_COLUMN_EACH.test(all);
  const cells = isPlain ? texts : texts.map(safeText);
  const measure = isPlain ? (text: string): number => text.length : widthOf;
  const width = cells.reduce((widest, cell) => Math.max(widest, measure(cell)), 0);
  return { ...column, cells, measure, width, isLeftOut: column.optional && all === column.title };
}

/** On a terminal each row keeps to one line. A pipe gets everything. */
export function printTable<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): void {
  print(formatTable(columns, rows, process.stdout.columns || Infinity));
}

function widthOf(text: string): number {
  return ONE_COLUMN_EACH.test(text) ? text.length : stringWidth(text);
}

export function shorten(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const characters = [...text].slice(0, width - 1);
  while (widthOf(characters.join("")) >= width) characters.pop();
  return `${characters.join("")}…`;
}
