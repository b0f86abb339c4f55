import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HeadwayError } from "../../src/backend/errors.js";
import { csvLine } from "../../src/replay/csv.js";
import { type ReadOptions, readTrace } from "../../src/replay/index.js";
import { read } from "./support.js";

const CLEAN = "id,submit,duration,gpus,user\na,0,1234.5,1,zoë\nb,10,20,0.5,bo\n";

async function jobsOf(content: string | Uint8Array, options?: ReadOptions) {
  return (await readTrace([content], options)).jobs;
}

describe("a file as people save it gives the same jobs", () => {
  test.each<[string, string | Uint8Array]>([
    ["byte-order mark", `\ufeff${CLEAN}`],
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["UTF-16, big-endian", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16()],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["gzip", gzipSync(CLEAN)],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["no last line break", CLEAN.trim()],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["semicolons and decimal commas", CLEAN.replaceAll(",", ";").replaceAll(".", ",")],
    ["thousands points", CLEAN.replaceAll(",", ";").replaceAll(".", ",").replace("1234", "1.234")],
    ["thousands commas", CLEAN.replace("1234.5", '"1,234.5"')],
    ["every cell quoted", CLEAN.replace(/[^,\n]+/g, '"$&"')],
    ["stray spaces", CLEAN.replaceAll(",", " , ")],
    ["capitals", CLEAN.replace(/.*/, (header) => header.toUpperCase())],
    ["a title and comments", `sep=,\nJobs in May,,,,\n\n# exported today\n${CLEAN}`],
    ["empty rows", `${CLEAN.replace("\nb", "\n\n,,,,\nb")}  \n`],
    ["a trailing separator", CLEAN.replaceAll("\n", ",\n")],
    ["pandas' index column", CLEAN.replace(/^id/, ",id").replace(/^[ab]/gm, "0,$&").replaceAll(",", ";")],
    ["a repeated header", CLEAN.replace("\nb", "\nid,submit,duration,gpus,user\nb")],
    ["unsorted rows", "id,submit,duration,gpus,user\nb,10,20,0.5,bo\na,0,1234.5,1,zoë\n"],
    ["durations in words", CLEAN.replace("1234.5", "20m34.5s").replace(",20,", ",00:00:20,")],
    [
      "a note over two lines",
      CLEAN.replace("user", "user,note").replace("zoë", 'zoë,"x\ny"').replace("bo", "bo,"),
    ],
  ])("%s", async (_, content) => {
    expect(await jobsOf(content)).toEqual(await jobsOf(CLEAN));
  });

  test("but for accents in another encoding, which get a note", async () => {
    expect(await readTrace([Buffer.from(CLEAN, "latin1")])).toMatchObject({
      jobs: [{ duration: 1234.5, user: "zo\ufffd" }, { user: "bo" }],
      notes: [expect.stringMatching(/in line 2 is not UTF-8/)],
    });
  });

  test("however the stream is cut up", async () => {
    const bytes = [...gzipSync(CLEAN)].map((byte) => Uint8Array.of(byte));
    expect((await readTrace(bytes)).jobs).toEqual(await jobsOf(CLEAN));
  });

  test.each([
    "2024-01-31T14:05:00Z",
    "2024-01-31 14:05",
    "2024-01-31T19:35:00.000+05:30",
    "2024-01-31 09:05:00 -0500",
    "2024-01-31 14:05:00 +0000 UTC",
    "2024/01/31 14:05:00",
    "31.01.2024 14:05",
    "31/01/2024 14:05",
    "1/31/2024 2:05:00 PM",
    "31 Jan 2024 14:05",
    "31-JAN-24 14:05",
    "January 31, 2024 2:05 pm",
    "Wed Jan 31 14:05:00 2024",
    "1706709900",
  ])("the date %s", async (date) => {
    expect(await jobsOf(`submit,duration\n"${date}",5`)).toMatchObject([{ submit: 1_706_709_900 }]);
  });
});

