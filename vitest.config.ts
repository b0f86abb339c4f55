import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Tests start real servers and processes. These limits catch hangs; they measure nothing.
    testTimeout: 60_000,
    hookTimeout: 180_000,
    env: {
      // No test may be given, or lock, a real GPU of the machine.
      CUDA_VISIBLE_DEVICES: "",
      // Kubernetes' servers then take a third less CPU time.
      GOGC: "400",
    },
    // One more than a small machine has cores, since tests also wait.
    maxWorkers: 3,
  },
});
