import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

/** Draws at the width that there is, so that a drawing's text is not scaled down with it. */
export function Fitted({ children }: { children: (width: number) => ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);

  useLayoutEffect(() => {
    const measure = (): void => setWidth(box.current?.clientWidth ?? 0);
    const resizes = new ResizeObserver(measure);
    if (box.current) resizes.observe(box.current);
    measure();
    return () => resizes.disconnect();
  }, []);

  return <div ref={box}>{width > 0 && children(width)}</div>;
}
