import { X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useServer } from "../api/session";
import { QueueFilter } from "../queues/QueueFilter";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { TYPING_PAUSE_MS } from "../ui/useSettled";
import { JobList, type List, StateFilter, useJobList } from "./JobList";
import { SubmitButton } from "./submit/SubmitDialog";

/** Reports what was typed once typing pauses, since a search may go through every job. */
function SearchBox({ value, onChange }: { value: string; onChange: (text: string) => void }): ReactNode {
  const [draft, setDraft] = useState<string>();
  const report = useEffectEvent((text: string) => {
    onChange(text);
    setDraft(undefined);
  });
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => report(draft), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <input
      type="search"
      className="input search"
      aria-label="Search jobs"
      aria-keyshortcuts="/"
      placeholder="Search by name, id or user"
      maxLength={500}
      value={draft ?? value}
      onChange={(event) => setDraft(event.target.value)}
    />
  );
}

function UserFilter({ list: { filters, filter } }: { list: List }): ReactNode {
  const { hasAccounts, mode, user: me } = useServer();
  const isMine = hasAccounts && filters.user === me.name;
  return (
    <>
      {hasAccounts && (
        <label className="row">
          <input type="checkbox" checked={isMine} onChange={() => filter({ user: isMine ? "" : me.name })} />
          Only mine
        </label>
      )}
      {filters.user && !isMine && (
        <Button icon={X} title="Remove this filter" onClick={() => filter({ user: "" })}>
          <span className="truncate filter-name">
            {mode === "local" ? "User" : "Namespace"}: {filters.user}
          </span>
        </Button>
      )}
    </>
  );
}

export function JobsPage(): ReactNode {
  const list = useJobList();
  const { filters, filter } = list;
  return (
    <Page title="Jobs" summary={<span role="status">{list.count}</span>} actions={<SubmitButton primary />}>
      <search className="row">
        <SearchBox value={filters.search} onChange={(search) => filter({ search })} />
        <QueueFilter value={filters.queue} onChange={(queue) => filter({ queue })} />
        <StateFilter list={list} />
        <UserFilter list={list} />
      </search>
      <JobList list={list} />
    </Page>
  );
}
