import { CPU, GPU, isCountedInBytes } from "../../../src/engine/resources/units";

/** Resource-seconds as hours, with bytes counted in GiB. */
export function formatHours(resource: string, seconds: number): string {
  const hours = inUnits(resource, seconds) / 3600;
  if (hours > 0 && hours < 0.005) return "<0.01";
  const digits = hours === 0 || hours >= 100 ? 0 : hours >= 1 ? 1 : 2;
  return hours.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function inUnits(resource: string, amount: number): number {
  return isCountedInBytes(resource) ? amount / 2 ** 30 : amount;
}

export function hoursLabel(resource: string): string {
  if (resource === GPU || resource === CPU) return `${resource === GPU ? "GPU" : "CPU"}-hours`;
  return isCountedInBytes(resource) ? "GiB-hours" : `Hours of ${resource}`;
}
