import { CPU, GPU, MEMORY } from "../../../src/engine/resources/units";
import { typedAmount } from "../../../src/manifest/typed";
import { DATE_ORDERS, DECIMAL_MARKS, TRACE_FIELDS } from "../../../src/replay/read/options";
import { resourceLabel } from "../resources";
import type { ReplayRequest } from "./replay";

/** A choice of column that says that there is none. */
export const NO_COLUMN = " ";

export async function readCompareForm(element: HTMLFormElement): Promise<ReplayRequest> {
  const form = new FormData(element);
  const textOf = (name: string): string => form.get(name)?.toString() ?? "";
  const byField = (control: string): string => {
    const chosen = TRACE_FIELDS.filter((field) => textOf(`${control}.${field}`) !== "");
    return JSON.stringify(
      Object.fromEntries(chosen.map((field) => [field, textOf(`${control}.${field}`).trim()])),
    );
  };
  const [gpus, cpus, memory] = [GPU, CPU, MEMORY].map((resource) =>
    amountOf(resource, textOf(resource).trim()),
  );
  const trace = await fileIn(element, "trace");
  const nodes = await fileIn(element, "nodes");
  return {
    file: new Blob([nodes ?? "", trace ?? ""]),
    query: {
      ...{ name: trace?.name, gpus, cpus, memory, nodesBytes: nodes?.size },
      columns: byField("column"),
      units: byField("unit"),
      dateOrder: DATE_ORDERS.find((order) => order === textOf("dateOrder")),
      decimal: DECIMAL_MARKS.find((mark) => mark === textOf("decimal")),
      fairShare: textOf("fairShare"),
    },
  };
}

function amountOf(resource: string, text: string): number | undefined {
  if (text === "") return undefined;
  try {
    const amount = typedAmount(resource, text);
    if (amount > 0) return amount;
    throw new Error("it must be more than 0.");
  } catch (error) {
    throw new Error(`${resourceLabel(resource)}: ${(error as Error).message}`);
  }
}

/** A browser gives a file only as it was when it was chosen. One that cannot be used is taken out of its control. */
async function fileIn(form: HTMLFormElement, name: string): Promise<File | undefined> {
  const input = form.querySelector<HTMLInputElement>(`[name="${name}"]`);
  const file = input?.files?.[0];
  if (!file) return undefined;
  const problem = await file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      ({ byteLength }) => byteLength === 0 && "is empty.",
      () => "has changed or moved since it was chosen. Choose it again.",
    );
  if (!problem) return file;
  input.value = "";
  input.focus();
  throw new Error(`${file.name} ${problem}`);
}
