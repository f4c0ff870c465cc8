// Zhao and others' syntactic structure transfer and domain fusion: copy the source's recursive network but for
// its softmax layer, and train it on both domains while each class's features are drawn together.
import type { Forest } from '../models/forest.js';
import type { TreeClassifier } from '../models/tree-classifier.js';
import { mmd } from '../nn/mmd.js';
import { add, crossEntropy, embedding, scale } from '../nn/operations.js';
import type { Pass } from '../nn/pass.js';
import type { Tensor } from '../nn/tensor.js';
import type { Job } from '../training/job.js';
import { cropForest, jointTraining } from '../training/recipes.js';
import { labelsOf } from '../training/rows.js';
import { type Example, encodeRows, type Recipe, validate } from '../training/supervise.js';
import { plainText, treeClassifier } from '../training/tree-learner.js';
import { wordsOf } from '../training/word-table.js';
import { holdBack, learnTarget, withWords } from './target-stage.js';
import { type Outcome, startOfKind, type Task, withSourceLabels } from './task.js';

type Examples = readonly Example<Forest>[];

/** `L_S + α L_T + β CMMD`, on a batch of the target and as many rows of the source. */
function jointRecipe(
  { network }: TreeClassifier,
  source: Examples,
  targetRows: number,
  { alpha = 2, beta = 0.2, ...schedule }: Partial<Task['settings']>,
): Recipe<Forest> {
  const recipe = jointTraining(targetRows, schedule);
  function loss(pass: Pass, target: Examples): Tensor {
    const drawn = target.map(() => source[pass.random.below(source.length)]);
    const forests = [
      ...drawn.map(({ input }) => cropForest(input, pass.random)),
      ...target.map(({ input }) => input),
    ];
    const classes = Int32Array.from([...drawn, ...target], ({ label }) => label);
    const features = network.features(pass, forests, recipe.noise);
    const logits = network.classify(pass, features, recipe.noise);
    const [sourceLoss, targetLoss] = [0, target.length].map((first) => {
      const rows = Int32Array.from(target, (_, i) => first + i);
      return crossEntropy(
        pass,
        embedding(pass, logits, pass.indices(rows)),
        pass.indices(classes.slice(first, first + rows.length)),
      );
    });
    const supervised = add(pass, sourceLoss, scale(pass, targetLoss, alpha));
    if (beta === 0) return supervised;
    return add(
      pass,
      supervised,
      scale(pass, mmd(pass, features, { firstRows: target.length, classes }), beta),
    );
  }
  return { ...recipe, loss };
}

export async function sstdf(job: Job, task: Task): Promise<Outcome> {
  // A stranger among the labels comes out before any training is done.
  withSourceLabels('sstdf', task.pool, labelsOf('the source', task.source));
  const start = await startOfKind(job, task, 'tree-renn');
  const [sourceRows, rows] = [task.source, task.pool].map((each) =>
    withSourceLabels('sstdf', each, start.data.labels),
  );
  const { data, oldWords } = await withWords(
    job,
    start.data,
    await wordsOf(
      job,
      rows.map(({ text }) => plainText(text)),
    ),
  );
  const parts = holdBack(job, rows);
  const original = treeClassifier(job, data);
  const source = await encodeRows(job, original, sourceRows);
  const training = await encodeRows(job, original, parts.training);
  const validation = await encodeRows(job, original, parts.validation);
  const before = validation.length > 0 ? (await validate(job, original, validation)).accuracy : null;
  original.close();

  const tensors = new Map([...data.tensors].filter(([name]) => !name.startsWith('output.')));
  function copy() {
    const classifier = treeClassifier(job, { ...data, tensors });
    classifier.wordVectors.frozenRows = oldWords;
    return { classifier, recipe: jointRecipe(classifier, source, rows.length, task.settings) };
  }
  return { ...(await learnTarget(job, { training, validation }, copy(), copy)), before, start };
}
