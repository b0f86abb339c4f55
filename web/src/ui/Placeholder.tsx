import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { failedAs } from "../api/request";
import type { Tone } from "./Badge";
import { Button } from "./Button";
import { Callout } from "./Callout";

interface PlaceholderProps {
  icon: LucideIcon;
  title: string;
  tone?: Tone;
  children: ReactNode;
}

/** Stands where content would be, and says why there is none and what to do. */
export function Placeholder({ icon: Icon, title, tone = "neutral", children }: PlaceholderProps): ReactNode {
  return (
    <div className="placeholder" data-tone={tone} role={tone === "stop" ? "alert" : undefined}>
      <Icon />
      <h3>{title}</h3>
      <div>{children}</div>
    </div>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  /** Completes "Loading ..." and "Could not load ...". */
  what: string;
  children: (data: Data) => ReactNode;
}

/** Keeps the last data on screen when a refresh fails, and says so. That the server is away, the shell says. */
export function Loaded<Data>({ query, what, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) {
    return (
      <>
        {query.error && !failedAs(query.error, "unreachable") && (
          <Callout tone="warn" role="status">
            Could not refresh {what}, so this may be out of date. {query.error.message}
          </Callout>
        )}
        {children(query.data)}
      </>
    );
  }
  if (query.error) {
    return (
      <Placeholder icon={CircleAlert} tone="stop" title={`Could not load ${what}`}>
        <p>{query.error.message}</p>
        <Button onClick={() => query.refetch()}>Try again</Button>
      </Placeholder>
    );
  }
  return (
    <p className="loading" role="status">
      Loading {what}…
    </p>
  );
}
