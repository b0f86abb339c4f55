import { basename } from "node:path";
import { HeadwayError } from "../../backend/errors.js";
import { fileLabel, readChunks } from "../../manifest/read-file.js";
import { adviceOf } from "../advice.js";
import type { Trace } from "../trace.js";
import { countOf } from "../wording.js";
import { looksLikeSwfJob, readSwf, SWF_COMMENT } from "./formats/swf.js";
import type { ReadOptions } from "./options.js";
import { type Chunks, type Line, quoted, withText } from "./text-file.js";
import { TraceBuilder } from "./trace-builder.js";

/** Lines above the header, or above the first job of a format without one. */
const MAX_TITLE_LINES = 50;

/** Reads the trace in a file, or on standard input for "-". */
export function readTraceFile(path: string, options: ReadOptions = {}): Promise<Trace> {
  return readTrace(readChunks(path), { name: basename(fileLabel(path)), ...options });
}

/** Reads SWF, sacct's output, openb pods or a CSV of jobs, gzipped or not. A format's libraries load with it. */
export function readTrace(chunks: Chunks, options: ReadOptions = {}): Promise<Trace> {
  const name = options.name ?? "trace";
  const trace = new TraceBuilder(name, adviceOf(options));
  return withText(chunks, name, async (file) => {
    if (/^\s*\{\s*"/.test(file.start)) {
      const { readSacctJson } = await import("./formats/sacct-json.js");
      return readSacctJson(file, name, trace, options);
    }

    const titles: Line[] = [];
    for (const line of file.firstLines()) {
      // SWF's comments describe its jobs in words like a header's.
      if (line.text.trim() === "" || SWF_COMMENT.test(line.text)) continue;
      if (looksLikeSwfJob(line.text)) return readSwf(file, line.line, noteTitles(trace, titles), options);
      const { findTable, readJobTable } = await import("./read-table.js");
      const table = findTable(line, options);
      if (table) {
        const reading = readJobTable(file, table, noteTitles(trace, titles));
        return reading.finally(() => options.onColumns?.(table.header.use));
      }
      if (!/^\s*#/.test(line.text) && titles.push(line) > MAX_TITLE_LINES) break;
    }
    if (!titles[0]) throw new HeadwayError("invalid", `${name} has no jobs to replay.`);
    const { unknownFormat } = await import("./read-table.js");
    throw unknownFormat(titles[0], options);
  });
}

/** What was taken for a title may be a job that is damaged. */
function noteTitles(trace: TraceBuilder, titles: readonly Line[]): TraceBuilder {
  const [first] = titles;
  if (first)
    trace.notes.push(`Ignored ${countOf(titles.length, "line")} at the top, from ${quoted(first.text)}.`);
  return trace;
}
