/** An Indexed Job counts from 0. An array need not, so its Job carries its indexes, as in "1-9:2,20". */

const RUN = /(\d+)(?:-(\d+)(?::([1-9]\d*))?)?/g;

export function formatIndexes(indexes: readonly number[]): string {
  const runs: { first: number; last: number; step: number }[] = [];
  for (const index of indexes) {
    const run = runs.at(-1);
    if (run && (run.first === run.last || index === run.last + run.step)) {
      run.step = index - run.last;
      run.last = index;
    } else runs.push({ first: index, last: index, step: 1 });
  }
  return runs
    .map(({ first, last, step }) => `${first}${last > first ? `-${last}` : ""}${step > 1 ? `:${step}` : ""}`)
    .join(",");
}

export function readIndexes(text: string): number[] {
  return [...text.matchAll(RUN)].flatMap(([, first, last = first, step = 1]) => {
    const length = Math.floor((Number(last) - Number(first)) / Number(step)) + 1;
    return Array.from({ length }, (_, place) => Number(first) + place * Number(step));
  });
}

/** The array's index for the pod that has this completion index. */
export function indexAt(indexes: string, position: number): number | undefined {
  let rest = position;
  for (const [, first, last = first, step = 1] of indexes.matchAll(RUN)) {
    const count = Math.floor((Number(last) - Number(first)) / Number(step)) + 1;
    if (rest < count) return Number(first) + rest * Number(step);
    rest -= count;
  }
  return undefined;
}
