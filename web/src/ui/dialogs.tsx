import { Fragment, type ReactNode, useEffect, useSyncExternalStore } from "react";

let shown: ReactNode = null;
let opened = 0;
const listeners = new Set<() => void>();

function show(dialog: ReactNode): void {
  shown = dialog;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * Opens a dialog above the page. It is drawn from what was on screen at this call, so a live update
 * neither changes its target nor takes it away with the row that opened it.
 */
export function openDialog(draw: (close: () => void) => ReactNode): void {
  const key = ++opened;
  show(<Fragment key={key}>{draw(() => key === opened && show(null))}</Fragment>);
}

/** Where `openDialog` puts its dialog, which closes when the reader leaves the page. */
export function DialogHost(): ReactNode {
  useEffect(() => () => show(null), []);
  return useSyncExternalStore(subscribe, () => shown);
}
