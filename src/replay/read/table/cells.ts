/** Splits a table's lines into rows of cells. */

import { pipeline } from "node:stream/promises";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { type Line, LineError, MAX_LINE_LENGTH } from "../text-file.js";

export const SEPARATORS = [",", ";", "\t", "|"];

/** Whether a spreadsheet saves with it. */
export function isCsvSeparator(separator: string): boolean {
  return /^[,;\t]$/.test(separator);
}

/** `line` is where the row begins. */
export type OnRow = (cells: readonly string[], line: number) => void;

export interface Splitter {
  readonly separator: string;
  split(lines: AsyncIterable<readonly Line[]> | Iterable<readonly Line[]>, onRow: OnRow): Promise<void>;
}

function dialect(separator: string): Options {
  const lenient = { trim: true, relax_quotes: true, relax_column_count: true };
  return { ...lenient, delimiter: separator, record_delimiter: "\n", max_record_size: MAX_LINE_LENGTH };
}

/** The cells of a line that may be a header. One that is not a whole row has none. */
export function cellsOf(text: string, separator: string): string[] {
  const [cells = []] = parseAll(text, { ...dialect(separator), skip_records_with_error: true });
  return cells.map((cell) => cell.trim());
}

/** For CSV, whose first row is in line `first`. */
export function quotedCells(separator: string, first: number): Splitter {
  return {
    separator,
    async split(batches, onRow) {
      let line = first;
      async function* text(): AsyncGenerator<string> {
        for await (const lines of batches) yield lines.map((each) => `${each.text}\n`).join("");
      }
      const parser = parse({
        ...dialect(separator),
        on_record(cells, { lines }) {
          onRow(
            cells.map((cell) => cell.trim()),
            line,
          );
          line = first + lines;
          return null;
        },
      });
      await pipeline(text(), parser.resume()).catch((error) => {
        if (!(error instanceof CsvError)) throw error;
        const isUnclosed = error.code === "CSV_QUOTE_NOT_CLOSED" || error.code === "CSV_MAX_RECORD_SIZE";
        throw new LineError(
          line,
          isUnclosed ? "a quote is opened and never closed." : "a cell goes on after its closing quote.",
        );
      });
    },
  };
}
