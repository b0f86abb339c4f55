import { type ReactNode, useState } from "react";
import { TRACE_FIELDS, type TraceField, UNIT_CHOICES } from "../../../src/replay/read/options";
import type { ColumnUse } from "../../../src/replay/trace";
import { SelectField } from "../ui/Field";
import { NO_COLUMN } from "./compare-form";

function FieldReading({ field, columns }: { field: TraceField; columns: ColumnUse }): ReactNode {
  const [chosen, setChosen] = useState("");
  // What the last reading took is the automatic choice only if nothing was chosen for it.
  const [chosenFor, setChosenFor] = useState<ColumnUse>();
  const found = columns.used[field]?.join(" or ") ?? "none";
  const isKnown = chosen === "" && chosenFor !== columns;
  const titles = new Set([...Object.values(columns.used).flat(), ...columns.leftOut, chosen.trim()]);
  titles.delete("");
  const units = UNIT_CHOICES[field];

  return (
    <div className="field-reading">
      <SelectField
        label={`Column for ${field}`}
        name={`column.${field}`}
        value={chosen}
        onChange={({ target }) => {
          setChosen(target.value);
          setChosenFor(columns);
        }}
      >
        <option value="">{isKnown ? `Automatic: ${found}` : "Automatic"}</option>
        <option value={NO_COLUMN}>None</option>
        {[...titles].map((title) => (
          <option key={title} value={title}>
            {title}
          </option>
        ))}
      </SelectField>
      {units && (
        <SelectField label="Unit" aria-label={`Unit of ${field}`} name={`unit.${field}`}>
          <option value="">Auto</option>
          {units.map((unit) => (
            <option key={unit}>{unit}</option>
          ))}
        </SelectField>
      )}
    </div>
  );
}

/** `columns` is how the file was last read. Until it has been, its columns are not known. */
export function ReadingFields({ columns }: { columns: ColumnUse | undefined }): ReactNode {
  return (
    <div className="reading-fields">
      <SelectField label="Date order" name="dateOrder">
        <option value="">As the file's dates show</option>
        <option value="dmy">Day first: 31/01/2024</option>
        <option value="mdy">Month first: 01/31/2024</option>
      </SelectField>
      <SelectField label="Decimal mark" name="decimal">
        <option value="">As the file's numbers show</option>
        <option value="point">Point: 1,234.5</option>
        <option value="comma">Comma: 1.234,5</option>
      </SelectField>
      <p className="muted small">
        {columns
          ? "A unit is for bare numbers. Auto goes by the column's name, and else takes seconds and bytes."
          : "Compare once to see the file's columns, and what each is taken for."}
      </p>
      {columns && TRACE_FIELDS.map((field) => <FieldReading key={field} field={field} columns={columns} />)}
    </div>
  );
}
