import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Gpu } from "../../../src/server/api";
import { request } from "../api/request";
import { FormDialog } from "../ui/FormDialog";

/** Drains a GPU, or resumes one that is drained. */
export function DrainDialog({ gpu, onClose }: { gpu: Gpu; onClose: () => void }): ReactNode {
  const action = gpu.drained ? "Resume" : "Drain";
  const change = useMutation({
    mutationFn: () =>
      request(gpu.drained ? "POST /gpus/resume" : "POST /gpus/drain", { body: { indexes: [gpu.index] } }),
  });
  return (
    <FormDialog
      title={`${action} GPU ${gpu.index}?`}
      submitLabel={action}
      change={change}
      onSubmit={() => change.mutate()}
      onClose={onClose}
    >
      <p>
        {gpu.drained
          ? "It gets jobs again, as long as it works and nobody else uses it."
          : "It gets no new job until it is resumed, also after a restart. What runs on it is not stopped."}
      </p>
    </FormDialog>
  );
}
