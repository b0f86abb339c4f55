import { z } from "zod";
import { DATE_ORDERS, DECIMAL_MARKS, TRACE_FIELDS } from "../../replay/read/options.js";
import { flag, wholeNumber } from "./common.js";

const amount = z.coerce.number<number>().positive();

const byField = z
  .string()
  .transform((text, context) => {
    try {
      return JSON.parse(text);
    } catch {
      context.addIssue({ code: "custom", message: 'must be JSON, like {"queue": "account"}' });
      return z.NEVER;
    }
  })
  .pipe(z.partialRecord(z.enum(TRACE_FIELDS), z.string()));

export const compareQuery = z.strictObject({
  name: z.string().max(255).optional().describe("The uploaded file's name, for messages"),
  cpus: amount.optional().describe("Default: as this server or the trace has, else unlimited"),
  gpus: amount.optional().describe("The same"),
  memory: amount.optional().describe("The same, in bytes"),
  nodesBytes: wholeNumber.default(0).describe("So many bytes at the body's start are a file of nodes"),
  columns: byField.optional().describe('JSON: the column that holds each field, or "" for none'),
  units: byField.optional().describe("JSON: the unit of each field's bare numbers"),
  dateOrder: z.enum(DATE_ORDERS).optional(),
  decimal: z.enum(DECIMAL_MARKS).optional(),
  fairShare: flag.describe("Replay each strategy without and with fair share"),
  progress: flag.describe(
    "Answer in lines of JSON: any number of `{columns}` and `{progress}`, then `{comparison}` or `{refusal}`",
  ),
});

export type CompareSettings = z.output<typeof compareQuery>;
