import { type BiIanData, EMBEDDING } from '../../models/model-data.js';
import type { Job } from '../job.js';
import type { Schedule } from '../recipes.js';
import { overMentions } from '../recipes.js';
import type { Learner, NetworkOptions } from '../train.js';
import { type ExtendedTable, startingWordTable, type Texts } from '../word-table.js';

/** For a network that starts from nothing but word vectors. A wider one is no better on a few thousand rows. */
const HIDDEN = 64;

/** The layers that Bi-IAN has in common with AC-BiLSTM, under the same names. */
const SHARED_LAYERS = /^(convolution|lstm|attention)\./;

/** Over bundled vectors, the default form starts as the bundled classifier, which knows what opinions sound like. */
export async function newBiIan(
  job: Job,
  labels: readonly string[],
  texts: Texts,
  options: NetworkOptions & Schedule,
): Promise<{ learner: Learner; table: ExtendedTable }> {
  const { form = 'positional', embeddingSize, hiddenSize } = options;
  const isDefault = form === 'positional' && embeddingSize === undefined && hiddenSize === undefined;
  const table = await startingWordTable(
    job,
    texts,
    options.vectors ?? 'auto',
    isDefault ? 'whole' : embeddingSize,
  );
  const { words, vectors, bundled } = table;
  const start = isDefault ? bundled : undefined;
  const { filters = 0, hidden = hiddenSize ?? HIDDEN } = start?.sizes ?? {};
  const shared = [...(start?.tensors ?? [])].filter(([name]) => SHARED_LAYERS.test(name));
  const data: BiIanData = {
    architecture: 'bi-ian',
    form,
    sizes: { embedding: vectors.shape[1], filters, hidden },
    labels,
    vocabulary: words.join('\n'),
    temperature: 1,
    tensors: new Map([[EMBEDDING, vectors], ...shared]),
  };
  const recipe = (rows: number) => overMentions(rows, options, start !== undefined);
  return { learner: { classifier: job.classifier(data), recipe }, table };
}
