import fc from "fast-check";
import { expect, test } from "vitest";
import { HeadwayError } from "../../src/backend/errors.js";
import { checkPattern, fillPattern } from "../../src/backend/patterns.js";
import { parseArrayRange } from "../../src/caller/array-range.js";
import { formatRanges, jobNumber, parseHosts, parseIds } from "../../src/slurm/ids.js";
import { parseAccountingFormat } from "../../src/slurm/listing/accounting.js";
import {
  defineFields,
  formatLines,
  parseFormat,
  parseLongFormat,
  parseSort,
} from "../../src/slurm/listing/format.js";
import { parseMoment } from "../../src/slurm/listing/moments.js";
import { QUEUE_FIELDS } from "../../src/slurm/listing/queue-fields.js";
import { formatMemory, formatShortSpan, formatSpan } from "../../src/slurm/listing/wording.js";
import { exportedVariables } from "../../src/slurm/options/export.js";
import { JobOptions } from "../../src/slurm/options/job-options.js";
import { parseGres, parseMemory, parseTime, parseWarning } from "../../src/slurm/options/values.js";
import { SBATCH } from "../../src/slurm/options/vocabulary.js";
import { parseDependencies } from "../../src/slurm/submission/dependencies.js";
import { logOf, requestOf } from "../../src/slurm/submission/request.js";
import { GPU_OPTIONS, shapeOf } from "../../src/slurm/submission/shape.js";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 17), numRuns: Number(process.env.FUZZ_RUNS ?? 1000) };

const asScript = (text: string) => ({ name: "job.sh", bytes: Buffer.from(text).toString("latin1") });
const flags = (line: string) => new JobOptions().add(SBATCH.parse(line.split(" ")).options);

/** Text made of the pieces that these parsers care about, and some that nobody expects. */
function soup(...pieces: string[]) {
  const usual = [..." \t\n\"'\\#%-=:,.[]_@0179é", "--", "99999999999", "constructor", "__proto__"];
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...usual, ...pieces, ...pieces) },
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  return fc.array(piece, { maxLength: 12 }).map((all) => all.join(""));
}

/** The result, or undefined after a refusal. Any other error fails the test. */
async function unlessRefused(parse) {
  try {
    return await parse();
  } catch (error) {
    if (error instanceof HeadwayError && error.kind === "invalid") return undefined;
    throw error;
  }
}

test("any directives give a refusal that names its line, or a request with sound numbers and patterns", async () => {
  const asksServer = ["exclusive", "nodelist", "exclude"];
  const names = SBATCH.names.filter((name) => !asksServer.includes(name));
  const value = fc.oneof(fc.nat(9).map(String), soup("gpu", "G", "afterok", "USR1", "ALL", "j", "a"));
  const line = fc
    .tuple(fc.constantFrom(...names.slice(0, 36), ...names), fc.constantFrom("=", " "), value)
    .map((parts) => `#SBATCH --${parts.join("")}`);
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1, maxLength: 3 }), async (lines) => {
      try {
        const options = new JobOptions().addDirectives(asScript(lines.join("\n")));
        options.remove(
          ...asksServer,
          ...Object.keys(GPU_OPTIONS).filter((name) => options.read(name, GPU_OPTIONS[name])?.model),
        );
        const request = await requestOf(options, "job.sh");
        const { path, errorPath = "" } = logOf(options, request);
        for (const amount of [...Object.values(request.resources), request.limit ?? 1])
          expect(amount > 0 && amount < Infinity).toBe(true);
        expect(() => [path, errorPath, ...Object.values(request.variables)].map(checkPattern)).not.toThrow();
        accepted += 1;
      } catch (error) {
        if (!(error instanceof HeadwayError)) throw error;
        expect(error.message).toMatch(/^job\.sh, line \d+: /);
      }
    }),
    RUNS,
  );
  expect(accepted).toBeGreaterThan(RUNS.numRuns / 20);
});

