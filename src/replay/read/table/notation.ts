/**
 * How one file writes its numbers and dates. "1,234" and "01/02/2024" can each be read in two ways. Another
 * value in the file usually shows which. Until one does, they are read provisionally and `doubt` is set.
 */

import { type Advice, adviceOf } from "../../advice.js";
import type { ReadOptions } from "../options.js";
import { parseDate } from "./dates.js";

type Mark = NonNullable<ReadOptions["decimal"]>;
type DateOrder = NonNullable<ReadOptions["dateOrder"]>;
type TimeKind = "number" | "date";

/** Thousands may be set off by the other mark, or by spaces or apostrophes. */
const WITH_MARK: Readonly<Record<Mark, RegExp>> = {
  point: /^[+-]?(?:(?:[1-9]\d{0,2}(?:[,\s'’]\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  comma: /^[+-]?(?:(?:[1-9]\d{0,2}(?:[.\s'’]\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$/i,
};

/** A value that contradicts an earlier one. The message follows the value. */
export class NotationError extends Error {}

export class Notation {
  /** What is unclear about a value that was read since this was last cleared. It follows the value. */
  doubt: string | undefined;
  readonly advice: Advice;
  #mark: Mark | undefined;
  #dateOrder: DateOrder | undefined;
  #timeKind: TimeKind | undefined;

  /** Semicolons and tabs separate cells in countries where "1.234" is over a thousand. */
  constructor(
    options: ReadOptions,
    private readonly separator: string,
  ) {
    this.advice = adviceOf(options);
    this.#mark = options.decimal;
    this.#dateOrder = options.dateOrder;
  }

  /** Grows when a value has shown something new about the file. */
  get knowledge(): number {
    return Number(this.#mark !== undefined) + Number(this.#dateOrder !== undefined);
  }

  number(typed: string): number | undefined {
    const text = typed.normalize("NFKC").replace("−", "-");
    const withPoint = readWith("point", text);
    const withComma = readWith("comma", text);
    if (withPoint === withComma) return withPoint;

    let proven: Mark | undefined;
    if (withPoint === undefined) proven = "comma";
    else if (withComma === undefined) proven = "point";
    else if (text.includes(".") && !";\t".includes(this.separator)) this.#mark ??= "point";

    this.#mark ??= proven;
    if (proven && proven !== this.#mark) {
      throw new NotationError(
        `has a decimal ${proven}, but the file's numbers have a decimal ${this.#mark}.`,
      );
    }
    if (!this.#mark) {
      this.doubt ??= `could be ${withPoint} or ${withComma}. ${this.advice.decimal}`;
    }
    return this.#mark === "comma" ? withComma : withPoint;
  }

  /** Seconds from an unknown zero can't be set against dates. */
  checkTimeKind(kind: TimeKind): void {
    this.#timeKind ??= kind;
    if (kind !== this.#timeKind)
      throw new NotationError(`is a ${kind}, but the file's times are ${this.#timeKind}s.`);
  }

  date(text: string): number | undefined {
    return parseDate(text, (proven) => {
      this.#dateOrder ??= proven;
      if (proven && proven !== this.#dateOrder) {
        const [here, elsewhere] = proven === "dmy" ? ["day", "month"] : ["month", "day"];
        throw new NotationError(`has the ${here} first, but the file's dates have the ${elsewhere} first.`);
      }
      if (this.#dateOrder) return this.#dateOrder;
      this.doubt ??= `could have the day or the month first. ${this.advice.dateOrder}`;
      return Number.parseInt(text, 10) > 12 ? "dmy" : "mdy";
    });
  }
}

function readWith(mark: Mark, text: string): number | undefined {
  if (!WITH_MARK[mark].test(text)) return undefined;
  const digits =
    mark === "point" ? text.replace(/[,\s'’]/g, "") : text.replace(/[.\s'’]/g, "").replace(",", ".");
  return finite(Number(digits));
}

function finite(value: number): number | undefined {
  return Number.isFinite(value) ? value : undefined;
}
