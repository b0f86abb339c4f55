import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { PlacedNode } from "../../../src/server/api";
import { LIVE } from "../api/cache";
import { PAGE_SIZE } from "../api/queries";
import { request } from "../api/request";
import { jobPath } from "../paths";
import { resourceLabel } from "../resources";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Meter } from "../ui/Meter";
import { Pager } from "../ui/Pager";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Segmented } from "../ui/Segmented";
import { useAddressFields } from "../ui/useAddressFields";
import { describeLoad, NODE_STATES } from "./wording";

const MOST_JOBS = 8;
const SERVICE = [
  { value: "", label: "All" },
  { value: "true", label: "Out of service" },
];

function NodeRow({
  node,
  resource,
  hasDomain,
}: {
  node: PlacedNode;
  resource: string;
  hasDomain: boolean;
}): ReactNode {
  const { name, domain, state, taints, jobs } = node;
  const load = { used: node.used[resource] ?? 0, capacity: node.capacity[resource] ?? 0 };
  return (
    <tr>
      <th scope="row">
        <div className="name">{name}</div>
        {hasDomain && <div className="muted small">{domain}</div>}
      </th>
      <td>
        <Badge tone={NODE_STATES[state].tone}>{NODE_STATES[state].text}</Badge>
        {taints.length > 0 && <div className="muted small">Tainted: {taints.join(", ")}</div>}
      </td>
      <td className="node-load">
        <span className="small">{describeLoad(resource, load)}</span>
        <Meter part={load.used} whole={load.capacity} />
      </td>
      <td className="node-jobs">
        {jobs.slice(0, MOST_JOBS).map((id) => (
          <Link key={id} href={jobPath(id)}>
            {id}
          </Link>
        ))}
        {jobs.length > MOST_JOBS && <span className="muted">and {jobs.length - MOST_JOBS} more</span>}
      </td>
    </tr>
  );
}

export function NodeList({ by, resource }: { by: string | undefined; resource: string }): ReactNode {
  const [fields, change] = useAddressFields();
  const [domain = "", search = "", outOfService = ""] = ["domain", "search", "outOfService"].map(
    (name) => fields.get(name) ?? "",
  );
  // Another filter starts from its first page.
  const view = JSON.stringify([by, domain, search, outOfService]);
  const [place, setPlace] = useState({ view, offset: 0 });
  const offset = place.view === view ? place.offset : 0;
  const query = { by, domain, search, outOfService, offset, limit: PAGE_SIZE };
  const list = useQuery({
    queryKey: [LIVE, "nodes", query],
    queryFn: () => request("GET /topology/nodes", { query }),
    placeholderData: keepPreviousData,
  });

  const filters = (
    <div className="row" id="node-list">
      {domain && (
        <Button
          icon={X}
          aria-label={`Show the nodes outside ${domain} too`}
          onClick={() => change({ domain: "" })}
        >
          {domain}
        </Button>
      )}
      <Segmented
        label="Which nodes"
        options={SERVICE}
        value={outOfService}
        onChange={(to) => change({ outOfService: to })}
      />
      <input
        className="input"
        aria-label="Find a node"
        placeholder="Find a node"
        maxLength={253}
        value={search}
        onChange={({ target }) => change({ search: target.value })}
      />
    </div>
  );

  return (
    <Card title="Each node" aside={filters}>
      <Loaded query={list} what="the nodes">
        {({ nodes, total }) => (
          <>
            {total === 0 ? (
              <Placeholder icon={SearchX} title="No node matches">
                Try another name, or fewer filters.
              </Placeholder>
            ) : (
              <div className="table-scroll">
                <table className="table stacks nodes" aria-label="Nodes">
                  <thead>
                    <tr>
                      <th scope="col">Node</th>
                      <th scope="col">State</th>
                      <th scope="col">{resourceLabel(resource)} in use</th>
                      <th scope="col">Jobs that you may see</th>
                    </tr>
                  </thead>
                  <tbody>
                    {nodes.map((node) => (
                      <NodeRow key={node.name} node={node} resource={resource} hasDomain={by !== undefined} />
                    ))}
                  </tbody>
                </table>
              </div>
            )}
            <Pager
              noun="nodes"
              offset={offset}
              size={PAGE_SIZE}
              total={total}
              onChange={(to) => setPlace({ view, offset: to })}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
