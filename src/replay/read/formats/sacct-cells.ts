/** sacct quotes nothing, so a cell may hold the delimiter, and a job's name or command line a line break. */

import type { Splitter } from "../table/cells.js";
import { type Header, keyOf } from "../table/header.js";
import { REMARK } from "../table/table.js";
import { LineError, MAX_LINE_LENGTH } from "../text-file.js";

const MAX_LINES_IN_A_ROW = 1000;
const LONGEST_DELIMITER = 64;

/** The fields that users fill in, those most likely to hold a delimiter first. */
const FREE_TEXT =
  "jobname submitline comment constraints workdir admincomment systemcomment extra stdout stderr stdin".split(
    " ",
  );
/** The fields in which Slurm itself writes commas or spaces. */
const LISTS = "nodelist state partition flags reason allocgres reqgres jobid".split(" ");

/** A date with its time, or seconds since 1970 (SLURM_TIME_FORMAT=%s). */
const TIME = /\d[-T_ ]\d\d?:\d\d|^\d{9,10}$/;
const JOB_ID = /^\d[\w.+%,[\]-]*$/;
const TRES_ITEM = /^(billing|cpu|energy|mem|node|pages|vmem|(?:gres|license|bb|fs|ic)\/[^=]*)=\S*$/;

/** What the cells look like by which a row is known to be divided rightly. */
const LOOKS: readonly (readonly [keys: RegExp, cell: RegExp])[] = [
  [/^submit$/, TIME],
  [/^(?:elapsed|elapsedraw|nnodes|ncpus|alloccpus)$/, /^\d[\d:.K-]*$/],
  [/^state$/, /^[A-Z_]+(?: by \d+)?\+?$/],
  [/^(?:alloc|req)tres$/, /^$|^\w[^=]*=/],
];

const USUAL_TITLE =
  /JobID(?:Raw)?|JobName|User|Partition|Submit|Start|End|Elapsed(?:Raw)?|State|AllocTRES|NCPUS/;
const ONLY_USUAL_TITLE = new RegExp(`^(?:${USUAL_TITLE.source})$`);

/** What `sacct --delimiter` was given, if `text` is a header of sacct's: whatever best divides it into titles. */
export function findDelimiter(text: string): string | undefined {
  const titles = [...text.matchAll(new RegExp(USUAL_TITLE, "g"))].slice(0, 3);
  let best: { delimiter: string; usual: number; columns: number } | undefined;
  for (const { index, 0: title } of titles) {
    for (let length = 1; length <= LONGEST_DELIMITER; length++) {
      const delimiter = text.slice(index + title.length, index + title.length + length);
      // With --parsable, the line ends in a delimiter too.
      const cells = (text.endsWith(delimiter) ? text.slice(0, -length) : text).split(delimiter);
      if (!cells.every((cell) => /^[A-Z]\w*$/.test(cell))) continue;
      const usual = cells.filter((cell) => ONLY_USUAL_TITLE.test(cell)).length;
      const isBetter = !best || usual > best.usual || (usual === best.usual && cells.length < best.columns);
      if (usual >= 3 && isBetter) best = { delimiter, usual, columns: cells.length };
    }
  }
  return best?.delimiter;
}

/** A line's cells, before it is known which of them belong together. */
export function piecesOf(text: string, delimiter: string): string[] {
  const cells = text.split(delimiter).map((cell) => cell.trim().replace(/^"(.*)"$/, "$1"));
  return delimiter === "," ? joinTres(cells) : cells;
}

/** A list of TRES names each once, so a name that comes again begins the next list. */
function joinTres(cells: readonly string[]): string[] {
  const joined: string[] = [];
  const names = new Set<string>();
  for (const cell of cells) {
    const name = TRES_ITEM.exec(cell)?.[1];
    if (name === undefined || names.has(name)) names.clear();
    joined.push(names.size > 0 ? `${joined.pop()},${cell}` : cell);
    if (name !== undefined) names.add(name);
  }
  return joined;
}

export function sacctCells(header: Header, delimiter: string): Splitter {
  const rowOf = rowReader(header, delimiter);
  const cutShort = (line: number): LineError => new LineError(line, "this row is cut short.");
  return {
    separator: delimiter,
    async split(batches, onRow) {
      let unfinished: { readonly text: string; readonly line: number } | undefined;
      for await (const lines of batches) {
        for (const next of lines) {
          const { text, line } = unfinished
            ? { ...unfinished, text: `${unfinished.text}\n${next.text}` }
            : next;
          const cells = rowOf(text);
          unfinished = cells ? undefined : { text, line };
          if (cells) onRow(cells, line);
          else if (next.line - line > MAX_LINES_IN_A_ROW || text.length > MAX_LINE_LENGTH)
            throw cutShort(line);
        }
      }
      if (unfinished) throw cutShort(unfinished.line);
    },
  };
}

/** Gives a row's cells: none for a line that only ends the row before, and undefined if the row goes on. */
function rowReader(header: Header, delimiter: string): (text: string) => string[] | undefined {
  const width = header.titles.length;
  const keys = header.titles.map(keyOf);
  const placesOf = (wanted: string[]): number[] =>
    wanted.map((key) => keys.indexOf(key)).filter((at) => at >= 0);
  const freeText = placesOf(FREE_TEXT);
  const wide = /^[, ]$/.test(delimiter) ? [...freeText, ...placesOf(LISTS)] : freeText;
  const looks = keys.map((key) => LOOKS.find(([wanted]) => wanted.test(key))?.[1]);
  const looksRight = (cells: readonly string[]): boolean =>
    cells.length >= width && looks.every((look, index) => look?.test(cells[index] ?? "") ?? true);
  const beginsRow = (cells: readonly string[]): boolean => cells.length > 1 && JOB_ID.test(cells[0] ?? "");

  /** Whether `cells` can only be the rest of a last column that had a line break in it. */
  const endsLastRow = (cells: readonly string[]): boolean =>
    freeText.includes(width - 1) && !beginsRow(cells) && !cells.some((cell) => TIME.test(cell));

  return (text) => {
    const cells = piecesOf(text, delimiter);
    if (cells.length === 1 && REMARK.test(text)) return [];
    // A whole row never continues the one before, which was therefore cut short.
    const laterLines = text
      .split("\n")
      .slice(1)
      .map((line) => piecesOf(line, delimiter));
    if (laterLines.some((later) => beginsRow(later) && looksRight(later))) return undefined;
    const extra = cells.length - width;
    if (extra === 0) return cells;
    if (extra < 0) {
      if (endsLastRow(cells)) return [];
      const stopsInFreeText = text.trim() !== "" && freeText.includes(cells.length - 1);
      return stopsInFreeText || laterLines.length > 0 ? undefined : cells;
    }
    const joined = wide.map((index) =>
      cells.toSpliced(index, extra + 1, cells.slice(index, index + extra + 1).join(delimiter)),
    );
    return joined.find(looksRight) ?? cells;
  };
}
