import type { Prediction } from './classifier.js';
import type { Model } from './model.js';

/** A label and its confidence, as a file gets them. */
export type Verdict = [string, number] | [null, null];

export function verdictOf({ label, confidence }: Prediction): Verdict {
  return label === null ? [null, null] : [label, Math.round(confidence * 1e4) / 1e4];
}

export async function verdictsOf(model: Model, texts: readonly string[]): Promise<Verdict[]> {
  return (await model.predict(texts)).map(verdictOf);
}
