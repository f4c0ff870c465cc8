// Joins the rows of several files, whose labels may be numbers on different scales.
import { SentishiftError } from '../errors.js';
import { fileName } from './file-errors.js';
import {
  bareNumbers,
  distinctLabels,
  listLabels,
  polarityOn,
  readLabel,
  relabelled,
  type Scale,
  scaleOf,
} from './polarity.js';
import type { Row } from './row.js';

export interface FileRows {
  path: string;
  rows: readonly Row[];
}

interface Scaled extends FileRows {
  labels: string[];
  numbers: number[];
  /** Undefined where the file's own numbers do not tell. */
  scale: Scale | undefined;
}

function scaled(file: FileRows): Scaled {
  const labels = distinctLabels(file.rows);
  const numbers = bareNumbers(labels);
  // A file of only 0 may as well be the neutral part of -1, 0 and 1.
  return {
    ...file,
    labels,
    numbers,
    scale: numbers.some((each) => each !== 0) ? scaleOf(numbers) : undefined,
  };
}

function shareOneScale(files: readonly Scaled[]): boolean {
  if (new Set(files.flatMap(({ scale }) => scale ?? [])).size > 1) return false;
  const all = [...new Set(files.flatMap(({ numbers }) => numbers))];
  if (scaleOf(all) || files.some(({ numbers }) => numbers.length === all.length)) return true;
  // They are then the numbers of classes, unless one file plainly holds ratings or signs.
  return !files.some(({ scale, numbers }) => scale && scale !== 'binary' && numbers.length > 1);
}

/** Ratings stay ratings, as what 3 stars mean depends on the model. */
function spelledOut({ path, rows, labels, scale }: Scaled): ReturnType<typeof relabelled<Row>> {
  const renamed = new Map<string, string>();
  for (const label of labels) {
    const { number } = readLabel(label);
    if (scale && number !== undefined)
      renamed.set(label, scale === 'rating' ? `${number}/5` : polarityOn(scale, number));
  }
  return relabelled(fileName(path), rows, renamed);
}

/** `rules` has a sentence for each file whose numbers had to be read on a scale of its own. */
export function poolFiles(given: readonly FileRows[]): { rows: Row[]; rules: string[] } {
  const files = given.map(scaled);
  if (shareOneScale(files)) return { rows: files.flatMap(({ rows }) => rows), rules: [] };
  const numbered = files.filter(({ numbers }) => numbers.length > 0);
  if (numbered.some(({ scale }) => !scale)) {
    const each = numbered.map(({ path, labels }) => `${fileName(path)} (${listLabels(labels)})`);
    const problem = `the labels of ${each.join(', ')} are not on one scale`;
    throw new SentishiftError(
      'INVALID_DATA',
      `${problem}; write them as negative and positive, or as "2 stars"`,
    );
  }
  const spelled = files.map(spelledOut);
  return { rows: spelled.flatMap(({ rows }) => rows), rules: spelled.flatMap(({ rules }) => rules) };
}
