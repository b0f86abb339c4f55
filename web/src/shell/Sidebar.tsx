import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Connection } from "../api/live";
import { useQueues } from "../api/queries";
import { useServer } from "../api/session";
import { formatCount } from "../format";
import { queuePath } from "../paths";
import { QueueDot } from "../queues/QueueDot";
import { SignOutButton } from "./SignOutButton";
import { sectionsOf } from "./sections";
import { ThemeButton } from "./ThemeButton";

const MOST_QUEUES = 12;
const CONNECTIONS = {
  connecting: { tone: "neutral", label: "Connecting" },
  live: { tone: "good", label: "Live" },
  lost: { tone: "stop", label: "Offline" },
} as const;

function NavLink({ to, children }: { to: string; children: ReactNode }): ReactNode {
  const [location] = useLocation();
  const isCurrent = location === to || location.startsWith(`${to}/`);
  return (
    <Link href={to} className="nav-link" aria-current={isCurrent ? "page" : undefined}>
      {children}
    </Link>
  );
}

function LineLinks(): ReactNode {
  const leaves = useQueues().data?.queues.filter((queue) => queue.children.length === 0) ?? [];
  const isCrowded = leaves.length > MOST_QUEUES;
  const shown = leaves.filter((queue) => !isCrowded || queue.waiting > 0).slice(0, MOST_QUEUES);
  if (shown.length === 0) return null;
  return (
    <nav className="line-links" aria-label="Lines">
      <p className="muted small">
        <span>Lines</span>
        <span>Waiting</span>
      </p>
      {shown.map((queue) => (
        <NavLink key={queue.name} to={queuePath(queue.name)}>
          <QueueDot queue={queue.name} />
          <span className="truncate">{queue.name}</span>
          {queue.waiting > 0 && <span className="nav-count">{formatCount(queue.waiting)}</span>}
        </NavLink>
      ))}
    </nav>
  );
}

export function Sidebar({ connection }: { connection: Connection }): ReactNode {
  const server = useServer();
  const { tone, label } = CONNECTIONS[connection];
  return (
    <header className="sidebar">
      <Link href="/" className="brand" title={`Headway ${server.version}`}>
        <img src="/icon.svg" alt="" width={26} height={26} />
        Headway
      </Link>
      <nav className="sections" aria-label="Sections">
        {sectionsOf(server.mode).map(({ label, path, icon: Icon }) => (
          <NavLink key={path} to={path}>
            <Icon />
            {label}
          </NavLink>
        ))}
      </nav>
      <LineLinks />
      <div className="account">
        <div>
          <strong className="truncate">{server.user.name}</strong>
          <span className="connection muted small" data-tone={tone}>
            {label}
            {server.mode === "kubernetes" && " · Kubernetes"}
          </span>
        </div>
        <ThemeButton />
        <SignOutButton />
      </div>
    </header>
  );
}
