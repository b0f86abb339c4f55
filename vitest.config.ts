import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Tests start real servers and processes. These limits catch hangs; they measure nothing.
    testTimeout: 60_000,
    hookTimeout: 180_000,
    // No test may be given, or lock, a real GPU of the machine.
    env: { CUDA_VISIBLE_DEVICES: "" },
    maxWorkers: 2,
  },
});
