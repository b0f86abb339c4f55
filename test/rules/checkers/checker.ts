import type { Moment } from "../simulation/simulate.js";
import type { History } from "./history.js";

/** Throws if a rule is broken. */
export type Checker = (moment: Moment, history: History) => void;
