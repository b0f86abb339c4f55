import { type ReactNode, useState } from "react";
import { CPU } from "../../../src/engine/resources/units";
import type { QueueList } from "../../../src/server/api";
import { mainResources, resourceLabel } from "../resources";
import { Card } from "../ui/Card";
import { Segmented } from "../ui/Segmented";
import { QueueTree } from "./QueueTree";
import { QuotaLegend } from "./QuotaMeter";

export function QuotaCard({ list, under }: { list: QueueList; under?: string }): ReactNode {
  const resources = mainResources(list.capacity);
  const [chosen, setChosen] = useState<string>();
  const resource = chosen ?? resources[0] ?? CPU;
  const options = resources.map((value) => ({ value, label: resourceLabel(value) }));
  return (
    <Card
      title="Quota tree"
      aside={
        <div className="row spacious">
          <QuotaLegend />
          {options.length > 1 && (
            <Segmented label="Resource" options={options} value={resource} onChange={setChosen} />
          )}
        </div>
      }
    >
      <QueueTree list={list} under={under} resource={resource} />
    </Card>
  );
}