describe("what could be read in two ways is never guessed", () => {
  const FEBRUARY_1 = Date.UTC(2024, 1, 1) / 1000;

  test("a date needs a flag", async () => {
    const text = "submit,duration\n01/02/2024,5";
    await expect(read(text)).rejects.toThrow(/jobs.csv:2: '01\/02\/2024' in column 'submit' .* --date-order/);
    expect(await jobsOf(text, { dateOrder: "dmy" })).toMatchObject([{ submit: FEBRUARY_1 }]);
  });

  test("a later date settles it, and equal times keep the file's order", async () => {
    const jobs = await jobsOf("id,submit,duration\na,01/02/2024,5\nb,2024-02-01,5\nc,13/02/2024,5");
    expect(jobs).toMatchObject([
      { id: "a", submit: FEBRUARY_1 },
      { id: "b", submit: FEBRUARY_1 },
      { id: "c" },
    ]);
  });

  test("a number needs a flag, or another number that settles it", async () => {
    await expect(read("submit;duration\n0;1.500")).rejects.toThrow("could be 1.5 or 1500. Add --decimal");
    expect(await jobsOf("submit;duration\n0;1.500", { decimal: "point" })).toMatchObject([{ duration: 1.5 }]);
    expect(await jobsOf("submit;duration\n0;1.500\n1;2,5")).toMatchObject([
      { duration: 1500 },
      { duration: 2.5 },
    ]);
    expect(await jobsOf("submit,duration\n0,1.500")).toMatchObject([{ duration: 1.5 }]);
  });

  test.each([
    ["13/02/2024,5\n02/13/2024,5", "jobs.csv:3: '02/13/2024' in column 'submit' has the month first"],
    ['0,1.5\n1,"2,5"', "jobs.csv:3: '2,5' in column 'duration' has a decimal comma"],
    ["0,10:30", "'10:30' in column 'duration' could be hours or minutes"],
    ["1706709900000,5", "--unit submit=ms"],
    ["45322.586806,5", "spreadsheet's day number"],
    ["2024-01-31,5\n45322,5", "jobs.csv:3: '45322' in column 'submit' is a number, but"],
  ])("%s", async (rows, message) => {
    await expect(read(`submit,duration\n${rows}`)).rejects.toThrow(message);
  });
});

