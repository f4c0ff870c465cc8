import { getSystemErrorMap } from 'node:util';
import { SentishiftError } from '../errors.js';

/** Far above any review, and low enough that a file with no line ends is refused at once. */
export const MAX_ROW_BYTES = 16 * 2 ** 20;
export const ROW_LIMIT = 'the limit of 16 MB for a row';

/** A path as a message shows it, on one line. */
export function fileName(path: string): string {
  return path === '-' ? 'standard input' : path.replace(/[\r\n]/g, ' ');
}

export function invalidData(path: string, line: number | undefined, problem: string): SentishiftError {
  const place =
    line === undefined ? '' : `, ${/\.(json|xlsx|parquet)(\.gz)?$/i.test(path) ? 'row' : 'line'} ${line}`;
  return new SentishiftError('INVALID_DATA', `${fileName(path)}${place}: ${problem}`);
}

/** Turns an error from Node's file functions into FILE_ACCESS. Our own errors pass through. */
export function fileError(error: unknown, action: 'read' | 'write', path: string): SentishiftError {
  if (error instanceof SentishiftError) return error;
  const { code, errno, message } = error as NodeJS.ErrnoException;
  let reason = getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
  if (code === 'ENOENT') reason = action === 'read' ? 'there is no such file' : 'its folder does not exist';
  if (code === 'EISDIR') reason = 'it is a folder';
  return new SentishiftError('FILE_ACCESS', `cannot ${action} ${fileName(path)}: ${reason}`, {
    cause: error,
  });
}

/** Whether the reader of our output has gone, as after `| head`: a reason to stop, not to complain. */
export function isClosedPipe(error: unknown): boolean {
  const cause = error instanceof SentishiftError ? error.cause : error;
  return (cause as NodeJS.ErrnoException | undefined)?.code === 'EPIPE';
}
