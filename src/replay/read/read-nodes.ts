import { HeadwayError } from "../../backend/errors.js";
import type { NodeSpec } from "../../engine/model.js";
import { readNode } from "../../manifest/node.js";
import { readEach, readObjects } from "../../manifest/objects.js";
import { fileLabel, MAX_SNAPSHOT_BYTES, readChunks } from "../../manifest/read-file.js";
import type { ColumnUse } from "../trace.js";
import { hasNodeColumns, nodeTable } from "./formats/node-table.js";
import type { ReadOptions } from "./options.js";
import { quotedCells } from "./table/cells.js";
import type { Header } from "./table/header.js";
import { possibleHeaders, readTable } from "./table/table.js";
import { type Chunks, type TextFile, withText } from "./text-file.js";

export interface NodeList {
  readonly nodes: readonly NodeSpec[];
  /** Each starts with its file and line. */
  readonly warnings: readonly string[];
  /** Of a table. */
  readonly columns?: ColumnUse;
}

const MANIFEST_START = /^\s*(?:[[{]|(?:- )?"?(?:apiVersion|kind|items|metadata)"?\s*:)/i;

export function readNodesFile(path: string, options: ReadOptions = {}): Promise<NodeList> {
  return readNodes(readChunks(path), fileLabel(path), options);
}

/** Reads Kubernetes Node manifests, or a table of nodes like openb's. Either may be gzipped. */
export async function readNodes(
  chunks: Chunks,
  name: string,
  { decimal, advice }: ReadOptions,
): Promise<NodeList> {
  const list = await withText(chunks, name, async (file): Promise<NodeList> => {
    for (const line of file.firstLines().filter(({ text }) => !text.startsWith("#"))) {
      if (MANIFEST_START.test(line.text)) return readNodeManifests(await wholeText(file, name), name);
      const table = possibleHeaders(line, { decimal, advice }).find(([header]) => hasNodeColumns(header));
      if (table) return readNodeTable(file, ...table);
    }
    return { nodes: [], warnings: [] };
  });
  if (list.nodes.length > 0) return list;
  const formats = "Kubernetes Node manifests, or a CSV with the header name,cpus,memory,gpus,model";
  throw new HeadwayError("invalid", `${name} holds no nodes. Give ${formats}.`);
}

async function readNodeTable(file: TextFile, header: Header, separator: string): Promise<NodeList> {
  const nodes = new Map<string, NodeSpec>();
  const first = header.line + 1;
  await readTable(file, first, header, quotedCells(separator, first), nodeTable(header, nodes));
  return { nodes: [...nodes.values()], warnings: [], columns: header.use };
}

async function wholeText(file: TextFile, name: string): Promise<string> {
  let text = "";
  for await (const piece of file.pieces()) {
    text += piece;
    if (text.length > MAX_SNAPSHOT_BYTES) {
      throw new HeadwayError("invalid", `${name} is over the limit of ${MAX_SNAPSHOT_BYTES / 2 ** 20} MiB.`);
    }
  }
  return text.replace(/\r\n?/g, "\n");
}

function readNodeManifests(text: string, name: string): NodeList {
  const objects = readObjects(text, name).filter((object) => object.kind.toLowerCase() === "node");
  const { values, warnings } = readEach(objects, (object) => readNode(object.value));
  const names = new Set<string>();
  for (const [index, node] of values.entries()) {
    if (names.size === names.add(node.name).size) {
      throw new HeadwayError("invalid", `${objects[index]?.place()}: node ${node.name} is defined twice.`);
    }
  }
  return { nodes: values, warnings };
}
