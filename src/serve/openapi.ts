import { VERSION } from '../version.js';
import { ERROR, ROUTES } from './routes.js';

const json = (description: string, schema: object) => ({
  description,
  content: { 'application/json': { schema } },
});
const get = (summary: string) => ({ get: { summary, responses: { 200: { description: summary } } } });

/** `prefix` is where the routes are mounted. */
export function openApi(prefix: string): object {
  const posts = Object.entries(ROUTES).map(([name, { summary, body, answer }]) => {
    const responses = {
      200: json(summary, answer),
      400: json('The request is wrong, or not for this kind of model', ERROR),
      413: json('The body is too large', ERROR),
      503: json('Too much work is in hand; try again', ERROR),
    };
    return [
      `/${name}`,
      { post: { operationId: name, summary, requestBody: { ...json('', body), required: true }, responses } },
    ];
  });
  return {
    openapi: '3.0.3',
    info: { title: 'sentishift', version: VERSION },
    servers: [{ url: prefix || '/' }],
    paths: {
      ...Object.fromEntries(posts),
      '/health': get('The model in use'),
      '/metrics': get('Metrics for Prometheus'),
    },
  };
}
