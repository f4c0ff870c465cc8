/**
 * What stands for a text: the first token's state, the mean of all, or the mean at the blanks of a short prompt
 * around the text. A decoder sees only back, so its `first` is its last token.
 */
export const FEATURES = ['prompt', 'mean', 'first'] as const;
export type Feature = (typeof FEATURES)[number];

/** Those, or the blanks of a prompt about the mention that is marked in a text. */
export const READINGS = [...FEATURES, 'aspect'] as const;
export type Reading = (typeof READINGS)[number];
