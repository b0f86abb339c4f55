export const ROOT_QUEUE = "root";
export const DEFAULT_QUEUE = "default";

/** How many levels of queues there may be below the root. */
export const MAX_QUEUE_DEPTH = 32;

export const QUEUE_DEFAULTS = {
  weight: 1,
  patience: 180,
  agingInterval: 600,
  fifoPriority: 7,
  halfLife: 7 * 24 * 3600,
} as const;
