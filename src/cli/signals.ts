import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Exit handlers remove a half-written temporary file. Dying of the signal after them does not wait, as exiting
 * would, for a thread that is blocked in opening a pipe.
 */
export function exitOnSignal(): void {
  for (const signal of SIGNALS) {
    process.removeAllListeners(signal).once(signal, () => {
      process.once('exit', () => process.kill(process.pid, signal));
      process.exit(128 + constants.signals[signal]);
    });
  }
}

/** The first signal lets a service finish its work, and a second ends it at once. */
export function drainOnSignal(drain: () => Promise<unknown>): void {
  for (const signal of SIGNALS) {
    process.removeAllListeners(signal).once(signal, async () => {
      exitOnSignal();
      await drain();
      process.exit(0);
    });
  }
}
