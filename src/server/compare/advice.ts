import type { Advice } from "../../replay/advice.js";
import { eitherOf } from "../../replay/wording.js";

/** Names the controls of the console's Compare page, after which the route's parameters are named too. */
export const FORM_ADVICE: Advice = {
  decimal: "Set Decimal mark to point or comma.",
  dateOrder: "Set Date order to day first or month first.",
  separateNodes: "Choose a Nodes file to keep them apart.",
  fixedColumns: (choices) =>
    `SWF has fixed columns and units. Only the Column for queue can be set, to ${eitherOf(choices)}.`,
  nameColumns: (...fields) => `Choose the Column for ${fields.join(" and for ")}.`,
  checkColumn: (field) => `Choose another Column for ${field}.`,
  useColumn: (field) => `If it is ${field}, choose it as the Column for ${field}.`,
  setUnit: (field, ...likely) => `Set the Unit of ${field}, probably to ${eitherOf(likely)}.`,
  sizeMachine: (hasGpus) => `Fill in ${hasGpus ? "GPUs or " : ""}CPUs, or choose a Nodes file.`,
};
