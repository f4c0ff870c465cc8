import { BEGINS, INSIDE, Tagger, type TaggerSentence } from '../../models/aspects/tagger.js';
import type { Classifier } from '../../models/classifier.js';
import { EMBEDDING } from '../../models/model-data.js';
import { crossEntropy } from '../../nn/operations.js';
import { Adam } from '../../nn/optimisers.js';
import { batchesByLength, ragged } from '../../runtime/ragged.js';
import { runAsync } from '../../runtime/steps.js';
import type { Span } from '../../text/mentions.js';
import { pieces } from '../../text/vocabulary.js';
import { diverged, fit } from '../fit.js';
import type { Job } from '../job.js';
import { epochsFor, warmUpAndDecay } from '../recipes.js';
import { startingWordTable } from '../word-table.js';
import type { TaggedText } from './rows.js';

const HIDDEN = 64;
const NOISE = { words: 0.2, vectors: 0.25, features: 0.3, pooled: 0 };
const BATCH = { tokens: 384, multiple: 6, mostTokens: 8192 };
const RATE = 5e-3;
/** About how many steps it takes, and the most epochs. */
const SCHEDULES = { new: { steps: 1500, most: 60 }, tuned: { steps: 200, most: 20 } };

/** Of mentions that overlap, the first stands. */
function rolesOf({ spans: tokens }: TaggerSentence, mentions: readonly Span[]): Int32Array {
  const roles = new Int32Array(tokens.length / 2);
  let next = mentions.findIndex(({ end }) => end > tokens[0]);
  for (let t = 0, last = -1; t < roles.length && next >= 0; t++) {
    while (mentions[next]?.end <= tokens[2 * t]) next++;
    if (!(mentions[next]?.start < tokens[2 * t + 1])) continue;
    roles[t] = next === last ? INSIDE : BEGINS;
    last = next;
  }
  return roles;
}

/** It reads the classifier's word vectors, if there are any, and otherwise has its own. */
async function newTagger(
  job: Job,
  classifier: Classifier,
  texts: readonly string[],
  source: string,
): Promise<Tagger> {
  const { device } = job.stream;
  const seed = job.random.seed();
  if (classifier.words) return new Tagger(device, { hidden: HIDDEN }, classifier.words, { seed });
  const { words, vectors } = await startingWordTable(
    job,
    { training: source === 'none' ? texts : [], later: texts },
    source,
    undefined,
  );
  const values = new Map([[EMBEDDING, vectors]]);
  return new Tagger(device, { hidden: HIDDEN, vocabulary: words.join('\n') }, undefined, { seed, values });
}

/** Gives the classifier a tagger, or tunes the one that it has. Its word vectors must not change afterwards. */
export async function teachTagger(
  job: Job,
  classifier: Classifier,
  tagged: readonly TaggedText[],
  vectors = 'auto',
): Promise<void> {
  const texts = tagged.map(({ text }) => text);
  const { steps, most } = SCHEDULES[classifier.tagger ? 'tuned' : 'new'];
  classifier.tagger ??= await newTagger(job, classifier, texts, vectors);
  const { tagger } = classifier;
  tagger.words.wordVectors.frozen = true;

  const examples: (TaggerSentence & { roles: Int32Array })[] = [];
  let first = 0;
  for await (const piece of pieces([texts], job.signal, 8)) {
    for (const sentence of await runAsync(tagger.encode(job.stream, piece)))
      examples.push({ ...sentence, roles: rolesOf(sentence, tagged[first + sentence.text].spans) });
    first += piece.length;
  }
  const tokens = examples.reduce((sum, { ids }) => sum + ids.length, 0);
  await fit({
    ...job.fitOptions('tagger'),
    optimiser: job.own(new Adam([{ parameters: tagger.weights.parameters, rate: RATE }], { clipNorm: 1 })),
    epochs: epochsFor(steps, tokens, BATCH.tokens, 3, most),
    schedule: warmUpAndDecay,
    batches: (random) =>
      random.shuffled(batchesByLength(random.shuffled(examples), BATCH, ({ ids }) => ids.length)),
    loss: (pass, batch) =>
      crossEntropy(
        pass,
        tagger.logits(pass, batch, NOISE),
        pass.indices(ragged(batch.map(({ roles }) => roles)).ids),
      ),
  });
  if (!(await tagger.weights.areFinite(job.stream))) throw diverged();
}
