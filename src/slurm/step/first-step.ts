/** The program of a job that srun has made. It is srun again, now inside the job. */

import { main } from "../main.js";

await main("srun", process.argv.slice(2));
