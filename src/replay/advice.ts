/** The sentences that tell people what to set, which depend on where they set it. */

export interface Advice {
  readonly decimal: string;
  readonly dateOrder: string;
  readonly separateNodes: string;
  readonly fixedColumns: (queueChoices: readonly string[]) => string;
  readonly nameColumns: (...fields: string[]) => string;
  readonly checkColumn: (field: string) => string;
  readonly useColumn: (field: string, title: string) => string;
  readonly setUnit: (field: string, ...likely: string[]) => string;
  readonly sizeMachine: (hasGpus: boolean) => string;
}

const FLAGS: Advice = {
  decimal: "Add --decimal point or --decimal comma.",
  dateOrder: "Add --date-order dmy or --date-order mdy.",
  separateNodes: "Use --nodes to keep them apart.",
  fixedColumns: (choices) => `SWF has fixed columns and units, but for --column queue=${choices.join("|")}.`,
  nameColumns: (...fields) =>
    `Name ${fields.length > 1 ? "them" : "it"} with --column ${fields.map((field) => `${field}=NAME`).join(",")}.`,
  checkColumn: (field) => `Check --column ${field}.`,
  useColumn: (field, title) => `If it is ${field}, add --column ${field}=${title}.`,
  setUnit: (field, ...likely) => `Add --unit ${field}=${likely.join(" or ")}.`,
  sizeMachine: (hasGpus) => `Add ${hasGpus ? "--gpus N or " : ""}--cpus N, or --nodes FILE.`,
};

export interface Advised {
  /** Default: it names the flags of `headway simulate`. */
  readonly advice?: Advice | undefined;
}

export function adviceOf({ advice = FLAGS }: Advised): Advice {
  return advice;
}
