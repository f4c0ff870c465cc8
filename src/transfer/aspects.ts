// Adapting a model of aspects. `auto` takes each marked mention for a text, and then the tagger is tuned.
import type { Row } from '../data/row.js';
import { Tagger } from '../models/aspects/tagger.js';
import { aspectRows } from '../training/aspects/rows.js';
import { teachTagger } from '../training/aspects/tagger.js';
import type { Job } from '../training/job.js';
import { badData } from '../training/rows.js';
import { refuseOptions } from '../training/train.js';
import { auto } from './auto/auto.js';
import type { Outcome, Start, Task } from './task.js';

export interface AspectReport {
  /** Distinct target texts that the tagger learnt from. */
  taggedTexts: number;
  /** Target rows that said nothing of their aspects, and so taught nothing. */
  skippedRows: number;
}

export function aspectTask(target: readonly Row[], source: readonly Row[], settings: Task['settings']): Task {
  if (settings.inspect) throw badData('there is no report page for rows with aspects');
  refuseOptions(
    { ...settings, distill: settings.distill || undefined },
    ['distill', 'feature'],
    'for rows with aspects',
  );
  const [own, others] = [aspectRows('target', target), aspectRows('source', source)];
  if (own.labelled.length === 0)
    throw badData('no aspect in the target has a label, and an aspect model needs some: label a few dozen');
  return {
    source: others.labelled,
    pool: own.labelled,
    texts: own.labelled.map(({ text }) => text),
    aspects: { source: others.tagged, target: own.tagged, skippedRows: own.skipped },
    settings,
  };
}

export async function adaptAspects(job: Job, task: Task): Promise<Outcome> {
  const { target, skippedRows } = task.aspects as NonNullable<Task['aspects']>;
  const outcome = await auto(job, task);
  const { classifier, start } = outcome;
  classifier.tagger ??= Tagger.from((start as Start).data, classifier);
  await teachTagger(job, classifier, target);
  return { ...outcome, aspects: { taggedTexts: target.length, skippedRows } };
}