test("a directive gives back any value that was quoted or escaped", () => {
  const text = fc.string({ unit: "grapheme" }).filter((it) => !it.includes("\n"));
  fc.assert(
    fc.property(
      fc.oneof(
        text,
        soup().map((it) => it.replaceAll("\n", "")),
      ),
      fc.constantFrom('"', "'", ""),
      (value, quote) => {
        const escaped = value.replace(quote ? /["'\\]/g : /["'\\# \t]/g, "\\$&");
        const script = asScript(`#!/bin/sh\n#SBATCH --comment=${quote}${escaped}${quote} # and "more\n`);
        expect(new JobOptions().addDirectives(script).text("comment")).toBe(value.toWellFormed());
      },
    ),
    RUNS,
  );
});

test.each([
  ["times", parseTime, soup("UNLIMITED")],
  ["sizes", parseMemory, soup("G", "B", "k")],
  ["gres", parseGres, soup("gpu", "a100")],
  ["signals", parseWarning, soup("B", "USR1")],
  ["dependencies", parseDependencies, soup("afterok", "singleton")],
  ["exports", (text) => exportedVariables(text, { A: "1" }), soup("ALL", "A")],
  ["ids", parseIds, soup("batch")],
  ["hosts", parseHosts, soup("gpu")],
  ["moments", (text) => parseMoment(text).toISOString(), soup("now", "days", "2024", "T", "05", "+")],
  ["long formats", (text) => parseLongFormat(text, QUEUE_FIELDS), soup("Name", "State")],
  ["sacct's formats", parseAccountingFormat, soup("JobID", "state")],
  ["sorts", (text) => parseSort(text, QUEUE_FIELDS), soup("i", "t")],
])("any text is read or refused as %s", async (_, parse, texts) => {
  const check = async (text) => {
    const values = [await unlessRefused(() => parse(text))]
      .flat()
      .flatMap((it) => (it instanceof Object ? Object.values(it) : it));
    expect(values.filter(Number.isNaN)).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(texts, check), RUNS);
});

test("whatever the format and the cell, a row is one line as wide as its header's columns say", async () => {
  const fields = defineFields([["j", "name", "NAME", (row) => row]]);
  await fc.assert(
    fc.asyncProperty(
      soup("%j", "%.", "j").filter((it) => !/\p{Cc}/u.test(it)),
      fc.string({ unit: "binary" }),
      async (text, cell) => {
        const format = await unlessRefused(() => parseFormat(text, fields));
        if (!format) return;
        const [header, row] = formatLines(format, [cell], true);
        expect(row).not.toMatch(/\p{Cc}/u);
        if (format.every((part) => part.width !== 0)) expect(row.length).toBe(header.length);
      },
    ),
    RUNS,
  );
});

test("what is printed reads back: times, sizes, ranges and job numbers", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 9_000_000 }),
      fc.uniqueArray(fc.nat(40), { minLength: 1 }),
      (number, indexes) => {
        for (const format of [formatSpan, formatShortSpan])
          expect(parseTime(format(number * 60))).toBe(number * 60);
        const size = formatMemory(number * 2 ** 20);
        if (!size.includes(".")) expect(parseMemory(size)).toBe(number * 2 ** 20);
        indexes.sort((a, b) => a - b);
        expect(parseArrayRange(formatRanges(indexes)).indexes).toEqual(indexes);
        for (const id of [`${number}`, `${number}_${indexes[0]}`, `7_${number}`])
          expect(parseIds(jobNumber(id))).toEqual([id]);
      },
    ),
    RUNS,
  );
});

test("a job's name stays text in the name of its output file", () => {
  fc.assert(
    fc.property(soup("%j", "%a"), (name) => {
      expect(fillPattern(logOf(flags("-o %x.%j"), { name, cwd: "/" }).path, { i: "7", j: "7", a: "" })).toBe(
        `${name}.7`,
      );
    }),
    RUNS,
  );
});

test("a long line of any one character is dealt with in time that grows with its length", async () => {
  for (const character of ' \\"[,:%0-#') {
    const text = character.repeat(100_000);
    for (const option of ["time", "mem", "array", "dependency", "export", "output", "gres"]) {
      const options = await unlessRefused(() =>
        new JobOptions().addDirectives(asScript(`#SBATCH --${option}=1${text}x`)),
      );
      const request = options && (await unlessRefused(() => requestOf(options, "job.sh")));
      expect(request?.name ?? "job.sh").toBe("job.sh");
    }
  }
});

test.each([
  ["--gres=gpu:a100:2 --cpus-per-gpu=3 --mem-per-gpu=1G", { gpus: 2, cpus: 6, memory: 2 ** 31 }],
  ["--gres=gpu:1080ti", { gpus: 1 }],
  ["--gpus=4 --gpus-per-task=2 -c3", { tasks: 2, cpus: 6, gpus: 4 }],
  ["-n4 --ntasks-per-gpu=2", { gpus: 2 }],
  ["-N1-4 --mem=0 --gres=none", { tasks: undefined, gpus: 0, memory: 0 }],
  ["--mem=8G --mem-per-cpu=1G -c2", { memory: 2 ** 31 }],
])("%s comes to %j", (line, shape) => {
  expect(shapeOf(flags(line))).toMatchObject(shape);
});

test.each([
  "-N2",
  "-n8 --ntasks-per-node=4",
  "-Ca100",
  "--begin=16:00",
  "-pa,b",
  "-daftercorr:1",
  "-dafterok:1?afterok:2",
  "--gres=gpu:1,mps:5",
  "--reservation=x",
])("%s is refused by name", async (line) => {
  await expect(requestOf(flags(line), "job.sh")).rejects.toThrow(
    `--${SBATCH.parse(line.split(" ")).options[0].name}=`,
  );
});

test.each([
  ["now-2days", [2024, 4, 8, 9, 30]],
  ["today", [2024, 4, 10]],
  ["14:30", [2024, 4, 10, 14, 30]],
  ["2023-12-31T23:00", [2023, 11, 31, 23]],
  ["2023-12-31", [2023, 11, 31]],
  ["01/02/23", [2023, 0, 2]],
  ["0102", [2024, 0, 2]],
])("the moment %s", (text, parts) => {
  expect(parseMoment(text, new Date(2024, 4, 10, 9, 30))).toEqual(new Date(...parts));
});
