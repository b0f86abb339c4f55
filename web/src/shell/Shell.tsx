import { MapPinOff, Unplug } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { useLiveUpdates } from "../api/live";
import { useServer } from "../api/session";
import { ComparePage } from "../compare/ComparePage";
import { GpusPage } from "../gpus/GpusPage";
import { JobPage } from "../jobs/JobPage";
import { JobsPage } from "../jobs/JobsPage";
import { NodesPage } from "../nodes/NodesPage";
import { QueuePage } from "../queues/QueuePage";
import { QueuesPage } from "../queues/QueuesPage";
import { TimelinePage } from "../timeline/TimelinePage";
import { Callout } from "../ui/Callout";
import { DialogHost } from "../ui/dialogs";
import { Page } from "../ui/Page";
import { Placeholder } from "../ui/Placeholder";
import { UsagePage } from "../usage/UsagePage";
import { CrashGuard } from "./CrashGuard";
import { Sidebar } from "./Sidebar";
import { useShortcuts } from "./useShortcuts";

function Pages(): ReactNode {
  const isCluster = useServer().mode === "kubernetes";
  return (
    <Switch>
      <Route path="/" component={QueuesPage} />
      <Route path="/queues/:name">{({ name }) => <QueuePage name={name} />}</Route>
      <Route path="/queues">
        <Redirect to="/" replace />
      </Route>
      <Route path="/jobs" component={JobsPage} />
      <Route path="/jobs/*">{(params) => <JobPage id={params["*"]} />}</Route>
      <Route path="/timeline" component={TimelinePage} />
      <Route path="/gpus">{isCluster ? <Redirect to="/nodes" replace /> : <GpusPage />}</Route>
      <Route path="/nodes">{isCluster ? <NodesPage /> : <Redirect to="/gpus" replace />}</Route>
      <Route path="/usage" component={UsagePage} />
      <Route path="/compare" component={ComparePage} />
      <Route>
        <Page title="Not found">
          <Placeholder icon={MapPinOff} title="The console has no such page">
            <Link href="/">Go to the queues</Link>
          </Placeholder>
        </Page>
      </Route>
    </Switch>
  );
}

export function Shell(): ReactNode {
  const server = useServer();
  const connection = useLiveUpdates();
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownLocation = useRef(location);
  useShortcuts();

  // As after a page load, the keyboard and a screen reader start at the top of a new page.
  useEffect(() => {
    if (shownLocation.current === location) return;
    shownLocation.current = location;
    main.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [location]);

  return (
    <div className="shell">
      <a className="skip-link button" href="#main">
        Skip to content
      </a>
      <Sidebar connection={connection} />
      <main id="main" ref={main} tabIndex={-1}>
        {server.notice && <p className="notice">{server.notice}</p>}
        <div className="content stack">
          {connection === "lost" && (
            <Callout tone="stop" icon={Unplug} role="alert">
              The server is not answering, so this page may be out of date. Trying again…
            </Callout>
          )}
          {!server.leading && (
            <Callout tone="warn">This replica is on standby. Another one makes the decisions.</Callout>
          )}
          <CrashGuard key={location}>
            <Pages />
            <DialogHost />
          </CrashGuard>
        </div>
      </main>
    </div>
  );
}
