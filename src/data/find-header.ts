import { CellSplitter } from './cell-splitter.js';
import { matchColumns, missingColumn } from './columns.js';

/** How far down a header is looked for, below titles and notes. */
const MAX_TITLE_LINES = 20;

interface Candidate {
  /** Counting from 0. */
  index: number;
  delimiter: string;
  names: string[];
  /** How many of the names are not blank. */
  filled: number;
  hasText: boolean;
}

/** A line as it splits best: so that it names the text column, and then into the most cells. */
function candidate(text: string, index: number, delimiters: string[], wanted?: string): Candidate {
  const readings = delimiters.map((delimiter) => {
    const names = new CellSplitter(delimiter).split(text).cells;
    const filled = names.filter((name) => name.trim() !== '').length;
    return { index, delimiter, names, filled, hasText: matchColumns(names, 'text', wanted).length > 0 };
  });
  return readings.sort((a, b) => Number(b.hasText) - Number(a.hasText) || b.names.length - a.names.length)[0];
}

/** Finds the header and the delimiter of a CSV or TSV file: the first line that names a text column. */
export class HeaderFinder {
  private readonly seen: Candidate[] = [];
  private readonly delimiters: string[];
  private found: Candidate | undefined;

  constructor(
    private readonly path: string,
    usualDelimiter: string,
    private readonly wanted: string | undefined,
  ) {
    this.delimiters = [...new Set([usualDelimiter, ',', ';', '\t', '|'])];
  }

  /** Answers once enough lines have been seen. */
  push(text: string): Candidate | undefined {
    const next = candidate(text, this.seen.length, this.delimiters, this.wanted);
    if (this.found ? this.displaces(next, this.found) : next.hasText && this.followsOnlyTitles(next))
      this.found = next;
    this.seen.push(next);
    return this.seen.length > MAX_TITLE_LINES ? this.end(true) : undefined;
  }

  /** Answers from the lines seen so far, if a row follows the header: a slow pipe must not wait for more. */
  settle(): Candidate | undefined {
    return this.found && this.hasRowBelow(this.found) ? this.found : undefined;
  }

  /** Gives nothing for a blank file. */
  end(required = false): Candidate | undefined {
    if (this.found) return this.found;
    const { index, names, filled } = this.seen.toSorted((a, b) => b.filled - a.filled)[0] ?? {};
    if (!filled && !required) return undefined;
    const hint = ', or add a header if the file has none';
    throw missingColumn({ path: this.path, line: index + 1, names }, 'text', this.wanted, hint);
  }

  private hasRowBelow({ index }: Candidate): boolean {
    return this.seen.slice(index + 1).some(({ filled }) => filled > 0);
  }

  /** A title such as "Reviews" reads like a header too, until a wider one turns up below it. */
  private displaces(next: Candidate, found: Candidate): boolean {
    if (next.filled <= found.filled) return false;
    if (this.hasRowBelow(found)) return next.hasText && found.filled === 1;
    return next.hasText || matchColumns(next.names, 'label').length > 0;
  }

  /** A data row may hold the word "review"; taking it for the header would drop the rows above it. */
  private followsOnlyTitles({ names, filled }: Candidate): boolean {
    if (matchColumns(names, 'label').length > 0) return true;
    const sinceBlank = this.seen.slice(this.seen.findLastIndex((above) => above.filled === 0) + 1);
    return sinceBlank.every((above) => above.filled < Math.max(filled, 2));
  }
}
