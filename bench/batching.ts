import type { Example, Settings, Task } from './contract';

export const TRAINING_BATCH = 32;

export function countTokens(examples: Example[]): number {
  return examples.reduce((sum, { ids }) => sum + ids.length, 0);
}

export function longestFirst(examples: Example[]): Example[] {
  return examples.toSorted((a, b) => b.ids.length - a.ids.length);
}

export function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) =>
    items.slice(i * size, (i + 1) * size),
  );
}

export function joined(parts: Float32Array[]): Float32Array {
  const values = new Float32Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    values.set(part, at);
    at += part.length;
  }
  return values;
}

/** An evenly spaced sample. */
export function spaced<T>(items: T[], count: number): T[] {
  if (items.length < count)
    throw new Error(`The data has too few reviews: ${count} needed, ${items.length} fit.`);
  return Array.from({ length: count }, (_, i) => items[Math.floor(((i + 0.5) * items.length) / count)]);
}

export function batchesFor(
  {
    task,
    examples,
    trainingBatch = TRAINING_BATCH,
  }: { task: Task; examples: Example[]; trainingBatch?: number },
  { batchTokens }: Settings,
): Example[][] {
  if (task === 'train') return chunks(examples, trainingBatch);
  if (batchTokens === undefined) return [examples];
  const waiting = longestFirst(examples);
  const batches = [];
  while (waiting.length > 0) {
    batches.push(waiting.splice(0, Math.max(1, Math.floor(Number(batchTokens) / waiting[0].ids.length))));
  }
  return batches;
}

export function isRagged(batch: Example[]): boolean {
  return batch.some(({ ids }) => ids.length !== batch[0].ids.length);
}

/** Token ids as [steps, texts], the way the peers take them. */
export function padIds(batch: Example[], padding: number): number[][] {
  const steps = Math.max(...batch.map(({ ids }) => ids.length));
  return Array.from({ length: steps }, (_, step) => batch.map(({ ids }) => ids[step] ?? padding));
}

/** From [steps, texts, width] to [tokens, width]. */
export function unpad(batch: Example[], values: Float32Array, width: number): Float32Array {
  const rows = batch.flatMap(({ ids }, text) => ids.map((_, step) => step * batch.length + text));
  const ragged = new Float32Array(rows.length * width);
  for (const [token, row] of rows.entries()) {
    ragged.set(values.subarray(row * width, (row + 1) * width), token * width);
  }
  return ragged;
}

/** A mention's own tokens. */
export function aspectOf(example: Example): Example {
  return { ...example, ids: example.ids.slice(example.from, example.to) };
}
