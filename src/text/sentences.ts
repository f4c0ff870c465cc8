// Where sentences end, by their marks alone. A saved aspect model depends on this.

/** An ellipsis or a title does not end one, and nor does a single line break. */
const END = /(?:(?<!\.|\b(?:mrs?|dr|st|vs|e\.g|i\.e))\.|[!?])["'”)]?\s|[。！？](?![。！？])|\n[ \r]*\n/gi;

/** The place after each sentence but the last. */
export function sentenceEnds(text: string): number[] {
  const ends: number[] = [];
  while (END.test(text)) ends.push(END.lastIndex);
  return ends;
}
