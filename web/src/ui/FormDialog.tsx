import { TriangleAlert } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { Button } from "./Button";
import { Callout, ErrorCallout } from "./Callout";
import { controlAtFault, describeFault, reveal } from "./form";

interface FormDialogProps {
  title: string;
  size?: "small" | "medium" | "large";
  submitLabel: string;
  dismissLabel?: string;
  dangerous?: boolean;
  canSubmit?: boolean;
  /**
   * The dialog closes once this succeeds, unless its `data` has `warnings`, which stay until they are read.
   * If it fails, the error is shown and what was typed is kept. An error with a `field` points at that control.
   */
  change: { isPending: boolean; isSuccess: boolean; error: Error | null; data?: unknown };
  onSubmit: (form: FormData) => void;
  /** Called with the form as it opens, and after each edit. */
  onEdit?: (form: FormData) => void;
  onClose: () => void;
  /** Stays in view above the buttons, however long the form is. */
  footer?: ReactNode;
  children: ReactNode;
}

/** A modal form, open while it is mounted. The browser traps focus, closes on Escape, and gives focus back. */
export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, size = "small", submitLabel, dismissLabel = "Cancel", canSubmit = true, change } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const titleId = useId();
  const fault = useFault(form, change.error);
  const warnings = (change.isSuccess && (change.data as { warnings?: string[] })?.warnings) || [];
  const isDone = change.isSuccess && warnings.length === 0;
  const reportEdit = (): void => props.onEdit?.(new FormData(form.current ?? undefined));

  // The browser's own `close` event comes late: a key press that opens the dialog again can be ahead of it.
  function close(): void {
    dialog.current?.close();
    props.onClose();
  }

  // A second submit can come before React has heard of the first.
  const isSent = useRef(false);
  useEffect(() => {
    isSent.current = change.isPending || change.isSuccess;
  });

  useEffect(() => {
    if (isDone) close();
    else if (dialog.current && !dialog.current.open) {
      show(dialog.current);
      reportEdit();
    }
  }, [isDone]);

  return (
    <dialog
      ref={dialog}
      className={`dialog ${size}`}
      aria-labelledby={titleId}
      onCancel={(event) => event.target === dialog.current && close()}
      onClose={props.onClose}
    >
      <form
        ref={form}
        onChange={reportEdit}
        onClickCapture={ignoreSecondClick}
        onInvalidCapture={(event) => reveal(event.target as Element)}
        onSubmit={(event) => {
          event.preventDefault();
          if (isSent.current) return;
          isSent.current = true;
          props.onSubmit(new FormData(event.currentTarget));
        }}
      >
        <h2 id={titleId} className="dialog-title">
          {title}
        </h2>
        {warnings.length > 0 ? (
          <Warnings warnings={warnings} onClose={close} />
        ) : (
          <>
            <div className="dialog-body stack">{props.children}</div>
            <div className="dialog-footer stack">
              {props.footer}
              <ErrorCallout error={fault} />
              <div className="row">
                <Button onClick={close}>{dismissLabel}</Button>
                <Button
                  type="submit"
                  kind={props.dangerous ? "danger" : "primary"}
                  disabled={!canSubmit}
                  aria-busy={change.isPending}
                >
                  {submitLabel}
                </Button>
              </div>
            </div>
          </>
        )}
      </form>
    </dialog>
  );
}

function Warnings({ warnings, onClose }: { warnings: readonly string[]; onClose: () => void }): ReactNode {
  return (
    <>
      <div className="dialog-body stack">
        <p>Done, with {warnings.length === 1 ? "a warning" : "warnings"}:</p>
        <Callout tone="warn" icon={TriangleAlert} role="alert">
          {warnings.join("\n")}
        </Callout>
      </div>
      <div className="dialog-footer stack">
        <div className="row">
          <Button kind="primary" autoFocus onClick={onClose}>
            Close
          </Button>
        </div>
      </div>
    </>
  );
}

/** Shows, marks and focuses the control that `error` is about. Gives the error in the form's own words. */
function useFault(form: { current: HTMLFormElement | null }, error: Error | null): Error | undefined {
  const [fault, setFault] = useState<Error>();
  useEffect(() => {
    const control = controlAtFault(form.current, error);
    setFault(error ? new Error(describeFault(error, control)) : undefined);
    if (!control) return;
    reveal(control);
    control.ariaInvalid = "true";
    control.focus();
    return () => control.removeAttribute("aria-invalid");
  }, [form, error]);
  return fault;
}

/** The second half of a double click was aimed at a button that was there before this one. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** The browser focuses the first of a group of choices. Arrow keys should start from the chosen one. */
function show(dialog: HTMLDialogElement): void {
  dialog.showModal();
  document.activeElement?.closest("fieldset")?.querySelector<HTMLElement>("[type=radio]:checked")?.focus();
}
