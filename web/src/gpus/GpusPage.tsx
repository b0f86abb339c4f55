import { useQuery } from "@tanstack/react-query";
import { Gpu as GpuIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Gpu } from "../../../src/server/api";
import { LIVE } from "../api/cache";
import { request } from "../api/request";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Stat } from "../ui/Stat";
import { GpuCard } from "./GpuCard";
import "./gpus.css";

function Overview({ gpus }: { gpus: readonly Gpu[] }): ReactNode {
  const count = (...states: Gpu["state"][]): number =>
    gpus.filter(({ state }) => states.includes(state)).length;
  const held = gpus.filter(({ holders }) => holders.length > 0);
  const percents = held.flatMap(({ utilization }) => utilization ?? []);
  const idle = percents.filter((percent) => percent === 0).length;
  return (
    <dl className="stats">
      <Stat label="Allocated" value={held.length} suffix={`of ${gpus.length}`} />
      <Stat label="Free" value={count("free")} />
      <Stat label="Out of service" value={count("foreign", "failed", "drained")} />
      {percents.length > 0 && (
        <Stat
          label="Busy, of those allocated"
          value={`${Math.round(percents.reduce((sum, percent) => sum + percent) / percents.length)}%`}
          suffix={idle > 0 ? `${idle} idle` : undefined}
        />
      )}
    </dl>
  );
}

export function GpusPage(): ReactNode {
  const list = useQuery({ queryKey: [LIVE, "gpus"], queryFn: () => request("GET /gpus") });
  return (
    <Page title="GPUs" summary="Who holds each device, and how busy they keep it.">
      <Loaded query={list} what="the GPUs">
        {({ gpus }) =>
          gpus.length === 0 ? (
            <Placeholder icon={GpuIcon} title="This server hands out no GPUs">
              <p>
                It takes those that <code>nvidia-smi</code> lists, unless <code>--gpus</code> or{" "}
                <code>CUDA_VISIBLE_DEVICES</code> says otherwise.
              </p>
            </Placeholder>
          ) : (
            <>
              <Overview gpus={gpus} />
              <div className="gpu-grid">
                {gpus.map((gpu) => (
                  <GpuCard key={gpu.index} gpu={gpu} />
                ))}
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
