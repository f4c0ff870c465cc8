import type { Random } from '../../src/nn/random.js';
import { ragged } from '../../src/runtime/ragged.js';
import { crop } from '../../src/training/recipes.js';

const BURIED_SHARE = 0.02;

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

/** A review is cut to a stretch, and a single sentence often loses its stop, as people leave it off. */
export function augmenter(ends: Set<number>, neutral: readonly Int32Array[]) {
  return (ids: Int32Array, random: Random): Int32Array => {
    if (ids.length < 60 && random.unit() < BURIED_SHARE) return bury(ids, neutral, random);
    if (ids.length > 30) return crop(ids.length > 300 ? crop(ids, random) : ids, random);
    const hasStop = ids.length > 1 && ends.has(ids[ids.length - 1]);
    return hasStop && random.unit() < 0.5 ? ids.subarray(0, -1) : ids;
  };
}
