/** A text, with its label where it has one. */
export interface Row {
  text: string;
  label?: string;
}
