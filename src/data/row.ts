/** A text, with its label where it has one. With an aspect, the label is that of one mention of the aspect. */
export interface Row {
  text: string;
  label?: string;
  aspect?: string;
  /** Which mention is meant. Without them, a text's rows take the mentions of their aspect in turn. */
  start?: number;
  end?: number;
  /** Says that the text mentions no aspect, which a tagger learns from too. */
  noAspect?: boolean;
}
