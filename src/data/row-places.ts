import type { Row } from './row.js';

/** Where the first row of each label was read, for messages. It is kept apart, so that rows stay plain data. */
export const rowPlaces = new WeakMap<Row, { path: string; line: number }>();
