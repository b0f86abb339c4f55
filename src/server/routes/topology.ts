import { HeadwayError } from "../../backend/errors.js";
import type { NodeSurvey } from "../../backend/node-survey.js";
import { visibleTo } from "../access/visibility.js";
import type { App, Context } from "../context.js";
import { placedNodes, placedNodesQuery, topology, topologyQuery } from "../schemas/topology.js";
import { viewPlacedNodes, viewTopology } from "../views/topology.js";

export function topologyRoutes(app: App, { backend }: Context): void {
  function survey(): NodeSurvey {
    if (backend.survey) return backend.survey;
    throw new HeadwayError("unsupported", "One machine has no topology. See its GPUs instead.");
  }

  app.get(
    "/topology",
    {
      schema: {
        summary: "A cluster's domains and their use, and its degraded gangs",
        querystring: topologyQuery,
        response: { 200: topology },
      },
    },
    ({ query, caller }) => viewTopology(visibleTo(caller, backend), survey(), query),
  );

  app.get(
    "/topology/nodes",
    {
      schema: {
        summary: "A page of a cluster's nodes, with their domains, states and jobs",
        querystring: placedNodesQuery,
        response: { 200: placedNodes },
      },
    },
    ({ query, caller }) => viewPlacedNodes(visibleTo(caller, backend), survey(), query),
  );
}
