import { throwIfAborted } from '../errors.js';
import { onAbort } from '../on-abort.js';

export interface PipelineOptions<Item, Result> {
  /** Takes items in groups. */
  process(group: Item[]): Promise<Result>;
  costOf(item: Item): number;
  /** A group is sent when it costs this much, or as soon as the source keeps it waiting. */
  groupCost: number;
  /** The source is not read while this many groups are unanswered or untaken. */
  groupsAhead: number;
  signal?: AbortSignal;
}

/**
 * Yields each group's result in order, with bounded memory. A result comes out as soon as it is ready, even if
 * the source has gone quiet. If the source fails, the results of its earlier items come out first.
 */
export async function* pipeline<Item, Result>(
  source: Iterable<Item> | AsyncIterable<Item>,
  { process, costOf, groupCost, groupsAhead, signal }: PipelineOptions<Item, Result>,
): AsyncGenerator<Result, void> {
  const results: Promise<Result>[] = [];
  let group: Item[] = [];
  let cost = 0;
  let reading = true;
  let stopped = false;
  let wakeReader = (): void => {};
  let wakeConsumer = (): void => {};

  function send(): void {
    if (group.length === 0 || stopped) return;
    const result = process(group);
    result.catch(() => {}); // It is awaited in its turn, or never if the consumer stops first.
    results.push(result);
    group = [];
    cost = 0;
    wakeConsumer();
  }

  const finished = (async () => {
    try {
      for await (const item of source) {
        cost += costOf(item);
        group.push(item);
        if (cost >= groupCost) send();
        else if (group.length === 1) wakeConsumer();
        while (results.length >= groupsAhead && !stopped)
          await new Promise<void>((wake) => (wakeReader = wake));
        if (stopped) break;
      }
    } finally {
      send();
      reading = false;
      wakeConsumer();
    }
  })();
  finished.catch(() => {});

  const stopListening = signal && onAbort(signal, () => wakeConsumer());
  try {
    while (reading || results.length > 0) {
      throwIfAborted(signal);
      if (results.length > 0) {
        yield await results[0];
        results.shift();
        wakeReader();
      } else if (group.length > 0) {
        // The source gets one turn of the event loop to add to a group that is not full.
        await new Promise(setImmediate);
        send();
      } else {
        await new Promise<void>((wake) => (wakeConsumer = wake));
      }
    }
    await finished;
  } finally {
    stopped = true;
    wakeReader();
    stopListening?.();
  }
}
