/** Finds a trace's table below any titles, and tells its format. */

import { adviceOf } from "../advice.js";
import type { Trace } from "../trace.js";
import { hasJobColumns } from "./formats/csv-columns.js";
import { csvJobs } from "./formats/csv-jobs.js";
import { isOpenbPods, openbPods } from "./formats/openb.js";
import { isSacct, looksLikeXdmodJob, SACCT_COMMAND, sacctJobs, XDMOD_TITLES } from "./formats/sacct.js";
import { findDelimiter, piecesOf, sacctCells } from "./formats/sacct-cells.js";
import type { ReadOptions } from "./options.js";
import { isCsvSeparator, quotedCells, SEPARATORS } from "./table/cells.js";
import { Header } from "./table/header.js";
import { possibleHeaders, readTable, sampleRows } from "./table/table.js";
import { type Line, LineError, type TextFile } from "./text-file.js";
import type { TraceBuilder } from "./trace-builder.js";

const PBS_RECORD = /^\d\d\/\d\d\/\d{4} [\d:]+;[A-Za-z];[^;]*;/;

export interface FoundTable {
  readonly header: Header;
  readonly separator: string;
  /** The line of its first row. */
  readonly first: number;
}

/** The table that begins at `line`, if one does. Its separator is that with which it makes sense. */
export function findTable(line: Line, options: ReadOptions): FoundTable | undefined {
  const xdmod = SEPARATORS.find((separator) => looksLikeXdmodJob(piecesOf(line.text, separator)));
  if (xdmod)
    return { header: new Header(XDMOD_TITLES, line.line, options), separator: xdmod, first: line.line };

  const headers = possibleHeaders(line, options);
  const delimiter = findDelimiter(line.text);
  if (delimiter) headers.unshift([new Header(piecesOf(line.text, delimiter), line.line, options), delimiter]);
  const found = headers.find(([header, separator]) => isSacct(header, separator) || hasJobColumns(header));
  return found && { header: found[0], separator: found[1], first: line.line + 1 };
}

export async function readJobTable(
  file: TextFile,
  { header, separator, first }: FoundTable,
  trace: TraceBuilder,
): Promise<Trace> {
  const lines = file.firstLines().slice(first - 1);
  const csv = quotedCells(separator, first);
  if (isOpenbPods(header)) {
    await readTable(file, first, header, csv, openbPods(header, trace));
  } else if (isSacct(header, separator)) {
    const splitter = wasSavedAsCsv(lines, separator) ? csv : sacctCells(header, separator);
    await readTable(file, first, header, splitter, sacctJobs(header, trace));
  } else {
    await readTable(file, first, header, csv, csvJobs(header, await sampleRows(lines, header, csv), trace));
  }
  return trace.finish(header.use);
}

/** sacct quotes nothing, but a spreadsheet that saves its output again does. */
function wasSavedAsCsv(lines: readonly Line[], separator: string): boolean {
  if (!isCsvSeparator(separator)) return false;
  const quotedCell = new RegExp(`(?:^|${separator}) *"[^"]*" *(?:${separator}|$)`);
  return lines.some(({ text }) => quotedCell.test(text));
}

/** For a file in which no line showed a format. `first` is its first line that says anything. */
export function unknownFormat(first: Line, options: ReadOptions): LineError {
  const { text, line } = first;
  if (PBS_RECORD.test(text)) {
    return new LineError(
      line,
      "this is PBS accounting, which Headway does not read. Convert it to SWF, or to a CSV with submit and duration.",
    );
  }
  const [[header, separator]] = possibleHeaders(first, options) as [[Header, string]];
  if (separator === "|" || /^\s*JobID\s/i.test(text)) {
    return new LineError(line, `sacct's output needs its header and a delimiter. Use: ${SACCT_COMMAND}`);
  }
  if (header.titles.length > 1 && !/^\s*[[{]/.test(text)) {
    options.onColumns?.(header.use);
    return header.missing("submit or duration", adviceOf(options).nameColumns("submit", "duration"));
  }
  const formats = "SWF, sacct's output, or a CSV whose header has submit and duration";
  return new LineError(line, `this is not a trace that Headway knows: ${formats}.`);
}
