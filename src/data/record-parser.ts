import type { ReadOptions } from './file-options.js';

export interface TableOptions extends ReadOptions {
  /** False when only texts are wanted, so that doubt about the label column is no obstacle. */
  labels?: boolean;
  /** The file may lack `labelColumn`, as one of several may. */
  labelsOptional?: boolean;
  /** A row that cannot be read becomes a record with a `fault`, and is no error. */
  keepsFaults?: boolean;
}

export interface TableRecord {
  /** Empty where the cell is empty or null. */
  text: string;
  /** Trimmed, and never empty. */
  label: string | undefined;
  /** Where the record starts, counting from 1. */
  line: number;
  /** The record as it came, for writing out again: its cells, or its line of JSON. */
  source: readonly string[] | string;
  /** Why it has no text. */
  fault?: string;
}

/** What a format implements. It is given every line in turn, and hands each finished record to its `Emit`. */
export interface RecordParser {
  readonly columns: readonly string[];
  readonly textColumn: string | undefined;
  readonly labelColumn: string | undefined;
  /** For a file that names its columns apart from its rows, of which it may have none. */
  declare?(columns: string[]): void;
  push(text: string, line: number): void;
  /** No more lines are at hand for now, so a record must not be held back for them. */
  pause?(): void;
  end(): void;
}

export type Emit = (
  text: string,
  label: string | undefined,
  line: number,
  source: TableRecord['source'],
  fault?: string,
) => void;
