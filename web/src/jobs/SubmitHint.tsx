import type { ReactNode } from "react";
import { useServer } from "../api/session";

export function SubmitHint({ queue }: { queue?: string }): ReactNode {
  const flags = [queue && `-q ${queue}`, useServer().mode === "kubernetes" && "--image busybox"];
  return (
    <>
      <p>A job that you submit appears here at once. From a terminal:</p>
      <code>{["headway submit", ...flags.filter(Boolean), "--time 5m -- sleep 60"].join(" ")}</code>
    </>
  );
}
