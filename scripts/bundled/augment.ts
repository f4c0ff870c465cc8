import type { Random } from '../../src/nn/random.js';
import { ragged } from '../../src/runtime/ragged.js';
import { crop } from '../../src/training/recipes.js';

/** `ends` holds the ids of the marks that end a sentence. */
export function randomSentence(ids: Int32Array, ends: Set<number>, random: Random): Int32Array {
  const starts = [0];
  for (let t = 1; t < ids.length; t++) if (ends.has(ids[t - 1]) && !ends.has(ids[t])) starts.push(t);
  const chosen = random.below(starts.length);
  return ids.subarray(starts[chosen], starts[chosen + 1]);
}

/** Puts a text somewhere among up to 200 neutral sentences, so that attention learns to find a verdict. */
function bury(ids: Int32Array, neutral: readonly Int32Array[], random: Random): Int32Array {
  const count = Math.floor(200 ** random.unit());
  // Often only a few distinct ones: boilerplate repeats, and its slight lean must not add up.
  const some = Array.from(
    { length: Math.ceil(count ** random.unit()) },
    () => neutral[random.below(neutral.length)],
  );
  const sentences = Array.from({ length: count }, (_, i) => some[i % some.length]);
  const at = [0, count, random.below(count + 1)][random.below(3)];
  return ragged(sentences.toSpliced(at, 0, ids)).ids;
}

/**
 * Half the time, one sentence with its review's label. That teaches short texts, and that a sentence with no
 * opinion turns up under either label.
 */
export function augmenter(ends: Set<number>, neutral: readonly Int32Array[]) {
  return (ids: Int32Array, random: Random): Int32Array => {
    if (neutral.length > 0 && ids.length < 60 && random.unit() < 0.12) return bury(ids, neutral, random);
    if (random.unit() < 0.5) return crop(ids.length > 300 ? crop(ids, random) : ids, random);
    const sentence = randomSentence(ids, ends, random);
    // People leave off the last stop of a short text.
    const hasStop = sentence.length > 1 && ends.has(sentence[sentence.length - 1]);
    return hasStop && random.unit() < 0.5 ? sentence.subarray(0, -1) : sentence;
  };
}
