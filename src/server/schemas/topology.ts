import { z } from "zod";
import { NODE_STATES } from "../../backend/node-survey.js";
import { node } from "./cluster.js";
import { wholeNumber } from "./common.js";
import { job } from "./jobs.js";

const MAX_PAGE = 200;

const grouping = {
  by: z.string().max(400).optional().describe("One of `levels`, or any node label. Default: the first level"),
  offset: wholeNumber.default(0),
  limit: wholeNumber.max(MAX_PAGE).default(50),
};

export const topologyQuery = z.strictObject({
  ...grouping,
  resource: z.string().max(317).default("nvidia.com/gpu").describe("What the amounts count"),
});

const state = z.enum(NODE_STATES);

const tally = z.object({
  nodes: z.number(),
  outOfService: z.number().describe("Nodes that are cordoned or not ready"),
  empty: z.number().describe("Nodes in service that have the resource, and none of it in use"),
  capacity: z.number(),
  used: z.number(),
  free: z.number().describe("On the nodes in service"),
});

export const domain = tally.extend({
  name: z.string().describe("`(none)` holds the nodes that are in no domain"),
  first: z
    .array(z.object({ name: z.string(), state, capacity: z.number(), used: z.number() }))
    .describe("Its first few nodes"),
});

export const topology = z.object({
  levels: z
    .array(z.string())
    .describe("HyperNode tiers, and the node labels that tell groups of nodes apart"),
  by: z.string().nullable(),
  problems: z.array(z.string()).describe("Which HyperNodes are left out, and why"),
  cluster: tally,
  total: z.number(),
  domains: z.array(domain),
  degraded: z
    .object({ total: z.number(), jobs: z.array(job) })
    .describe("The running gangs that are below their minimum, and the first of them"),
});

export const placedNodesQuery = z.strictObject({
  ...grouping,
  domain: z.string().max(400).optional(),
  search: z.string().max(400).optional().describe("Part of a node's name"),
  outOfService: z.stringbool().optional(),
});

export const placedNode = node.extend({
  domain: z.string(),
  state,
  taints: z.array(z.string()).describe("The keys of those that keep pods out"),
  jobs: z.array(z.string()).describe("The ids of the caller's jobs that run on it"),
});

export const placedNodes = z.object({ total: z.number(), nodes: z.array(placedNode) });
