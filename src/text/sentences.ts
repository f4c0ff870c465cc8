/** The dot of an ellipsis or a title, or of an abbreviation that no capital follows. */
const FALSE_STOP = String.raw`(?<=\.|\b(?:[Mm]rs?|[Dd]r|[Ss]t|vs|e\.g|i\.e))\.|(?<=\b(?:etc|approx|oz|lbs?|ft|min|hrs?)|\d ?in)\.\)?\s[^A-Z]`;
/** A single line break ends none, as many texts are wrapped. */
const END = new RegExp(String.raw`(?=[.!?])(?!${FALSE_STOP}).["'”)]?\s|[。！？](?![。！？])|\n[ \r]*\n`, 'g');

/** The place after each sentence but the last. */
export function sentenceEnds(text: string): number[] {
  const ends: number[] = [];
  while (END.test(text)) ends.push(END.lastIndex);
  return ends;
}
