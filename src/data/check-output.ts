import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { SentishiftError } from '../errors.js';
import { fileName } from './file-errors.js';
import { checkWritable } from './replace-file.js';

function identify(path: string): Promise<BigIntStats | undefined> {
  return stat(path === '-' ? '/dev/stdin' : path, { bigint: true }).catch(() => undefined);
}

/** Fails before any work is done, if the output cannot be written or is an input under any name. */
export async function checkOutput(output: string, inputs: readonly (string | undefined)[]): Promise<void> {
  const [to, ...from] = await Promise.all(
    [output, ...inputs.filter((input) => input !== undefined)].map(identify),
  );
  if (to?.isFile() && from.some((input) => to.dev === input?.dev && to.ino === input.ino)) {
    throw new SentishiftError(
      'INVALID_ARGUMENT',
      `${fileName(output)} is the input file; choose another output`,
    );
  }
  await checkWritable(output);
}
