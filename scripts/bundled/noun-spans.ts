// A tagger that has seen only restaurants and laptops misses other goods' parts, and takes rare adjectives for
// them. Its guesses on other reviews, mended by the parser, teach a second tagger.
import type { Sentence } from '../../src/data/conllu.js';
import type { Span } from '../../src/text/mentions.js';

/** Nouns that stand for the whole purchase, or for nothing. */
const VAGUE =
  /^(product|item|thing|one|unit|purchase|problem|review|reviewer|time|people|rest|other|result)s?$/i;

/** The runs of nouns that the guesses touch, and those that are the subject of an adjective. */
export function nounSpans(sentence: Sentence, guesses: readonly Span[]): Span[] {
  const spans: Span[] = [];
  for (const [w, word] of sentence.entries()) {
    if (word.tag !== 'NOUN' || (word.relation === 'compound' && word.head > w + 1) || VAGUE.test(word.form))
      continue;
    const isJudged = word.relation === 'nsubj' && sentence[word.head - 1]?.tag === 'ADJ';
    if (!isJudged && !guesses.some(({ start, end }) => start < word.end && word.start < end)) continue;
    let first = w;
    while (sentence[first - 1]?.tag === 'NOUN' && sentence[first - 1].relation === 'compound') first--;
    spans.push({ start: sentence[first].start, end: word.end });
  }
  return spans;
}
