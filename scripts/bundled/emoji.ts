// The reviews are older than emoji. So each common one borrows the vector of a word that says the same.
import { type AcBiLstmData, EMBEDDING } from '../../src/models/model-data.js';
import type { Matrix } from '../../src/nn/tensor.js';
import type { Language } from '../../src/text/language.js';

const GLOSSES = [
  { emoji: '👍👌👏🙌💯✅🎉🤩⭐🌟🏆', en: 'excellent', zh: '棒' },
  { emoji: '😍🥰😘❤💕💖💗💙💚💜♥', en: 'love', zh: '赞' },
  { emoji: '😀😃😄😁😊🙂☺🤗😎', en: 'pleased', zh: '好' },
  { emoji: '😋🤤', en: 'delicious', zh: '棒' },
  { emoji: '😡😠🤬😤👎💩❌', en: 'terrible', zh: '差' },
  { emoji: '😞😔😢☹🙁😕😟😩😫💔😒🙄🤦', en: 'disappointed', zh: '差' },
  { emoji: '🤮🤢', en: 'disgusting', zh: '烂' },
];

export function glossOf(word: string, language: Language): string | undefined {
  return GLOSSES.find(({ emoji }) => [...emoji].includes(word))?.[language];
}

/** `model`'s word vectors must be int8 codes. */
export function withEmoji(model: AcBiLstmData, language: Language): AcBiLstmData {
  const words = model.vocabulary.split('\n');
  const added = GLOSSES.flatMap((gloss) =>
    [...gloss.emoji].map((word) => ({ word, row: words.indexOf(gloss[language]) })),
  ).filter(({ word }) => !words.includes(word));
  if (added.some(({ row }) => row < 0)) throw new Error('a gloss is not in the vocabulary');
  const { shape, values, scales } = model.tensors.get(EMBEDDING) as Required<Matrix>;
  const width = shape[1];
  const vectors: Matrix = {
    shape: [words.length + added.length, width],
    values: Int8Array.from([
      ...values,
      ...added.flatMap(({ row }) => [...values.subarray(row * width, (row + 1) * width)]),
    ]),
    scales: Float32Array.from([...scales, ...added.map(({ row }) => scales[row])]),
  };
  const vocabulary = words.concat(added.map(({ word }) => word)).join('\n');
  return { ...model, vocabulary, tensors: new Map(model.tensors).set(EMBEDDING, vectors) };
}
