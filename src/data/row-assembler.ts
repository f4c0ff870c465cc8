import { CellSplitter } from './cell-splitter.js';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';

/** Cells that mark a line as a row of its own rather than prose: ids and ratings, and labels. */
const NUMBER = /^\s*-?\d[\d.]*\s*$/;
const LABEL = /^\s*(pos(itive)?|neg(ative)?|neutral|true|false)\s*$/i;

/** Joins the lines of a CSV or TSV file into rows, and keeps a stray quote from taking in later rows. */
export class RowAssembler {
  /** The number of columns, once the header is known. */
  width = 0;
  private readonly splitter: CellSplitter;
  /** The lines so far of a row whose quoted cell is still open. */
  private open: { lines: string[]; line: number; bytes: number } | undefined;
  /** A program that has quoted its header, or one cell because it had to, has most likely escaped every quote. */
  private seenQuoting = false;
  /** Whether the header has a space after its delimiters, as prose has after its commas. */
  private isSpaced = false;

  constructor(
    private readonly path: string,
    delimiter: string,
    private readonly emit: (cells: string[], line: number, raw: string) => void,
  ) {
    this.splitter = new CellSplitter(delimiter);
  }

  push(text: string, line: number): void {
    if (this.open) {
      this.continueRow(this.open, text);
      return;
    }
    if (this.width === 0) this.isSpaced = text.includes(`${this.splitter.delimiter} `);
    const { cells, quotes } = this.splitter.split(text);
    if (quotes === 'open') {
      this.open = { lines: [text], line, bytes: Buffer.byteLength(text) };
    } else if (quotes === 'stray') {
      this.emit(this.splitter.splitKeepingStrays(text), line, text);
    } else {
      this.seenQuoting ||=
        (this.width === 0 && text[0] === '"') || cells.some((cell) => cell.includes(this.splitter.delimiter));
      this.emit(cells, line, text);
    }
  }

  end(): void {
    while (this.open) this.giveUp(this.open, 'is never closed');
  }

  private continueRow(open: NonNullable<typeof this.open>, text: string): void {
    open.lines.push(text);
    open.bytes += Buffer.byteLength(text);
    // Reading just the new line, as the rest of a quoted cell, keeps a cell of many lines linear.
    const quotes = text.includes('"') ? this.splitter.split(`"${text}`).quotes : 'open';
    const last = open.line + open.lines.length - 1;
    if (open.bytes > MAX_ROW_BYTES) {
      this.giveUp(open, `is not closed within ${ROW_LIMIT}`);
    } else if (quotes === 'stray') {
      this.giveUp(open, `is not closed properly by line ${last}`);
    } else if (quotes === 'sound' && this.lookLikeRows(open.lines)) {
      this.giveUp(open, `takes in the rows down to line ${last}`);
    } else if (quotes === 'sound') {
      const raw = open.lines.join('');
      this.open = undefined;
      this.seenQuoting = true;
      this.emit(this.splitter.split(raw).cells, open.line, raw);
    }
  }

  /** Two stray quotes can pair up into valid CSV; what lies between them gives it away. */
  private lookLikeRows(lines: string[]): boolean {
    const rows = lines
      .filter((text) => text.trim() !== '')
      .map((text) => this.splitter.splitAtEveryDelimiter(text));
    if (this.width < 2 || rows.some((cells) => cells.length !== this.width)) return false;
    // Prose has commas in it, but hardly ever tabs.
    if (this.splitter.delimiter === '\t' && !this.seenQuoting) return true;
    if (rows.length < (this.seenQuoting ? 3 : 2)) return false;
    if (!this.isSpaced && rows.some((cells) => cells.slice(1).some((cell) => cell[0] === ' '))) return false;
    const hasColumnOf = (mark: RegExp): boolean =>
      rows[0].some((_, i) => rows.every((cells) => mark.test(cells[i])));
    if (hasColumnOf(LABEL)) return true;
    const isNumberedList = rows.slice(1).every(([first], i) => Number(first) === i + 1);
    // One number that starts a line says little, as in "10,000 uses", unless the quote may be an inch mark.
    const isTelling = rows.length > 2 || /\d"/.test(lines[lines.length - 1]);
    return !isNumberedList && isTelling && hasColumnOf(NUMBER);
  }

  /** Much TSV is written with no quoting at all, so there the quote is text. Elsewhere it is a fault. */
  private giveUp({ lines, line }: NonNullable<typeof this.open>, problem: string): void {
    const cells = this.splitter.splitKeepingStrays(lines[0]);
    if (this.splitter.delimiter !== '\t' || this.seenQuoting || cells.length !== this.width) {
      const fix = 'put a cell with quotes in it between quotes, and double those inside';
      throw invalidData(this.path, line, `the quote that opens here ${problem}; ${fix}`);
    }
    this.open = undefined;
    this.emit(cells, line, lines[0]);
    for (let i = 1; i < lines.length; i++) this.push(lines[i], line + i);
  }
}
