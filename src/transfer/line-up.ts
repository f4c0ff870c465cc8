import { labelsToLearn, lineUp, POLARITIES } from '../data/polarity.js';
import type { Row } from '../data/row.js';
import { Model } from '../models/model.js';
import { readModelFile } from '../models/model-file.js';
import { modelPath } from '../models/model-path.js';
import { hasAspects } from '../training/aspects/rows.js';
import { checkedRows } from '../training/rows.js';

async function startingLabels(
  from: Model | string | undefined,
  source: readonly Row[],
  ofAspects: boolean,
): Promise<readonly string[]> {
  if (from === undefined && source.length > 0) return labelsToLearn('the source', source, false);
  if (from instanceof Model) return (ofAspects && from.knowsAspects ? await from.aspectModel() : from).labels;
  if (ofAspects && (from ?? 'en') === 'en') return POLARITIES;
  return (await readModelFile(modelPath(from ?? 'en'))).labels;
}

/** Gives the source and the target the starting model's names for their labels. */
export async function lineUpLabels(
  givenTarget: unknown,
  givenSource: unknown,
  from: Model | string | undefined,
  readsTargetLabels: boolean,
): Promise<{ target: readonly Row[]; source: readonly Row[]; labelRules: string[] }> {
  const [target, source] = [checkedRows('target', givenTarget), checkedRows('source', givenSource ?? [])];
  const known = await startingLabels(from, source, hasAspects(target));
  const [own, others] = [
    lineUp('the target', target, readsTargetLabels ? known : []),
    lineUp('the source', source, known),
  ];
  return { target: own.rows, source: others.rows, labelRules: [...others.rules, ...own.rules] };
}
