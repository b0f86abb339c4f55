// A stand-in for `nvidia-smi`, whose GPUs can be changed while a server watches them. For the demo, tests and the soak.

import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SCRIPT = `#!/bin/sh
cd "\${0%/*}"
[ -e hang ] && echo >>hung && exec sleep 600
case $1 in
  -L) cat list ;;
  --query-gpu=index,uuid,name,utilization.gpu,memory.used,memory.total,temperature.gpu) cat table ;;
  --query-compute-apps=gpu_uuid,pid,used_memory,process_name) cat processes ;;
  *) echo "Invalid combination of input arguments."; exit 2 ;;
esac
`;

export class StandInGpus {
  /** `lost` is the driver's message in place of the GPU. Memory is in MiB. A process is `{ pid, name, memory }`. */
  gpus;
  #folder;
  #model;

  constructor(folder, count, model = "NVIDIA A100-SXM4-80GB") {
    this.#model = model;
    this.#folder = folder;
    this.gpus = Array.from({ length: count }, () => ({ uuid: `GPU-${randomUUID()}` }));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "nvidia-smi"), SCRIPT, { mode: 0o755 });
    this.#write();
  }

  /** For the server. */
  get env() {
    return { PATH: `${this.#folder}:${process.env.PATH}`, CUDA_VISIBLE_DEVICES: undefined };
  }

  /** Replaces all that was said of this GPU. */
  set(index, state) {
    this.gpus[index] = { uuid: this.gpus[index].uuid, ...state };
    this.#write();
  }

  hang(isHanging) {
    if (isHanging) this.#replace("hang", []);
    else rmSync(join(this.#folder, "hang"));
  }

  /** Answers every question with this message, until the next `set`. */
  fail(message) {
    for (const name of ["list", "table", "processes"]) this.#replace(name, [message]);
  }

  #write() {
    const lines = (describe) =>
      this.gpus.flatMap((gpu, index) =>
        gpu.lost
          ? `Unable to determine the device handle for GPU0000:0${index}:00.0: ${gpu.lost}`
          : describe(gpu, index),
      );
    const instance = (uuid, place) => `  MIG 3g.40gb     Device  ${place}: (UUID: ${uuid})`;
    this.#replace(
      "list",
      lines(({ uuid, instances = [] }, index) => [
        `GPU ${index}: ${this.#model} (UUID: ${uuid})`,
        ...instances.map(instance),
      ]),
    );
    this.#replace(
      "table",
      lines(({ uuid, utilization = 0, memory = 4, temperature = 31 }, index) =>
        [index, uuid, this.#model, utilization, memory, 81_920, temperature].join(", "),
      ),
    );
    this.#replace(
      "processes",
      lines(({ uuid, processes = [] }) =>
        processes.map(({ pid, name = "python", memory = 500 }) => [uuid, pid, memory, name].join(", ")),
      ),
    );
  }

  #replace(name, lines) {
    const path = join(this.#folder, name);
    writeFileSync(`${path}.new`, lines.map((line) => `${line}\n`).join(""));
    renameSync(`${path}.new`, path);
  }
}
