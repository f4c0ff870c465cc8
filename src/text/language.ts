export const LANGUAGES = ['en', 'zh'] as const;
export type Language = (typeof LANGUAGES)[number];

export function isLanguage(name: string): name is Language {
  return LANGUAGES.includes(name as Language);
}

/** Far quicker to rule out than a script. */
const BEYOND_ALPHABETS = /[\u2e80-\uffff]/;
const HAN = /\p{Script=Han}/u;
const HAN_OR_LATIN_WORD = /(\p{Script=Han}+)|\p{Script=Latin}+/gu;

/** Chinese where Han characters are at least as many as Latin words; otherwise English. */
export function languageOf(text: string): Language {
  if (!BEYOND_ALPHABETS.test(text) || !HAN.test(text)) return 'en';
  let lead = 0;
  for (const [, han] of text.matchAll(HAN_OR_LATIN_WORD)) lead += han ? han.length : -1;
  return lead >= 0 ? 'zh' : 'en';
}

export function mainLanguage(texts: readonly string[]): Language {
  return 2 * texts.filter((text) => languageOf(text) === 'zh').length > texts.length ? 'zh' : 'en';
}
