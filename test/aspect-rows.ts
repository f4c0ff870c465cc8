/** Sentences in which two parts get verdicts of their own. `verdicts` maps each label to its word. */
export function contrasts(
  parts,
  verdicts,
  count = 120,
  join = (a, x, b, y) => `the ${a} is ${x} but the ${b} is ${y}`,
) {
  const labels = Object.keys(verdicts);
  return Array.from({ length: count }).flatMap((_, i) => {
    const digit = (place, base) => Math.floor(i / place) % base;
    const [n, k] = [parts.length, labels.length];
    const [first, second] = [labels[digit(1, k)], labels[digit(k, k)]];
    const [a, b] = [parts[digit(k * k, n)], parts[(digit(k * k * n, n) + digit(k * k, n)) % n]];
    const text = join(a, verdicts[first], b, verdicts[second]);
    return [
      { text, aspect: a, start: text.indexOf(a), label: first },
      { text, aspect: b, start: text.lastIndexOf(b), label: second },
    ];
  });
}

export const PARTS = ['lid', 'spout', 'power cord', 'handle', 'base', 'filter'];
export const VERDICTS = { negative: 'alpha', positive: 'beta' };
export const SMALL = { vectors: 'none', embeddingSize: 12, hiddenSize: 10, learningRate: 0.03, epochs: 15 };
