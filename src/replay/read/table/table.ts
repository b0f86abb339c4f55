/** Turns the lines below a header into rows, for every format that is a table. */

import type { ReadOptions } from "../options.js";
import { type Line, LineError, type TextFile } from "../text-file.js";
import { cellsOf, SEPARATORS, type Splitter } from "./cells.js";
import { Header } from "./header.js";
import { Notation } from "./notation.js";
import { Row } from "./row.js";

/** How far to read for a value that shows how the doubtful ones are meant. */
const MAX_ROWS_IN_DOUBT = 50_000;
const MAX_CHARACTERS_IN_DOUBT = 8_000_000;
const LINES_IN_SAMPLE = 1000;

/** A comment, or the fence round a table that was copied from a chat. */
export const REMARK = /^(?:#|```)/;
const TOTALS = /^(?:grand )?(?:totals?|sum):?$/i;

/** What a table's rows mean. */
export interface TableFormat<Item> {
  /** May be called twice for one row, so it keeps no count. */
  parse(row: Row): Item;
  accept(item: Item, line: number): void;
  /** `isJoined` says that the header came again, so that the file is several put together. */
  finish?(isJoined: boolean): void;
}

/** A line as a header, with each separator that it could have. That with the most columns is first. */
export function possibleHeaders({ text, line }: Line, options: ReadOptions): [Header, separator: string][] {
  return SEPARATORS.map((separator): [Header, string] => [
    new Header(cellsOf(text, separator), line, options),
    separator,
  ]).sort(([a], [b]) => b.titles.length - a.titles.length);
}

/** The first rows, to tell what the columns hold. Their faults are reported when they are really read. */
export async function sampleRows(lines: readonly Line[], header: Header, splitter: Splitter): Promise<Row[]> {
  const notation = new Notation(header.options, splitter.separator);
  const rows: Row[] = [];
  await splitter
    .split([lines.slice(0, LINES_IN_SAMPLE)], (cells, line) => {
      if (cells.length > 1 && !repeatsHeader(cells, header)) rows.push(new Row(cells, line, notation));
    })
    .catch((error) => {
      if (!(error instanceof LineError)) throw error;
    });
  return rows;
}

/** Reads `file` from line `first` on. */
export async function readTable<Item>(
  file: TextFile,
  first: number,
  header: Header,
  splitter: Splitter,
  format: TableFormat<Item>,
): Promise<void> {
  const table = new TableReader(header, splitter.separator, format);
  await splitter.split(file.lines(first), (cells, line) => table.read(cells, line));
  table.finish();
}

function repeatsHeader(cells: readonly string[], { titles }: Header): boolean {
  return cells.every((cell, index) => cell.replace(/^\ufeff"?|"$/g, "") === titles[index]);
}

export class TableReader<Item> {
  readonly #notation: Notation;
  /** From the first row that was in doubt. Later rows wait too, to keep the file's order. */
  #held: Row[] = [];
  #heldCharacters = 0;
  #isJoined = false;

  constructor(
    private readonly header: Header,
    separator: string,
    private readonly format: TableFormat<Item>,
  ) {
    this.#notation = new Notation(header.options, separator);
  }

  read(cells: readonly string[], line: number): void {
    if (!this.#isData(cells, line)) return;
    this.#take(cells, line);
    this.#heldCharacters = this.#held.length > 0 ? this.#heldCharacters + cells.join().length : 0;
    if (this.#held.length > MAX_ROWS_IN_DOUBT || this.#heldCharacters > MAX_CHARACTERS_IN_DOUBT)
      this.finish();
  }

  finish(): void {
    const doubt = this.#held[0]?.doubt;
    if (doubt) throw doubt;
    this.format.finish?.(this.#isJoined);
  }

  #isData(cells: readonly string[], line: number): boolean {
    const { titles } = this.header;
    const [firstCell = ""] = cells;
    if (cells.every((cell) => cell === "") || (cells.length === 1 && REMARK.test(firstCell))) return false;
    if (repeatsHeader(cells, this.header)) {
      this.#isJoined = true;
      return false;
    }
    const width = titles.findLastIndex(Boolean) + 1;
    if (cells.length < width || cells.findLastIndex(Boolean) >= titles.length) {
      throw new LineError(line, `the header has ${width} columns, and this row has ${cells.length}.`);
    }
    if (!TOTALS.test(firstCell)) return true;
    throw new LineError(line, "this looks like a row of totals. Remove it.");
  }

  #take(cells: readonly string[], line: number): void {
    const known = this.#notation.knowledge;
    const row = new Row(cells, line, this.#notation);
    const item = this.format.parse(row);
    if (!row.doubt && this.#held.length === 0) {
      this.format.accept(item, line);
      return;
    }
    this.#held.push(row);
    if (this.#notation.knowledge > known) {
      for (const held of this.#held.splice(0)) this.#take(held.cells, held.line);
    }
  }
}
