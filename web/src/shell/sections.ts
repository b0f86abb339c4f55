import {
  ChartColumnStacked,
  ChartGantt,
  Gpu,
  List,
  type LucideIcon,
  Network,
  Scale,
  Server,
} from "lucide-react";
import type { ServerInfo } from "../../../src/server/api";

interface Section {
  readonly label: string;
  readonly path: string;
  readonly icon: LucideIcon;
  /** Goes to the section when pressed after `g`. */
  readonly key: string;
}

export function sectionsOf(mode: ServerInfo["mode"]): Section[] {
  return [
    { label: "Queues", path: "/", icon: Network, key: "q" },
    { label: "Jobs", path: "/jobs", icon: List, key: "j" },
    { label: "Timeline", path: "/timeline", icon: ChartGantt, key: "t" },
    mode === "kubernetes"
      ? { label: "Nodes", path: "/nodes", icon: Server, key: "n" }
      : { label: "GPUs", path: "/gpus", icon: Gpu, key: "g" },
    { label: "Usage", path: "/usage", icon: ChartColumnStacked, key: "u" },
    { label: "Compare", path: "/compare", icon: Scale, key: "c" },
  ];
}
