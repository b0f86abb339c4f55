import { type ComponentProps, type PointerEvent, useEffect, useRef, useState } from "react";

interface StillRows<Row> {
  /** To be drawn in place of the given rows. */
  readonly rows: readonly Row[];
  /** For the element around the rows. */
  readonly areaProps: ComponentProps<"div">;
  /** For each row's `<tr>` or `<li>`. One that has left the list is dimmed. */
  rowProps(row: Row): { "data-gone": "" | undefined };
}

/**
 * Keeps a live list's rows where they are while the pointer is over them, so that a click meets the row that it
 * was aimed at. What each row says stays live. A change of `view`, such as another filter, is shown at once.
 */
export function useStillRows<Row extends { readonly id: string }>(
  live: readonly Row[],
  view?: string,
): StillRows<Row> {
  const [isPointedAt, setPointedAt] = useState(false);
  const drawn = useRef({ view, rows: live });
  const anchor = useRef<RowAnchor>(undefined);
  useEffect(() => () => anchor.current?.release(), []);

  const byId = new Map(live.map((row) => [row.id, row]));
  const last = drawn.current;
  const isKept = isPointedAt && view === last.view && last.rows.length > 0;
  const rows = isKept ? last.rows.map((row) => byId.get(row.id) ?? row) : live;
  useEffect(() => {
    drawn.current = { view, rows };
  });

  const areaProps = {
    "data-paused": haveSameRows(rows, live) ? undefined : "",
    onPointerMove({ currentTarget, target }: PointerEvent<HTMLElement>): void {
      setPointedAt(true);
      anchor.current ??= new RowAnchor(currentTarget);
      anchor.current.hold((target as Element).closest("tr, li"));
    },
    onPointerLeave(): void {
      setPointedAt(false);
      anchor.current?.release();
      anchor.current = undefined;
    },
  };
  return { rows, areaProps, rowProps: (row) => ({ "data-gone": byId.has(row.id) ? undefined : "" }) };
}

function haveSameRows(some: readonly { id: string }[], others: readonly { id: string }[]): boolean {
  return some.length === others.length && some.every(({ id }, place) => id === others[place]?.id);
}

/** Keeps one row at its place on the screen when what is above it grows or shrinks. */
class RowAnchor {
  private row: Element | null = null;
  private top = 0;
  private shift = 0;
  private readonly resizes = new ResizeObserver(() => this.restore());
  private readonly measure = (): void => this.hold(this.row);

  constructor(private readonly area: HTMLElement) {
    for (let box: Element | null = area; box; box = box.parentElement) this.resizes.observe(box);
    window.addEventListener("scroll", this.measure);
  }

  hold(row: Element | null): void {
    this.row = row;
    this.top = row?.getBoundingClientRect().top ?? 0;
  }

  release(): void {
    this.resizes.disconnect();
    window.removeEventListener("scroll", this.measure);
    this.area.style.translate = "";
  }

  /** By scrolling, and where the page cannot scroll that far, by shifting the rows. */
  private restore(): void {
    const { row } = this;
    if (!row?.isConnected) return;
    const drift = (): number => row.getBoundingClientRect().top - this.top;
    window.scrollBy(0, drift());
    this.shift -= drift();
    this.area.style.translate = `0 ${this.shift}px`;
  }
}
