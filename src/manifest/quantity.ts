import { HeadwayError } from "../backend/errors.js";
import { CPU, GPU, isCountedInBytes, MEMORY } from "../engine/resources/units.js";
import { likelyName } from "./likely-name.js";
import { textOf } from "./values.js";

const QUANTITY = /^\+?(\d+(?:\.\d*)?|\.\d+)(?:[eE]([+-]?\d{1,3})|\s?([a-zA-Z]{1,3}))?$/;
const PREFIXES = "KMGTPE";
const FRACTIONS = new Map([
  ["n", -9],
  ["u", -6],
  ["m", -3],
]);
/** "1,5" is a decimal comma. "1,500" could be either, and is refused. */
const DECIMAL_COMMA = /^(\d+),(\d{1,2})(?!\d)/;

/**
 * A Kubernetes quantity ("500m", "16Gi", "1e3") in whole units, or one as people write it ("16 GiB", "16GB").
 * Undefined for anything else, and for negative amounts.
 */
export function parseQuantity(value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0 ? value : undefined;
  if (typeof value !== "string") return undefined;
  const match = QUANTITY.exec(value.trim().replace(DECIMAL_COMMA, "$1.$2"));
  if (!match) return undefined;
  const [, digits = "", exponent = "0", suffix] = match;
  const amount = suffix === undefined ? Number(`${digits}e${exponent}`) : applySuffix(digits, suffix);
  return Number.isFinite(amount) ? amount : undefined;
}

/** Powers of ten go through the number's text, since 700 * 0.001 is not 0.7. */
function applySuffix(digits: string, suffix: string): number {
  const fraction = FRACTIONS.get(suffix);
  if (fraction !== undefined) return Number(`${digits}e${fraction}`);
  const match = /^(?:([KMGTPE])(I)?)?B?$/.exec(suffix.toUpperCase());
  if (!match) return Number.NaN;
  const power = match[1] === undefined ? 0 : PREFIXES.indexOf(match[1]) + 1;
  return match[2] ? Number(digits) * 1024 ** power : Number(`${digits}e${3 * power}`);
}

/** An amount that a person typed. Refuses forms that are valid but surely not meant, like 512m of memory. */
export function parseAmount(resource: string, value: unknown): number {
  const text = textOf(value);
  const amount = parseQuantity(value);
  const inBytes = isCountedInBytes(resource);
  if (amount === undefined) {
    const examples = inBytes ? "512Mi or 16Gi" : resource === CPU ? "4, 0.5 or 500m" : "1 or 8";
    throw new HeadwayError(
      "invalid",
      `'${text}' is not an amount of ${resource}. Write it like ${examples}.`,
    );
  }
  if (inBytes && /\d\s?m$/.test(text) && amount < 2 ** 20) {
    const meant = text.replace(/\s?m$/, "Mi");
    throw new HeadwayError("invalid", `'${text}' means thousandths of a byte. Did you mean ${meant}?`);
  }
  return inBytes ? Math.ceil(amount) : amount;
}

/** Slurm reads a bare 4096 as megabytes, and many people mean gigabytes by 16. */
export function doubtAboutUnit(resource: string, value: unknown): string | undefined {
  const text = textOf(value);
  if (!isCountedInBytes(resource) || !/^[1-9]\d{0,5}$/.test(text)) return undefined;
  return `'${text}' is read as ${text} bytes of ${resource}. Did you mean ${text}Mi or ${text}Gi?`;
}

/** The Kubernetes quantity that reads back as exactly this amount. */
export function formatQuantity(resource: string, amount: number): string {
  if (!Number.isInteger(amount)) {
    const thousandths = Math.round(amount * 1000);
    return thousandths / 1000 === amount ? `${thousandths}m` : String(amount);
  }
  if (!isCountedInBytes(resource) || amount === 0) return String(amount);
  for (let power = PREFIXES.length; power > 0; power -= 1) {
    if (amount % 1024 ** power === 0) return `${amount / 1024 ** power}${PREFIXES[power - 1]}i`;
  }
  return String(amount);
}

const EVERYDAY_NAMES = new Map([
  [CPU, CPU],
  ["cpus", CPU],
  [MEMORY, MEMORY],
  ["mem", MEMORY],
  [GPU, GPU],
  ["gpu", GPU],
  ["gpus", GPU],
]);

/** The resource that people mean by "CPUs", "mem" or "gpu". Other names stay as they are. */
export function resourceName(text: string): string {
  return EVERYDAY_NAMES.get(text.trim().toLowerCase()) ?? text.trim();
}

/** Any name is a valid resource, so a slip would make a quota that limits nothing. */
export function doubtAboutResource(resource: string): string | undefined {
  const isOtherVendors = resource.includes("/") && !/^nv/i.test(resource);
  if (isOtherVendors || EVERYDAY_NAMES.has(resource)) return undefined;
  const likely = likelyName(resource, EVERYDAY_NAMES.keys());
  return likely && `'${resource}' is not a well-known resource. Did you mean '${resourceName(likely)}'?`;
}
