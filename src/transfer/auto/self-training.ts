// The student and a linear model over n-grams label the target's texts together, and each learns from the surest.
// Their errors differ, so each corrects the other.
import type { Classifier } from '../../models/classifier.js';
import { largest, probabilitiesOf } from '../../training/calibration.js';
import type { Epoch } from '../../training/fit.js';
import type { Job } from '../../training/job.js';
import { fitLinear, linearClassifier, newLinearData } from '../../training/linear-learner.js';
import { centred, mean } from '../../training/mean.js';
import { type Example, encodeRows, logitsOf, supervise } from '../../training/supervise.js';
import { balanced, type Opinion, offsetsFor } from '../balance/balance.js';
import type { Material, Student } from './student.js';

/** What the linear model's opinion counts for. Without a source it has little but the student's labels to go by. */
const PARTNER_WEIGHT = { withSource: 1, without: 0.5 };
const FOLDS = 4;
/** Sharpens the labels. */
export const LABEL_TEMPERATURE = 0.5;
const MOST_WEIGHT = 5;
/** Labelled rows are repeated up to this often, while they are fewer than a fifth of the unlabelled. */
const MOST_REPEATS = 3;
/** With no labelled row to hold it, a strong start drifts toward its weaker partner. So it keeps this share of its weights. */
const ORIGIN_SHARE = 0.5;

/** The material as one classifier reads it. */
export async function encodeMaterial<Input>(
  job: Job,
  classifier: Classifier<Input>,
  { source, pool, texts }: Material,
): Promise<{ labelled: Example<Input>[]; inputs: Input[] }> {
  const own = await encodeRows(job, classifier, pool);
  const repeats = Math.min(Math.ceil(texts.length / 5 / (own.length || 1)), MOST_REPEATS);
  return {
    labelled: [...(await encodeRows(job, classifier, source)), ...Array(repeats).fill(own).flat()],
    inputs: await classifier.encodeAll(job.stream, texts, job.encodingOptions()),
  };
}

/** That share of each class's texts, with their labels. `evenly` weighs them so that each class counts alike. */
function surest(logits: readonly Float32Array[], share: number, evenly = false) {
  const all = logits.map((each, place) => {
    const label = largest(each);
    return { place, label, lead: each[label] - Math.max(...each.filter((_, c) => c !== label)) };
  });
  const classes = [...logits[0].keys()];
  return classes.flatMap((c) => {
    const own = all.filter(({ label }) => label === c).sort((a, b) => b.lead - a.lead);
    const weight = evenly ? Math.min(all.length / classes.length / own.length, MOST_WEIGHT) : 1;
    return own.slice(0, Math.ceil(share * own.length)).map(({ place, label }) => ({
      place,
      label,
      targets: probabilitiesOf(logits[place], LABEL_TEMPERATURE).map((each) => weight * each),
    }));
  });
}

/** Over all texts and classes, once each text's mean and each class's are taken out. */
function covariance(a: readonly Float32Array[], b: readonly Float32Array[]): number {
  const [p, q] = [a, b].map((rows) => rows.map(centred));
  const column = (rows: Float32Array[], c: number): number[] => rows.map((row) => row[c]);
  return mean(
    p[0].map((_, c) => mean(p.map((row, i) => row[c] * q[i][c])) - mean(column(p, c)) * mean(column(q, c))),
  );
}

/** Both are brought to `spread`. The second counts by how well it tracks the first, so that mere noise has no say. */
function blend(
  first: readonly Float32Array[],
  second: readonly Float32Array[],
  weight: number,
  spread: number,
): Float32Array[] {
  const [s, t] = [first, second].map((logits) => Math.sqrt(Math.max(covariance(logits, logits), 1e-12)));
  const say = weight * Math.max(covariance(first, second) / (s * t), 0) ** 2;
  const [a, b] = [spread / s / (1 + say), (say * spread) / t / (1 + say)];
  return first.map((row, i) => row.map((logit, c) => a * logit + b * second[i][c]));
}

export async function selfTrain(
  job: Job,
  classifier: Classifier,
  student: Student,
  material: Material,
  teacher: Opinion,
): Promise<Epoch[]> {
  const { labels, pool, texts } = material;
  const terms = await newLinearData(job, labels, [...texts, ...pool.map(({ text }) => text)]);
  const asTerms = await encodeMaterial(job, linearClassifier(job, terms), material);
  const own = await encodeMaterial(job, classifier, material);

  /** Each text is judged by a model that did not learn from it, which would only repeat the label. */
  async function partnersLogits(chosen: { place: number; label: number }[]): Promise<Float32Array[]> {
    const folds: Float32Array[][] = [];
    for (let fold = 0; fold < FOLDS; fold++) {
      const others = chosen
        .filter(({ place }) => place % FOLDS !== fold)
        .map(({ place, label }) => ({ input: asTerms.inputs[place], label }));
      const partner = await fitLinear(job, terms, [...asTerms.labelled, ...others], { epochs: 6 });
      folds.push(
        await logitsOf(
          job,
          partner,
          asTerms.inputs.filter((_, place) => place % FOLDS === fold),
        ),
      );
      partner.close();
    }
    return texts.map((_, place) => folds[place % FOLDS][Math.floor(place / FOLDS)]);
  }

  // Thousands of texts can teach a word's meaning in this domain.
  if (classifier.wordVectors) classifier.wordVectors.frozenRows = 0;
  const { balance } = teacher;
  const levelled = async (logits: readonly Float32Array[]): Promise<readonly Float32Array[]> =>
    student.needsBalance ? balanced(job, logits, balance) : logits;
  const spread = Math.sqrt(Math.max(covariance(teacher.logits, teacher.logits), 0));
  const history: Epoch[] = [];
  let { logits } = teacher;
  const { shares, needsBalance } = student;
  const weight = material.source.length > 0 ? PARTNER_WEIGHT.withSource : PARTNER_WEIGHT.without;
  for (const [round, share] of shares.entries()) {
    const second = await partnersLogits(surest(await levelled(logits), share));
    const joint = blend(logits, second, weight, spread);
    const taught = surest(await levelled(joint), share, !needsBalance)
      .map(({ place, label, targets }) => ({ input: own.inputs[place], label, targets }))
      .filter(({ input }) => classifier.sizeOf(input) > 0);
    const training = [...own.labelled, ...taught];
    const part = { stage: 'self-training', part: round, parts: shares.length } as const;
    const result = await supervise(
      job,
      part,
      classifier,
      { training, validation: [] },
      student.round(training.length),
    );
    history.push(...result.history);
    logits = await logitsOf(job, classifier, own.inputs);
  }
  if (student.origin && own.labelled.length === 0) {
    classifier.weights.moveToward(job.stream, student.origin, ORIGIN_SHARE);
    logits = await logitsOf(job, classifier, own.inputs);
  }
  if (needsBalance) {
    classifier.shiftLogits(job.stream, await offsetsFor(job, logits, balance));
    classifier.balance = balance;
  }
  return history;
}
