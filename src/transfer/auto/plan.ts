// What `auto` starts from and learns from, once the arguments have been looked over.
import { invalidArgument, show } from '../../arguments.js';
import type { Classifier } from '../../models/classifier.js';
import { isOverWords } from '../../models/model-data.js';
import type { Job } from '../../training/job.js';
import {
  badData,
  type LabelledRow,
  LEAST_HELD_BACK,
  labelsOf,
  listOf,
  respell,
} from '../../training/rows.js';
import { validateRows } from '../../training/supervise.js';
import { labelsFor, relabel } from '../relabel.js';
import { type Start, startOf, type Task, unlabelledTexts, withSourceLabels } from '../task.js';
import { mayKnow } from './guard.js';
import { type Material, networkStudent, type Student, studentOf } from './student.js';

export interface Plan {
  /** With the target's labels, where it could be given them. */
  original: Start;
  hasSameLabels: boolean;
  /** Whether anything but its word vectors is kept. */
  knows: boolean;
  /** The model to beat. Absent where it has other classes, or is no better than chance. */
  start: Classifier | undefined;
  student: Student;
  /** The network to distil into. */
  pupil: Student | undefined;
  material: Material;
  /** Unlabelled texts that were unreadable, or too few. */
  skipped: number;
}

/** Fewer unlabelled texts teach nothing. */
const LEAST_TEXTS = 100;
/** Enough to tell whether the start is better than chance. */
const PROBED_ROWS = 1000;

function checkTexts({ pool, settings }: Task, count: number, which = ''): void {
  if (count >= LEAST_TEXTS || (pool.length > 0 && !settings.distill)) return;
  const need = `${LEAST_TEXTS} or more distinct unlabelled texts${which}, and the target has ${count}`;
  throw badData(
    settings.distill ? `distilling needs ${need}` : `with no labelled rows, adapting needs ${need}`,
  );
}

/** A label or two that the start lacks is more often a slip than a wish to lose one of its classes. */
function checkLabels(known: readonly string[], labels: readonly string[]): void {
  const lost = known.find((label) => !labels.includes(label));
  if (lost === undefined || !labels.some((label) => known.includes(label))) return;
  const added = listOf(labels.filter((label) => !known.includes(label)));
  throw badData(
    `the target adds ${added} to the starting model's labels, but has no row of ${show(lost)}; label some, or rename`,
  );
}

async function checkedStart(job: Job, task: Task): Promise<Start> {
  const { distill, encoder, from } = task.settings;
  const lacksEncoder = distill && encoder === undefined;
  const start = lacksEncoder && from === undefined ? undefined : await startOf(job, task);
  if (start && (!lacksEncoder || start.data.architecture === 'encoder')) return start;
  throw invalidArgument('options.distill', 'an encoder to distil, or a starting model that has one', true);
}

async function mayKnowRows(job: Job, model: Classifier, rows: readonly LabelledRow[]): Promise<boolean> {
  return mayKnow((await validateRows(job, model, job.random.shuffled(rows).slice(0, PROBED_ROWS))).scored);
}

export async function planFor(job: Job, task: Task): Promise<Plan> {
  const { settings } = task;
  const sampled = unlabelledTexts(job, task);
  checkTexts(task, sampled.length);
  const { data: given, report } = await checkedStart(job, task);
  const pool = respell(task.pool, given.labels);
  const labels = labelsFor(given.labels, pool);
  checkLabels(given.labels, labels);

  const hasSameLabels = labels === given.labels;
  const data = isOverWords(given) ? await relabel(job, given, labels, pool) : given;
  const opened = data.labels === labels ? await job.open(data) : undefined;
  const knows = opened !== undefined && (await mayKnowRows(job, opened, pool));
  const start = knows && labels.length === given.labels.length ? opened : undefined;
  const readable = knows ? await opened.readable(job.stream, sampled, job.signal) : sampled;
  checkTexts(task, readable.length, ' that the starting model can read');
  const texts = readable.length < LEAST_TEXTS ? [] : readable;
  // Rows of one class alone would only teach the model to give that label.
  if (!start || texts.length === 0) labelsOf('the target', pool);
  if (!start && pool.length < LEAST_HELD_BACK) {
    throw badData(
      `the starting model's labels are ${listOf(given.labels)}; use those, or give ${LEAST_HELD_BACK} or more labelled rows`,
    );
  }

  const source =
    knows && hasSameLabels ? withSourceLabels('auto', task.source, labels, 'starting model') : [];
  // Every round reads the source again.
  const material = {
    labels,
    source: job.random.shuffled(source).slice(0, settings.sample),
    pool,
    texts,
    settings,
  };
  return {
    original: { data, report },
    hasSameLabels,
    knows,
    start,
    student: await studentOf(job, data, knows, material),
    pupil: settings.distill ? await networkStudent(job, data, knows, material) : undefined,
    material,
    skipped: sampled.length - texts.length,
  };
}
