import Papa from 'papaparse';
import { withoutEnding } from './read-lines.js';

export interface Split {
  cells: string[];
  /** `open`: a quoted cell runs on past the end. `stray`: there is a quote that no CSV writer would put there. */
  quotes: 'sound' | 'open' | 'stray';
}

/**
 * Splits one row into cells. Papa Parse reads rows several times faster than csv-parse, but on a whole
 * file it runs on into later rows after a stray quote, and knows neither line numbers nor mixed endings.
 */
export class CellSplitter {
  private readonly parsers: Papa.Parser[];

  constructor(readonly delimiter: string) {
    this.parsers = (['\n', '\r\n'] as const).map((newline) => new Papa.Parser({ delimiter, newline }));
  }

  split(row: string): Split {
    if (!row.includes('"')) return { cells: this.splitAtEveryDelimiter(row), quotes: 'sound' };
    // A row that has a usual ending is read in place, which saves copying it.
    const ended = row.endsWith('\n') ? row : `${withoutEnding(row)}\n`;
    const parser = this.parsers[Number(ended.endsWith('\r\n'))];
    const { data, errors }: Papa.ParseResult<string[]> = parser.parse(ended, 0, false);
    if (errors.length === 0) return { cells: data[0], quotes: 'sound' };
    return { cells: data[0], quotes: errors[0].code === 'MissingQuotes' ? 'open' : 'stray' };
  }

  splitAtEveryDelimiter(line: string): string[] {
    return withoutEnding(line).split(this.delimiter);
  }

  /** For a line with stray quotes: they stay in the text, and only soundly quoted cells lose theirs. */
  splitKeepingStrays(line: string): string[] {
    return this.splitAtEveryDelimiter(line).map((cell) => {
      const { cells, quotes } = this.split(cell);
      return quotes === 'sound' ? cells[0] : cell;
    });
  }
}
