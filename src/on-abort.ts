// Many requests often share one signal, and Node warns of a leak at its eleventh listener.
const waiting = new WeakMap<EventTarget, Set<() => void>>();

function callHandlers(this: AbortSignal): void {
  for (const handler of waiting.get(this) ?? []) handler();
}

/** Returns a function that stops listening. */
export function onAbort(signal: AbortSignal, handler: () => void): () => void {
  const handlers = waiting.get(signal) ?? new Set();
  waiting.set(signal, handlers);
  if (handlers.size === 0) signal.addEventListener('abort', callHandlers);
  handlers.add(handler);
  return () => {
    handlers.delete(handler);
    // A listener would keep a signal from `AbortSignal.any` alive for as long as its sources live.
    if (handlers.size === 0) signal.removeEventListener('abort', callHandlers);
  };
}