describe("a file that can't be replayed names the line or the missing column", () => {
  test.each([
    ["", "jobs.csv has no jobs to replay."],
    ["id,submit,duration", "jobs.csv has no jobs to replay."],
    ["id,submit,duration\na,0,0", "all rows were left out (1 without a positive duration)"],
    ["id,submit,gpus\na,0,1", "jobs.csv:1: there is no duration column among 'id', 'submit', 'gpus'"],
    ["a,b\n1,2", "jobs.csv:1: there is no submit or duration column"],
    ["hello", "jobs.csv:1: this is not a trace"],
    ["submit,duration,duration\n0,1,2", "two columns are called 'duration'"],
    ["submit,duration\n0,5\nsoon,5", "jobs.csv:3: 'soon' in column 'submit' is not a time"],
    ["submit,duration\n2024-02-30,5", "'2024-02-30' in column 'submit' is not a time"],
    ["submit,duration\n,5", "jobs.csv:2: '' in column 'submit' is not a time"],
    ["submit,duration\n0,#DIV/0!", "'#DIV/0!' in column 'duration' is not a duration"],
    ["submit,duration,gpus\n0,5,-1", "'-1' in column 'gpus' is not an amount"],
    ["submit,duration,replicas\n0,5,1.5", "'1.5' in column 'replicas' is not a whole number"],
    ["submit,duration\n0,5,7", "jobs.csv:2: the header has 2 columns, and this row has 3."],
    ['id,submit,duration\n"a,0,5\nb,0,5', "jobs.csv:2: a quote is opened and never closed."],
    ["id,submit,duration\na,0,5\nTotal,0,5", "jobs.csv:3: this looks like a row of totals."],
    ["PK\x03\x04", "it is a zip archive or an Excel workbook"],
  ])("%j", async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  test("a gzip file that was cut short", async () => {
    await expect(jobsOf(gzipSync(CLEAN).subarray(0, 40))).rejects.toThrow("damaged or cut short");
  });
});

describe("limits", () => {
  test("an endless line is refused without being read to its end", async () => {
    function* endless() {
      for (;;) yield "x".repeat(10_000);
    }
    await expect(readTrace(endless())).rejects.toThrow(
      "trace:1: this line is longer than the limit of 1 MiB.",
    );
  });

  test("a small file that unpacks to a huge one is refused", async () => {
    const padding = gzipSync(`${" ".repeat(100_000)}\n`.repeat(100));
    const bomb = Buffer.concat([gzipSync(CLEAN), ...new Array(100).fill(padding)]);
    await expect(jobsOf(bomb)).rejects.toThrow("unpacks to over 200 times its size");
  });

  test("replicas and names", async () => {
    await expect(read("submit,duration,replicas\n0,5,999999999")).rejects.toThrow("200,000 replicas");
    await expect(read(`id,submit,duration\n${"x".repeat(600)},0,5`)).rejects.toThrow("512 characters");
  });
});

describe("fuzzing", () => {
  const SAMPLES = {
    swf: "; MaxProcs: 8\n1 0 5 100 8 -1 -1 8 300 -1 1 7 2 -1 3 1 -1 -1\n2 9 5 40 2 -1 -1 2 -1 -1 1 7 2 -1 3 1 -1 -1\n",
    sacct:
      "JobID|JobName|Submit|Elapsed|Timelimit|State|NNodes|ReqMem|AllocTRES\n" +
      "1|a|2024-01-31T10:00:00|1-00:00:05|2-00:00:00|COMPLETED|2|4Gn|cpu=4,gres/gpu=2,mem=1.5G,node=2\n" +
      "2|b|2024-01-31T11:00:00|00:10:00|UNLIMITED|FAILED|1|4Gc|cpu=1\n",
    csv: 'id,submit,duration,gpus,replicas,priority,limit\n"a",2024-01-31 10:00,1h,0.5,2,3,2h\nb,1/31/2024,5,1,1,1,\n',
  };
  const debris = fc.oneof(
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.constantFrom(
      ...'| ; , . - " : = 0 -1 1e999 1e-9 NaN Infinity 0x10 99999999999 __proto__'.split(" "),
      "\n",
      " ",
    ),
  );
  const edits = fc.array(fc.tuple(fc.nat(400), fc.nat(6), debris), { minLength: 1, maxLength: 3 });

  test.each(Object.entries(SAMPLES))("damaged %s gives sound jobs or a message", async (_, sample) => {
    const property = fc.asyncProperty(edits, async (changes) => {
      const text = changes.reduce((whole, [at, removed, added]) => {
        return whole.slice(0, at % sample.length) + added + whole.slice((at % sample.length) + removed);
      }, sample);
      const jobs = await jobsOf(text).catch((error) => {
        expect(error).toBeInstanceOf(HeadwayError);
        return [];
      });
      for (const { submit, duration, limit, priority, demand } of jobs) {
        const amounts = [duration, demand.replicas, ...Object.values(demand.request)];
        expect(amounts.every((amount) => amount > 0 && Number.isFinite(amount))).toBe(true);
        expect(Number.isFinite(submit) && Number.isInteger(priority)).toBe(true);
        expect(limit ?? Infinity).toBeGreaterThanOrEqual(duration);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  test("any id is written as text, not as a formula, and reads back as it was", async () => {
    const ids = fc
      .string({ unit: fc.constantFrom(..."=+-@'\",; a1é#"), minLength: 1 })
      .filter((id) => id === id.trim());
    const property = fc.asyncProperty(ids, async (id) => {
      const line = csvLine([id, 0, 5]);
      expect(line).not.toMatch(/^"?(?:[=+@]|-(?!\d+,))/);
      expect(await jobsOf(`id,submit,duration\n${line}`)).toMatchObject([{ id }]);
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
