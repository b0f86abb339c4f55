/** A table of nodes, such as those that come with Alibaba's traces. */

import type { NodeSpec } from "../../../engine/model.js";
import { CPU, GPU, MEMORY } from "../../../engine/resources/units.js";
import { GPU_MODEL_LABEL } from "../../cluster.js";
import type { Column, Header } from "../table/header.js";
import type { TableFormat } from "../table/table.js";
import { resourceNames } from "./csv-columns.js";

const NODE_NAMES = ["sn", "name", "nodename", "node", "hostname", "host", "nodeid", "machine"];
const OF_A_NODE = ["*capacity", "*capacitynum", "cap*"];

export function hasNodeColumns(header: Header): boolean {
  return header.knows("name", NODE_NAMES) && header.titles.length > 1;
}

/** openb's `sn,cpu_milli,memory_mib,gpu,model`, or the like: `name,cpus,memory,gpus,model`. */
export function nodeTable(header: Header, nodes: Map<string, NodeSpec>): TableFormat<NodeSpec> {
  const name = header.find("name", NODE_NAMES) as Column;
  const cpus = header.find("cpus", resourceNames("cpus", OF_A_NODE));
  const memory = header.find("memory", resourceNames("memory", OF_A_NODE));
  const gpus = header.find("gpus", resourceNames("gpus", OF_A_NODE));
  const model = header.find("model", ["model", "gpumodel", "gputype"]);
  if (!cpus) throw header.missing("cpu_milli or cpus", "Every node needs CPUs.");

  return {
    parse(row) {
      const nodeName = row.text(name);
      if (!nodeName || nodes.has(nodeName)) throw row.fault(name, "does not tell this node from the others.");
      const cores = row.amount(cpus);
      if (!cores) throw row.fault(cpus, "is no CPUs, and every node needs some.");
      const product = row.text(model);
      return {
        name: nodeName,
        capacity: {
          [CPU]: cores,
          [MEMORY]: row.amount(memory) ?? Infinity,
          [GPU]: row.amount(gpus) ?? 0,
        },
        ...(product && { labels: { [GPU_MODEL_LABEL]: product } }),
      };
    },
    accept: (node) => nodes.set(node.name, node),
  };
}
