/** The process of a contender written in TypeScript: it answers each JSON line on stdin with one on fd 3. */

import { writeFileSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Contender, Job, Open, Runner, Setup, Task } from './contract';

let contender: Contender;
let runner: Runner;
let closeRunner: (() => unknown) | undefined;
let batchCount = 0;

const requests = {
  async open(setup: Setup) {
    const { open }: { open: Open } = require(process.argv[2]);
    contender = await open(setup);
    return contender.version;
  },

  peak: async () => (await contender.peak?.()) ?? {},

  choices: async (task: Task) => contender.choices(task),

  async prepare(job: Job) {
    await closeRunner?.();
    closeRunner = undefined;
    runner = await contender.prepare(job);
    closeRunner = runner.close?.bind(runner);
    batchCount = job.batches.length;
    return runner.precision;
  },

  /** Runs these batches and writes their outputs to a file, as float32. */
  async output({ batches, file }: { batches: number[]; file: string }) {
    const outputs = [];
    for (const batch of batches) {
      await runner.run(batch);
      outputs.push(new Uint8Array(new Float32Array(await runner.output(batch)).buffer));
    }
    writeFileSync(file, Buffer.concat(outputs));
  },

  /** The mean time of a pass over all batches, repeated for at least this long. Both are in ms. */
  async time(atLeast: number) {
    const start = performance.now();
    for (let passes = 1; ; passes++) {
      for (let batch = 0; batch < batchCount; batch++) await runner.run(batch);
      const elapsed = performance.now() - start;
      if (elapsed >= atLeast) return elapsed / passes;
    }
  },
};

export type Requests = typeof requests;

async function serve(): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    const [name, argument]: [keyof Requests, never] = JSON.parse(line);
    const reply = await requests[name](argument).then(
      (result) => ({ result }),
      (error) => ({ error: String(error) }),
    );
    writeSync(3, `${JSON.stringify(reply)}\n`);
  }
}

serve();
