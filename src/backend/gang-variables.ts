/** What the replicas of a gang are told, on every driver. */

/** PyTorch's variables, and those that `torchrun` reads in their place. */
export const TORCHRUN_NAMES = {
  RANK: "PET_NODE_RANK",
  WORLD_SIZE: "PET_NNODES",
  MASTER_ADDR: "PET_MASTER_ADDR",
  MASTER_PORT: "PET_MASTER_PORT",
} as const;
