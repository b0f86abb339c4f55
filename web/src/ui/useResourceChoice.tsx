import type { ReactNode } from "react";
import { CPU } from "../../../src/engine/resources/units";
import { useQueues } from "../api/queries";
import { mainResources, resourceLabel } from "../resources";
import { Segmented } from "./Segmented";
import { useAddressFields } from "./useAddressFields";

/** The resource that a page counts, which its address holds, and the control for it. Undefined until that is known. */
export function useResourceChoice(): [resource: string | undefined, control: ReactNode] {
  const [fields, change] = useAddressFields();
  const { data, isPending } = useQueues();
  const offered = mainResources(data?.capacity ?? {});
  const resource = fields.get("resource") ?? offered[0] ?? (isPending ? undefined : CPU);
  if (resource === undefined) return [undefined, null];
  const options = [...new Set([...offered, resource])].map((value) => ({
    value,
    label: resourceLabel(value),
  }));
  return [
    resource,
    <Segmented
      key="resource"
      label="Resource"
      options={options}
      value={resource}
      onChange={(to) => change({ resource: to })}
    />,
  ];
}
