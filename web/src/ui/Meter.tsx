import type { ReactNode } from "react";
import { percentOf } from "../format";

/** A bar beside figures that say the same. */
export function Meter({ part, whole }: { part: number; whole: number }): ReactNode {
  return (
    <div className="meter">
      <span className="meter-track" />
      <span className="meter-used" style={{ width: percentOf(part, whole) }} />
    </div>
  );
}
