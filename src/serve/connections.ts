import type { Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const SWEEP_MS = 50;
/** For a client to send the rest of its body and take its answer. A closed server no longer times requests out. */
const GRACE_MS = 10_000;

/** Gives a function to call as the server closes, which ends each connection once it is owed no answer. */
export function watchConnections(server: Server): () => void {
  const connections = new Map<Socket, { response?: ServerResponse; waited: number }>();
  server.on('connection', (socket) => {
    connections.set(socket, { waited: 0 });
    socket.once('close', () => connections.delete(socket));
  });
  server.on('request', ({ socket }, response) => connections.set(socket, { response, waited: 0 }));

  function sweep(): void {
    for (const [socket, state] of connections) {
      const { response } = state;
      if (response && (!response.req.complete || response.writableEnded)) state.waited += SWEEP_MS;
      if (!response || response.writableFinished || state.waited > GRACE_MS) socket.destroy();
    }
  }

  return () => {
    // Node's own spares a connection that has sent nothing, and cuts an answer that is still being sent.
    server.closeIdleConnections = () => {};
    setInterval(sweep, SWEEP_MS).unref();
  };
}
