// Breaks the engine in one way after another, and shows which checker catches each. npm run sabotage -- [NAME...]
// Only the bundle is patched, never the source.

import { loadRules } from "./bundle.js";
import { FAULTS } from "./faults.js";

const MOST_SEEDS = 2000;

/** The first seed and checker that object to the engine with this fault in it. */
async function catchFault({ file, was, becomes, suite }) {
  let isPatched = false;
  const { SUITES, failureOf } = await loadRules((text, path) => {
    if (!path.endsWith(`/src/engine/${file}`) || !text.includes(was)) return text;
    isPatched = true;
    return text.replace(was, becomes);
  });
  if (!isPatched) return { isCaught: false, says: `src/engine/${file} no longer has the text to patch` };
  for (let seed = 0; seed < MOST_SEEDS; seed++) {
    const failure = failureOf(SUITES[suite], SUITES[suite].scenario(seed));
    if (!failure) continue;
    const says = `${failure.checker ?? "a crash"}, ${suite} seed ${seed}. ${failure.message.split("\n")[0]}`;
    const isOwnDoing = !intact.failureOf(intact.SUITES[suite], intact.SUITES[suite].scenario(seed));
    return { isCaught: isOwnDoing && failure.checker !== undefined, says };
  }
  return { isCaught: false, says: `${MOST_SEEDS} seeds of ${suite} passed` };
}

const wanted = process.argv.slice(2);
if (wanted.some((name) => !Object.hasOwn(FAULTS, name))) {
  console.error(`Name any of: ${Object.keys(FAULTS).join(", ")}.`);
  process.exit(2);
}
const intact = await loadRules();
for (const name of wanted.length > 0 ? wanted : Object.keys(FAULTS)) {
  const { isCaught, says } = await catchFault(FAULTS[name]);
  console.log(`${isCaught ? "caught" : "MISSED"} ${name}: ${says}`);
  if (!isCaught) process.exitCode = 1;
}
