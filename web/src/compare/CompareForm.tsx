import { Scale } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { CPU, GPU, MEMORY } from "../../../src/engine/resources/units";
import type { ColumnUse } from "../../../src/replay/trace";
import { resourceLabel } from "../resources";
import { Button } from "../ui/Button";
import { InputField, SelectField } from "../ui/Field";
import { Segmented } from "../ui/Segmented";
import { readCompareForm } from "./compare-form";
import { ReadingFields } from "./ReadingFields";
import { startReplay } from "./replay";

const SOURCES = [
  { value: "history", label: "This server's history" },
  { value: "file", label: "A trace file" },
] as const;

const EMPTY_SIZE = {
  history: "An empty size is as on this server, or as in the Nodes file.",
  file: "An empty size is as in the Nodes file or the trace, and unlimited where neither gives it.",
};

/** An error that asks for one of these unfolds them. */
const READING_CONTROLS = /Column for|Unit of|Date order|Decimal mark/;

/** A browser ignores the choice of a file that is chosen already, though it may have been corrected since. */
function FileField(props: ComponentProps<typeof InputField>): ReactNode {
  return (
    <InputField
      type="file"
      onClick={({ currentTarget }) => {
        currentTarget.value = "";
      }}
      {...props}
    />
  );
}

export function CompareForm({
  isRunning,
  error,
}: {
  isRunning: boolean;
  error: Error | undefined;
}): ReactNode {
  const [source, setSource] = useState<(typeof SOURCES)[number]["value"]>("history");
  const [file, setFile] = useState<{ name: string; columns?: ColumnUse }>();
  const reading = useRef<HTMLDetailsElement>(null);

  useEffect(() => {
    if (reading.current && READING_CONTROLS.test(error?.message ?? "")) reading.current.open = true;
  }, [error]);

  function compare(form: HTMLFormElement): void {
    const name = source === "file" && file?.name;
    void startReplay(
      () => readCompareForm(form),
      (columns) => setFile((now) => (now?.name === name ? { name, columns } : now)),
    );
  }

  return (
    <form
      className="card card-body stack compare-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isRunning) compare(event.currentTarget);
      }}
    >
      <div className="row">
        <Segmented label="Jobs to replay" options={SOURCES} value={source} onChange={setSource} />
      </div>
      <div className="compare-fields">
        {source === "file" && (
          <FileField
            label="Trace"
            name="trace"
            required
            onChange={({ target }) => {
              const name = target.files?.[0]?.name;
              if (name !== undefined && name !== file?.name) setFile({ name });
            }}
          />
        )}
        {[GPU, CPU, MEMORY].map((resource) => (
          <InputField key={resource} label={resourceLabel(resource)} name={resource} />
        ))}
        <SelectField label="Fair share" name="fairShare">
          <option value="">{source === "history" ? "As the queues have it" : "Without"}</option>
          <option value="true">Without and with</option>
        </SelectField>
        <FileField label="Nodes file" name="nodes" />
      </div>
      {source === "file" && (
        <details ref={reading}>
          <summary>How the file is read</summary>
          <ReadingFields key={file?.name} columns={file?.columns} />
        </details>
      )}
      <div className="row compare-start">
        <p className="muted small">{EMPTY_SIZE[source]}</p>
        <Button type="submit" kind="primary" icon={Scale} aria-busy={isRunning}>
          Compare strategies
        </Button>
      </div>
    </form>
  );
}
