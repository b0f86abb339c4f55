import fc from "fast-check";
import { expect, test } from "vitest";
import { formatIndexes, indexAt } from "../../src/kubernetes/objects/array-indexes.js";

test("every pod of an array gets its own index back", () => {
  const readsBack = fc.property(fc.uniqueArray(fc.nat(40), { minLength: 1, maxLength: 30 }), (unsorted) => {
    const indexes = unsorted.toSorted((a, b) => a - b);
    const text = formatIndexes(indexes);
    expect(indexes.map((_, position) => indexAt(text, position))).toEqual(indexes);
  });
  fc.assert(readsBack, { seed: 1 });
  expect(formatIndexes([1, 3, 5, 7, 9, 20])).toBe("1-9:2,20");
});
