import { HeadwayError } from "../../backend/errors.js";
import type { GpuControl } from "../../backend/gpus.js";
import type { App, Context } from "../context.js";
import { gpuList, gpuSelection } from "../schemas/gpus.js";
import { viewGpu } from "../views/gpus.js";

const CHANGES = [
  { action: "drain", drained: true, done: "drained", summary: "Give these GPUs no new job" },
  { action: "resume", drained: false, done: "resumed", summary: "Put drained GPUs back in service" },
];

export function gpuRoutes(app: App, { backend, log }: Context): void {
  function gpus(): GpuControl {
    if (backend.gpus) return backend.gpus;
    throw new HeadwayError(
      "unsupported",
      "'gpus' works on one machine. On Kubernetes the device plugin watches GPUs, and 'kubectl cordon' drains a node.",
    );
  }

  app.get(
    "/gpus",
    { schema: { summary: "The machine's GPUs and their use", response: { 200: gpuList } } },
    () => ({
      gpus: gpus().list().map(viewGpu),
    }),
  );

  for (const { action, drained, done, summary } of CHANGES) {
    app.post(
      `/gpus/${action}`,
      { config: { access: "admin" }, schema: { summary, body: gpuSelection, response: { 200: gpuList } } },
      async ({ body: { indexes }, caller }) => {
        await gpus().setDrained(indexes, drained);
        log.info(`GPU ${indexes.join(", ")} ${done} by ${caller.name}`);
        const changed = gpus()
          .list()
          .filter(({ index }) => indexes.includes(index));
        return { gpus: changed.map(viewGpu) };
      },
    );
  }
}
