/** Volcano's webhook is stricter than Headway, and people paste the examples into clusters that have it. */

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { readQueue } from "../../src/manifest/queue.js";

const ROOT = new URL("../../", import.meta.url);
const read = (path: string) => readFileSync(new URL(path, ROOT), "utf8");
const filesIn = (folder: string, ending: string) =>
  readdirSync(new URL(folder, ROOT)).flatMap((name) => (name.endsWith(ending) ? `${folder}/${name}` : []));

function queuesInYaml(text: string) {
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  return objects.filter((object) => object?.kind === "Queue").map((object) => readQueue(object).value);
}

function queuesInPage(text: string) {
  const commands = [...text.matchAll(/^\s*headway queue create (\S+)(.*)$/gm)].map(([, name, flags = ""]) => {
    const flag = (it: string) => new RegExp(`--${it} (\\S+)`).exec(flags)?.[1];
    const quota = (it: string) =>
      Object.fromEntries(
        [...(flag(it) ?? "").matchAll(/(\w+)=(\d+)/g)].map(([, key, amount]) => [key, Number(amount)]),
      );
    return {
      name,
      parent: flag("parent"),
      guarantee: quota("guarantee"),
      deserved: quota("deserved"),
      capability: quota("capability"),
    };
  });
  return [
    ...commands,
    ...[...text.matchAll(/^```yaml\n(.*?)^```/gms)].flatMap(([, yaml = ""]) => queuesInYaml(yaml)),
  ];
}

function refusals(queues) {
  return queues.flatMap(({ name, guarantee = {}, deserved = {}, capability = {} }) => {
    const children = queues.filter(({ parent }) => parent === name);
    const resources = [
      guarantee,
      deserved,
      ...children.flatMap((it) => [it.guarantee, it.deserved, it.capability]),
    ];
    return [...new Set(resources.flatMap((amounts) => Object.keys(amounts ?? {})))].flatMap((resource) => {
      const amounts = (quota: string) => children.map((child) => child[quota]?.[resource] ?? 0);
      const sum = (quota: string) => amounts(quota).reduce((a, b) => a + b, 0);
      const [least, fair, most] = [
        guarantee[resource] ?? 0,
        deserved[resource] ?? 0,
        capability[resource] ?? Infinity,
      ];
      const isInOrder = least <= fair && fair <= most;
      const coversChildren =
        sum("guarantee") <= least && sum("deserved") <= fair && Math.max(...amounts("capability")) <= most;
      return isInOrder && coversChildren ? [] : `${name}: ${resource}`;
    });
  });
}

test("the rules refuse a bare guarantee, and a parent that does not cover its children", () => {
  const page = ["a --guarantee gpus=2", "b --capability gpus=8", "c --parent b --deserved gpus=4"];
  expect(refusals(queuesInPage(page.map((it) => `headway queue create ${it}`).join("\n")))).toEqual([
    "a: gpus",
    "b: gpus",
  ]);
});

test("the example queues pass the rules of Volcano's webhook", () => {
  for (const path of ["README.md", ...filesIn("docs", ".md")])
    expect(refusals(queuesInPage(read(path))), path).toEqual([]);
  for (const path of filesIn("examples", ".yaml"))
    expect(refusals(queuesInYaml(read(path))), path).toEqual([]);
});
