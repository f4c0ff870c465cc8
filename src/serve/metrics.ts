import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

/** In a registry of their own, so that they clash with none of the host's. */
export function metricsFor(pending: () => number) {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: 'sentishift_pending_characters',
    help: 'The work that is waiting or being done.',
    registers,
    collect() {
      this.set(pending());
    },
  });
  return {
    registry,
    texts: new Counter({
      name: 'sentishift_texts_total',
      help: 'Texts that were answered.',
      labelNames: ['route'],
      registers,
    }),
    requests: new Histogram({
      name: 'sentishift_request_duration_seconds',
      help: 'The time to answer a request.',
      labelNames: ['route', 'status'],
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10],
      registers,
    }),
  };
}
