import fc from "fast-check";
import { expect, test } from "vitest";
import { HeadwayError } from "../../src/backend/errors.js";
import { MAX_ARRAY_JOBS } from "../../src/backend/limits.js";
import { parseArrayRange } from "../../src/caller/array-range.js";

test.each([
  ["7", [7], undefined],
  ["0-3%2", [0, 1, 2, 3], 2],
  ["1,3,5-7", [1, 3, 5, 6, 7], undefined],
  ["0-15:4", [0, 4, 8, 12], undefined],
  [" 10, 2 - 3 ,3 % 1", [2, 3, 10], 1],
])("%j is %j", (text, indexes, maxRunning) => {
  expect(parseArrayRange(text)).toEqual({ indexes, maxRunning });
});

test.each([
  ["", "not an index"],
  ["1..5", "not an index"],
  ["-1", "not an index"],
  ["5-1", "backwards"],
  ["0-9:0", "step of 0"],
  ["0-9%0", "1 or more"],
  ["0-9%", "1 or more"],
  ["0-100000", "at most 100000"],
  ["2147483648", "highest index"],
])("%j is refused", (text, cause) => {
  expect(() => parseArrayRange(text)).toThrow(cause);
});

test("any text gives rising indexes within the limit, or a refusal", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."001199--,:% x"), maxLength: 14 }), (text) => {
      try {
        const { indexes, maxRunning = 1 } = parseArrayRange(text);
        const rising = indexes.every((index, i) => Number.isInteger(index) && index > (indexes[i - 1] ?? -1));
        return rising && indexes.length > 0 && indexes.length <= MAX_ARRAY_JOBS && maxRunning >= 1;
      } catch (error) {
        return error instanceof HeadwayError;
      }
    }),
    { seed: 1, numRuns: 5000 },
  );
});
