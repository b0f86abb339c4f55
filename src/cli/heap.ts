/** V8 would let the heap grow to four times what is live, which doubles the memory that a long backlog takes. */
export function keepHeapSmall(): void {
  process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=20");
}
