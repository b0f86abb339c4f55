export const CPU = "cpu";
export const MEMORY = "memory";
export const GPU = "nvidia.com/gpu";

export function isCountedInBytes(resource: string): boolean {
  return resource === MEMORY || resource.endsWith("storage") || resource.startsWith("hugepages-");
}

/** GPUs of any maker or model, and the devices of a DRA class. */
export function isAccelerator(resource: string): boolean {
  return /gpu|^nvidia\.com\/|\/[nt]pu$|^deviceclass\//i.test(resource);
}

const BYTE_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi"];

/** An amount without its resource's name: "8", "0.5", "16Gi". */
export function formatAmount(resource: string, amount: number): string {
  if (amount === Infinity) return "unlimited";
  if (!isCountedInBytes(resource)) return String(Number(amount.toFixed(3)));
  let scaled = amount;
  let step = 0;
  while (scaled >= 1024 && step < BYTE_SUFFIXES.length - 1) {
    scaled /= 1024;
    step += 1;
  }
  return `${Number(scaled.toFixed(2))}${BYTE_SUFFIXES[step]}`;
}

/** An amount as it reads in a sentence: "8 GPUs", "1 CPU", "16Gi of memory". */
export function describeAmount(resource: string, amount: number): string {
  const figure = formatAmount(resource, amount);
  const plural = amount === 1 ? "" : "s";
  if (resource === CPU) return `${figure} CPU${plural}`;
  if (resource === GPU) return `${figure} GPU${plural}`;
  if (resource === "pods") return `${figure} pod slot${plural}`;
  return isCountedInBytes(resource) ? `${figure} of ${resource}` : `${figure} ${resource}`;
}

/** An amount times seconds, as it reads in a sentence: "12.5 GPU-hours". */
export function describeResourceTime(resource: string | undefined, seconds: number): string {
  if (resource === undefined) return "nothing";
  const rounded = (amount: number): number => Number(amount.toPrecision(3));
  if (resource !== GPU && resource !== CPU)
    return `${describeAmount(resource, rounded(seconds / 3600))} for an hour`;
  const [amount, unit] = seconds < 360 ? [seconds, "seconds"] : [seconds / 3600, "hours"];
  return `${rounded(amount)} ${resource === GPU ? "GPU" : "CPU"}-${unit}`;
}
