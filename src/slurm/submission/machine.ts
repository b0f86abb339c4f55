/** Options whose meaning depends on the machine. The server is asked only when one of them is given. */

import { call } from "../../caller/http.js";
import { CPU, GPU } from "../../engine/resources/units.js";
import type { Node } from "../../server/api.js";
import { parseHosts } from "../ids.js";
import type { JobOptions } from "../options/job-options.js";
import { GPU_OPTIONS, type Shape } from "./shape.js";

/** Refuses what this machine is not, and gives an exclusive job all of it. */
export async function fitToMachine(options: JobOptions, shape: Shape): Promise<Shape> {
  for (const [name, parse] of Object.entries(GPU_OPTIONS))
    await checkModel(options, name, options.read(name, parse)?.model);
  if (!["nodelist", "exclude", "exclusive"].some((name) => options.has(name))) return shape;
  const [{ name, capacity }] = (await call("GET /nodes")).nodes as [Node];
  const isThisNode = (host: string): boolean => host === name || host === name.split(".")[0];
  options.refuse("nodelist", `The only node is ${name}.`, (text) => parseHosts(text).every(isThisNode));
  options.refuse("exclude", `${name} is the only node.`, (text) => !parseHosts(text).some(isThisNode));
  if (!options.has("exclusive")) return shape;
  return {
    ...shape,
    cpus: Math.max(shape.cpus, capacity[CPU] ?? 0),
    gpus: Math.max(shape.gpus, capacity[GPU] ?? 0),
  };
}

/** A job may get any of the GPUs, so "a100" must be in the name of each, as in "NVIDIA A100-SXM4-80GB". */
async function checkModel(options: JobOptions, option: string, wanted: string | undefined): Promise<void> {
  if (wanted === undefined) return;
  const models = [...new Set((await call("GET /gpus")).gpus.flatMap(({ model }) => model ?? []))];
  const wordsOf = (name: string): string[] => name.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  const isWanted = (model: string): boolean => wordsOf(wanted).every((word) => wordsOf(model).includes(word));
  if (models.length === 0) options.markIgnored(`the GPU model ${wanted}`);
  options.refuse(option, `Headway cannot choose a model, and this machine has ${models.join(" and ")}.`, () =>
    models.every(isWanted),
  );
}
