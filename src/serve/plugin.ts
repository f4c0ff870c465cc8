// The entry point of `sentishift/fastify`.
import { isUtf8 } from 'node:buffer';
import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify';
import * as v from 'valibot';
import { integer, parse } from '../arguments.js';
import { SentishiftError } from '../errors.js';
import { load } from '../models/load.js';
import { Model } from '../models/model.js';
import { SMALL_REQUEST } from '../models/scheduler.js';
import { metricsFor } from './metrics.js';
import { openApi } from './openapi.js';
import { PAGE, PAGE_POLICY } from './page.js';
import { ROUTES } from './routes.js';

export interface PluginOptions {
  /** A loaded model, which stays the caller's to close, or a name for `load`. By default, the bundled models. */
  model?: Model | string;
  /** In characters. While this much is in hand, a request gets 503. */
  maxPending?: number;
}

const BODY_LIMIT = 16 * 2 ** 20;
const STATUSES: Record<string, number> = {
  INVALID_ARGUMENT: 400,
  QUEUE_FULL: 503,
  OUT_OF_MEMORY: 503,
  CLOSED: 503,
  ABORTED: 499,
};

// Fastify adds options of its own, such as `prefix`.
const pluginOptions = v.object({
  model: v.optional(v.union([v.instance(Model), v.string()], 'a model, or the name of one')),
  maxPending: v.optional(integer(1, Number.MAX_SAFE_INTEGER), 32_000_000),
});

/** Stops a large request's work if its client goes away. */
function signalOf({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  raw.once('close', () => controller.abort());
  return controller.signal;
}

export async function sentishift(app: FastifyInstance, options: PluginOptions): Promise<void> {
  const { model: given, maxPending } = parse(pluginOptions, options, 'options');
  const model = given instanceof Model ? given : await load(given);
  if (model !== given) app.addHook('onClose', () => model.close());
  /** Small requests count only each other, so that bulk work cannot turn them away. */
  const pending = { small: 0, large: 0 };
  const metrics = metricsFor(() => pending.small + pending.large);

  app.setErrorHandler((error: FastifyError, request, reply) => {
    const status = STATUSES[error.code] ?? error.statusCode ?? 500;
    if (status === 503) reply.header('retry-after', 1);
    if (status === 500) request.log.error(error);
    const limit = status === 413 ? `; the limit is ${BODY_LIMIT / 2 ** 20} MB` : '';
    const message =
      status === 500 && !(error instanceof SentishiftError) ? 'internal error' : error.message + limit;
    return reply.status(status).send({ code: error.code ?? 'INTERNAL', message });
  });

  // Fastify's own parser would put U+FFFD for bad bytes.
  const parseJson = app.getDefaultJsonParser('error', 'error');
  app.removeContentTypeParser('application/json');
  app.addContentTypeParser<Buffer>('application/json', { parseAs: 'buffer' }, (request, body, done) => {
    if (isUtf8(body)) parseJson(request, body.toString(), done);
    else done(new SentishiftError('INVALID_ARGUMENT', 'body: not valid UTF-8'));
  });

  for (const [route, { plan }] of Object.entries(ROUTES)) {
    app.post(`/${route}`, {
      bodyLimit: BODY_LIMIT,
      onResponse(_, { statusCode: status, elapsedTime }, done) {
        metrics.requests.observe({ route, status }, elapsedTime / 1000);
        done();
      },
      async handler({ body }, reply) {
        const { texts, cost, run } = plan(model, body);
        const size = cost <= SMALL_REQUEST ? 'small' : 'large';
        if (pending[size] >= maxPending)
          throw new SentishiftError('QUEUE_FULL', 'too much work is in hand; try again');
        pending[size] += cost;
        try {
          const answer = await run(size === 'large' ? { signal: signalOf(reply) } : undefined);
          metrics.texts.inc({ route }, texts);
          return answer;
        } finally {
          pending[size] -= cost;
        }
      },
    });
  }

  const { labels, architecture, device, precision, threads } = model;
  const judges = [
    ...(model.classifierFor('en').tagger ? [] : ['texts']),
    ...(model.knowsAspects ? ['aspects'] : []),
  ];
  app.get('/health', async () => ({
    status: 'ok',
    judges,
    labels,
    architecture,
    device,
    precision,
    threads,
  }));
  app.get('/metrics', async (_, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
  app.get('/openapi.json', async () => openApi(app.prefix));
  app.get('/', async (_, reply) =>
    reply.type('text/html; charset=utf-8').header('content-security-policy', PAGE_POLICY).send(PAGE),
  );
}
