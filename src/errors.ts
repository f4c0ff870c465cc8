export type ErrorCode =
  /** A call or an option is wrong. */
  | 'INVALID_ARGUMENT'
  /** Rows, or the file that holds them, cannot be used. */
  | 'INVALID_DATA'
  /** A model file is damaged, or is not one of ours. */
  | 'INVALID_MODEL'
  /** A file cannot be read or written. */
  | 'FILE_ACCESS'
  | 'ABORTED'
  | 'CLOSED'
  | 'QUEUE_FULL'
  /** Redis, or the workers behind it, cannot do a job. */
  | 'QUEUE_UNAVAILABLE'
  | 'OUT_OF_MEMORY'
  /** Training reached a loss or a weight that is not finite. */
  | 'DIVERGED'
  | 'ADDON_UNAVAILABLE'
  | 'DEVICE_UNAVAILABLE';

/** Every error that sentishift raises. The message is one line, fit to show to a user. */
export class SentishiftError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    // Callers of any abortable API look for this name.
    this.name = code === 'ABORTED' ? 'AbortError' : 'SentishiftError';
  }
}

export function abortError(signal: AbortSignal): SentishiftError {
  return new SentishiftError('ABORTED', 'the operation was aborted', { cause: signal.reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}
