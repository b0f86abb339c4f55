import { useMutation } from "@tanstack/react-query";
import { ArrowUpDown, type LucideIcon, Pause, Play, RotateCcw, SlidersHorizontal, X } from "lucide-react";
import type { ComponentType, MouseEvent, ReactNode } from "react";
import type { Job } from "../../../src/server/api";
import { request } from "../api/request";
import { useServer } from "../api/session";
import { Button, IconButton } from "../ui/Button";
import { openDialog } from "../ui/dialogs";
import { RetryDialog } from "../ui/RetryDialog";
import { CancelDialog } from "./actions/CancelDialog";
import { ChangeDialog, PriorityDialog } from "./actions/ChangeDialog";
import { RerunDialog } from "./actions/RerunDialog";
import { hasEnded, mayControl, type TargetProps, targetOf } from "./actions/target";

const DOUBLE_CLICK_MS = 500;

interface JobActionsProps {
  job: Job;
  /** Icons, for a row of a table. */
  compact?: boolean;
  /** For all the jobs of the array that `job` speaks for. */
  wholeArray?: boolean;
}

export function JobActions({ job, compact = false, wholeArray = false }: JobActionsProps): ReactNode {
  const server = useServer();
  const target = targetOf(job, wholeArray);
  const isWaiting = job.state === "pending";
  const isHeld = job.reason?.code === "Held";

  const send = (verb: "hold" | "release"): Promise<undefined> =>
    request(`POST /jobs/:id/${verb}`, { param: target.id });
  const holding = useMutation({
    // Release takes the place of Hold, so the buttons rest for as long as a double click can last.
    mutationFn: (verb: "hold" | "release") =>
      Promise.all([send(verb), new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS))]),
    onError: (error, verb) =>
      openDialog((close) => (
        <RetryDialog
          title={`Could not ${verb} ${target.name}`}
          error={error}
          retry={() => send(verb)}
          onClose={close}
        >
          Trying again is safe: if it is {verb === "hold" ? "held" : "released"} already, it stays so.
        </RetryDialog>
      )),
  });

  function action(label: string, icon: LucideIcon, act: () => void): ReactNode {
    const props = {
      icon,
      "aria-disabled": holding.isPending,
      // The first half of a double click may have been on a dialog that has closed since.
      onClick: ({ detail }: MouseEvent) => detail < 2 && !holding.isPending && act(),
    };
    if (compact) return <IconButton label={`${label} ${target.name}`} {...props} />;
    return <Button {...props}>{label}</Button>;
  }

  function asking(label: string, icon: LucideIcon, Dialog: ComponentType<TargetProps>): ReactNode {
    return action(label, icon, () => openDialog((close) => <Dialog target={target} onClose={close} />));
  }

  if (!mayControl(server, job)) return null;
  const all = wholeArray ? " all" : "";
  const change = `Change limit${isWaiting ? " or queue" : ""}${compact ? " of" : ""}`;
  return (
    <div className={compact ? "row-actions" : "row"}>
      {isWaiting && wholeArray && action("Hold all", Pause, () => holding.mutate("hold"))}
      {isWaiting &&
        (isHeld || wholeArray
          ? action(`Release${all}`, Play, () => holding.mutate("release"))
          : action("Hold", Pause, () => holding.mutate("hold")))}
      {isWaiting && asking("Reprioritise", ArrowUpDown, PriorityDialog)}
      {!hasEnded(job) && asking(change, SlidersHorizontal, ChangeDialog)}
      {!hasEnded(job) && asking(`Cancel${all}`, X, CancelDialog)}
      {/* Not for admins: another user's command would run with their rights. */}
      {hasEnded(job) && job.user === server.user.name && asking("Rerun", RotateCcw, RerunDialog)}
    </div>
  );
}
