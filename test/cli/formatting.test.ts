import fc from "fast-check";
import { expect, test } from "vitest";
import { safeText } from "../../src/cli/output.js";
import { formatTable } from "../../src/cli/table.js";
import { formatClock, ordinal } from "../../src/cli/wording.js";
import { formatSpan } from "../../src/manifest/span.js";

test("columns line up around wide characters, empty optional ones go, and the last fits the width", () => {
  const columns = [
    { title: "NAME", cell: (row) => row[0] },
    { title: "N", cell: (row) => row[1], align: "right" },
    { title: "NONE", cell: () => "", optional: true },
    { title: "NOTE", cell: (row) => row[2] },
  ] as const;
  const rows = [
    ["学習ジョブ", 1, ""],
    ["a\tb", 100, "x".repeat(50)],
  ];

  expect(formatTable(columns, rows, 50).split("\n")).toEqual([
    "NAME          N  NOTE",
    "学習ジョブ    1",
    `a\\tb        100  ${"x".repeat(32)}…`,
  ]);
});

test("no control character gets through to a terminal", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.nat(0xff).map((code) => String.fromCharCode(code)) }),
      (text) => !/\p{Cc}/u.test(safeText(text)),
    ),
    { seed: 1 },
  );
  expect(safeText("naïve 学習 🙂")).toBe("naïve 学習 🙂");
});

test("places, spans and times read as people say them", () => {
  expect([1, 2, 3, 4, 11, 12, 21, 113].map(ordinal).join(" ")).toBe("1st 2nd 3rd 4th 11th 12th 21st 113th");
  expect([-1, 0.4, 59.6, 200, 3601, 187_200].map((seconds) => formatSpan(seconds)).join(" ")).toBe(
    "0s 0s 1m 3m20s 1h 2d4h",
  );
  const time = new Date(2030, 0, 2, 14, 3);
  expect(formatClock(time.toISOString(), time)).toBe("14:03");
  expect(formatClock(time.toISOString(), new Date(2030, 0, 1))).toBe("2030-01-02 14:03");
});
