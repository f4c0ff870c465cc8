import { Command } from 'commander';
import { integer, parse } from '../../arguments.js';
import { SentishiftError } from '../../errors.js';
import { load } from '../../models/load.js';
import type { ComputeOptions } from '../../runtime/device.js';
import { watchConnections } from '../../serve/connections.js';
import { type ModelFlags, withModelFlags } from '../open-model.js';
import { number, withDeviceFlags } from '../options.js';
import { drainOnSignal } from '../signals.js';
import { say } from '../terminal.js';

interface Flags extends ModelFlags, ComputeOptions {
  host: string;
  port: number;
  maxPending?: number;
}

/** For a client to send its request. */
const REQUEST_TIMEOUT_MS = 60_000;

async function serve({ model: name, host, port, maxPending, ...options }: Flags): Promise<void> {
  parse(integer(0, 65_535), port, 'options.port');
  const [{ fastify }, { sentishift }, model] = await Promise.all([
    import('fastify'),
    import('../../serve/plugin.js'),
    load(name, options),
  ]);
  const app = fastify({ requestTimeout: REQUEST_TIMEOUT_MS, logger: false });
  const endConnections = watchConnections(app.server);
  // Not in the plugin, which must leave a host's own handler alone.
  app.setNotFoundHandler(({ method, url }, reply) =>
    reply.status(404).send({ code: 'NOT_FOUND', message: `there is no ${method} ${url}; see /openapi.json` }),
  );
  await app.register(sentishift, { model, maxPending });
  const address = await app.listen({ host, port }).catch((cause: NodeJS.ErrnoException) => {
    const reason =
      cause.code === 'EADDRINUSE' ? 'the port is in use; choose another with --port' : cause.message;
    throw new SentishiftError('INVALID_ARGUMENT', `cannot listen on ${host}:${port}: ${reason}`, { cause });
  });
  drainOnSignal(() => {
    endConnections();
    return app.close();
  });
  say(`Listening on ${address}`);
}

export const serveCommand = withDeviceFlags(
  withModelFlags(new Command('serve'))
    .description('answer HTTP requests for predictions, explanations and aspects')
    .option('--host <address>', 'where to listen; 0.0.0.0 is everywhere', '127.0.0.1')
    .option('--port <number>', 'the port; 0 is any free one', number, 3000)
    .option(
      '--max-pending <characters>',
      'answer 503 while so much text is in hand (default: 32,000,000)',
      number,
    ),
).action(serve);
