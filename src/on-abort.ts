// Many requests often share one signal, and Node warns of a leak at its eleventh listener.
const abortHandlers = new WeakMap<AbortSignal, Set<() => void>>();

/** Returns a function that stops listening. */
export function onAbort(signal: AbortSignal, handler: () => void): () => void {
  const handlers = abortHandlers.get(signal) ?? new Set();
  if (!abortHandlers.has(signal)) {
    abortHandlers.set(signal, handlers);
    signal.addEventListener('abort', () => {
      for (const each of handlers) each();
    });
  }
  handlers.add(handler);
  return () => handlers.delete(handler);
}
