import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const source = fileURLToPath(new URL("../src", import.meta.url));

/** A folder may import only itself and those on later rows. */
const LAYERS = [
  ["cli"],
  ["slurm"],
  ["caller"],
  ["server"],
  ["local", "kubernetes", "replay"],
  ["manifest"],
  ["backend"],
  ["engine"],
];

const files = readdirSync(source, { recursive: true })
  .filter((path) => path.endsWith(".ts") && path.includes(sep))
  .map((path) => ({ path, folder: path.split(sep)[0], text: readFileSync(join(source, path), "utf8") }));

function importsOf({ text }) {
  return [...text.matchAll(/(?:\bfrom |\bimport\(|^import )"([^"]+)"/gm)].map((match) => match[1]);
}

function layerOf(folder) {
  return LAYERS.findIndex((layer) => layer.includes(folder));
}

function upwardImports(file) {
  return importsOf(file)
    .filter((target) => target.startsWith(".") && target.endsWith(".js"))
    .map((target) => relative(source, join(source, dirname(file.path), target)).split(sep)[0])
    .filter((folder) => folder !== file.folder && layerOf(folder) <= layerOf(file.folder))
    .map((folder) => `${file.path} imports ${folder}`);
}

test("every folder of the source has a layer", () => {
  expect([...new Set(files.map((file) => file.folder))].sort()).toEqual(LAYERS.flat().sort());
});

test("imports run down only, and the drivers don't know each other", () => {
  expect(files.flatMap(upwardImports)).toEqual([]);
});

test("the check sees an import that runs up or sideways", () => {
  const text = 'import { a } from "../server/a.js";\nconst b = await import("../replay/b.js");';

  expect(upwardImports({ path: "local/x.ts", folder: "local", text })).toHaveLength(2);
});

/** A part of the engine may import only itself and those before it. */
const ENGINE_PARTS = [
  ...[
    "strategy-names",
    "model",
    "transaction",

    "resources",
    "nodes",
    "queues",
    "jobs",
    "line",
    "preemption",
  ],
  ...["state", "pass", "explain", "changes", "snapshot", "engine", "forecast", "index"],
];

test("imports between the engine's folders run one way", () => {
  const placeOf = (path) => ENGINE_PARTS.indexOf(path.split(sep)[1].replace(/\.[jt]s$/, ""));
  const wrong = files
    .filter((file) => file.folder === "engine")
    .flatMap((file) => importsOf(file).map((target) => [file.path, target]))
    .filter(([, target]) => target.startsWith("."))
    .filter(([path, target]) => placeOf(path) < 0 || placeOf(join(dirname(path), target)) > placeOf(path));

  expect(wrong).toEqual([]);
});

test("the engine has no I/O, clock, randomness or logging", () => {
  const engine = files.filter((file) => file.folder === "engine");
  const packages = engine.flatMap(importsOf).filter((target) => !target.startsWith("."));
  const impure = /\b(Date\.now|new Date|performance\.|Math\.random|console\.|process\.\w|setTimeout)/;

  expect([...new Set(packages)]).toEqual(["tinyqueue"]);
  expect(engine.filter((file) => impure.test(file.text)).map((file) => file.path)).toEqual([]);
});
