import type { ReactNode } from "react";
import type { Domain, Topology } from "../../../src/server/api";
import { countOf, formatCount, percentOf } from "../format";
import { resourceLabel } from "../resources";
import { Card } from "../ui/Card";
import { Pager } from "../ui/Pager";
import { useAddressFields } from "../ui/useAddressFields";
import { describeLoad, formatLoad, NODE_STATES } from "./wording";

export const DOMAINS_PER_PAGE = 24;

function Square({
  state,
  fill,
  title,
}: {
  state: Domain["first"][number]["state"];
  fill: string;
  title?: string;
}): ReactNode {
  return (
    <span className="node-square" data-state={state} title={title}>
      <span style={{ height: fill }} />
    </span>
  );
}

function DomainTile({ domain, resource }: { domain: Domain; resource: string }): ReactNode {
  const [fields, change] = useAddressFields();
  const { name, nodes, first, free, empty, outOfService } = domain;
  const isChosen = fields.get("domain") === name;
  const counts = [
    countOf(nodes, "node"),
    empty > 0 && `${formatCount(empty)} empty`,
    outOfService > 0 && `${formatCount(outOfService)} out of service`,
  ];

  function choose(): void {
    change({ domain: isChosen ? "" : name });
    if (!isChosen) document.getElementById("node-list")?.scrollIntoView({ block: "nearest" });
  }

  return (
    <button type="button" className="domain" aria-pressed={isChosen} onClick={choose}>
      <span className="domain-title">
        <span className="name truncate">{name}</span>
        <span>{formatLoad(resource, free)} free</span>
      </span>
      <span className="node-squares" aria-hidden>
        {first.map((node) => (
          <Square
            key={node.name}
            state={node.state}
            fill={percentOf(node.used, node.capacity)}
            title={`${node.name}: ${describeLoad(resource, node)} in use. ${NODE_STATES[node.state].text}.`}
          />
        ))}
        {nodes > first.length && <span className="muted small">+{formatCount(nodes - first.length)}</span>}
      </span>
      <span className="muted small">
        {[`${describeLoad(resource, domain)} in use`, ...counts].filter(Boolean).join(" · ")}
      </span>
    </button>
  );
}

interface DomainsProps {
  topology: Topology;
  resource: string;
  offset: number;
}

export function Domains({ topology, resource, offset }: DomainsProps): ReactNode {
  const [fields, change] = useAddressFields();
  const by = fields.get("by") ?? topology.by ?? "";
  const levelChoice = (
    <select
      className="input level-choice"
      aria-label="Group nodes by"
      value={by}
      onChange={({ target }) => change({ by: target.value, domain: "", offset: "" })}
    >
      {[...new Set([...topology.levels, by])].map((level) => (
        <option key={level} value={level}>
          {level.startsWith("tier ") ? `HyperNodes of ${level}` : level}
        </option>
      ))}
    </select>
  );

  return (
    <Card title={`${resourceLabel(resource)} by topology`} aside={levelChoice}>
      <div className="card-body stack">
        <div className="domains">
          {topology.domains.map((domain) => (
            <DomainTile key={domain.name} domain={domain} resource={resource} />
          ))}
        </div>
        <ul className="legend" aria-label="Legend">
          <li>
            <Square state="ready" fill="50%" /> A node, filled by its use
          </li>
          <li>
            <Square state="cordoned" fill="0%" /> Cordoned
          </li>
          <li>
            <Square state="not-ready" fill="0%" /> Not ready
          </li>
        </ul>
      </div>
      <Pager
        noun="domains"
        offset={offset}
        size={DOMAINS_PER_PAGE}
        total={topology.total}
        onChange={(to) => change({ offset: to > 0 ? String(to) : "" })}
      />
    </Card>
  );
}
