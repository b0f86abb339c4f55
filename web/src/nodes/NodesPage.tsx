import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Server, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Topology } from "../../../src/server/api";
import { LIVE } from "../api/cache";
import { request } from "../api/request";
import { formatCount } from "../format";
import { resourceLabel } from "../resources";
import { Callout } from "../ui/Callout";
import { Meter } from "../ui/Meter";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Stat } from "../ui/Stat";
import { useAddressFields } from "../ui/useAddressFields";
import { useResourceChoice } from "../ui/useResourceChoice";
import { DegradedGangs } from "./DegradedGangs";
import { DOMAINS_PER_PAGE, Domains } from "./Domains";
import { NodeList } from "./NodeList";
import { formatLoad } from "./wording";
import "./nodes.css";

function Overview({ cluster, resource }: { cluster: Topology["cluster"]; resource: string }): ReactNode {
  const label = resourceLabel(resource);
  return (
    <dl className="stats">
      <Stat
        wide
        label={`${label} in use`}
        value={formatLoad(resource, cluster.used)}
        suffix={`of ${formatLoad(resource, cluster.capacity)}`}
      >
        <Meter part={cluster.used} whole={cluster.capacity} />
      </Stat>
      <Stat label={`${label} free`} value={formatLoad(resource, cluster.free)} />
      <Stat
        label="Empty nodes"
        value={formatCount(cluster.empty)}
        suffix={`of ${formatCount(cluster.nodes)}`}
      />
      <Stat label="Out of service" value={formatCount(cluster.outOfService)} />
    </dl>
  );
}

export function NodesPage(): ReactNode {
  const [fields] = useAddressFields();
  const [resource, resourceChoice] = useResourceChoice();
  const offset = Math.max(0, Number.parseInt(fields.get("offset") ?? "", 10) || 0);
  const query = { by: fields.get("by") ?? undefined, resource, offset, limit: DOMAINS_PER_PAGE };
  const answer = useQuery({
    queryKey: [LIVE, "topology", query],
    queryFn: async () => ({ ...(await request("GET /topology", { query })), resource: resource ?? "" }),
    enabled: resource !== undefined,
    placeholderData: keepPreviousData,
  });

  return (
    <Page
      title="Nodes"
      summary="Where there is room, and where gangs are in trouble."
      actions={resourceChoice}
    >
      <Loaded query={answer} what="the nodes">
        {({ resource, ...topology }) => (
          <>
            {topology.cluster.nodes > 0 && <Overview cluster={topology.cluster} resource={resource} />}
            <DegradedGangs degraded={topology.degraded} />
            {topology.problems.length > 0 && (
              <Callout tone="warn" icon={TriangleAlert}>
                {topology.problems.join("\n")}
              </Callout>
            )}
            {topology.by !== null && <Domains topology={topology} resource={resource} offset={offset} />}
            {topology.cluster.nodes > 0 ? (
              <NodeList by={topology.by ?? undefined} resource={resource} />
            ) : (
              <Placeholder icon={Server} title="The cluster has no nodes">
                They show here as soon as they join.
              </Placeholder>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
