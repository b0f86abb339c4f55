import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { FormDialog } from "./FormDialog";

interface RetryDialogProps {
  title: string;
  error: Error;
  /** The very request that failed, whatever the page shows by now. */
  retry: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** For the failure of a change that was one click, and had no dialog of its own. */
export function RetryDialog({ title, error, retry, onClose, children }: RetryDialogProps): ReactNode {
  const again = useMutation({ mutationFn: retry });
  return (
    <FormDialog
      title={title}
      submitLabel="Try again"
      dismissLabel="Close"
      change={again.isIdle ? { ...again, error } : again}
      onSubmit={() => again.mutate()}
      onClose={onClose}
    >
      <p>{children}</p>
    </FormDialog>
  );
}
