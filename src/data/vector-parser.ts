import { show } from '../arguments.js';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';

export interface WordVectors {
  words: string[];
  width: number;
  /** One row of `width` values for each word. */
  values: Float32Array;
}

/** `rank` is the word's place in the file, from 0. Most files list the commonest words first. */
export type KeepWord = (word: string, rank: number) => boolean;

const MAX_WIDTH = 65_536;
const NEWLINE = 10;
const SPACE = 32;

/** Also true of what only spells a non-finite value, so that it is reported as a value and not as a word. */
const isNumeric = (field: string): boolean =>
  !Number.isNaN(Number(field)) || /^[+-]?(nan|inf(inity)?)$/i.test(field);

/** Only ASCII separates: Unicode spaces are words in fastText's files. */
const fieldsOf = (line: string): string[] => line.match(/[^\0- ]+/g) ?? [];

function countFields(line: Buffer): number {
  let count = 0;
  let inField = 0;
  for (let i = 0; i < line.length; i++) {
    const filled = (SPACE - line[i]) >>> 31;
    count += filled & ~inField;
    inField = filled;
  }
  return count;
}

/** Parses GloVe and word2vec files as bytes, so that a row which is not kept is never decoded or parsed. */
export class VectorParser {
  private readonly words = new Set<string>();
  private values = new Float32Array(0);
  private width = 0;
  /** The number of rows that the header announces, if there is one. */
  private announced: number | undefined;
  private rank = 0;
  private line = 0;
  private rest: Buffer = Buffer.alloc(0);

  constructor(
    private readonly path: string,
    private readonly binary: boolean,
    private readonly keep: KeepWord,
  ) {}

  push(chunk: Buffer): void {
    let bytes: Buffer = Buffer.concat([this.rest, chunk]);
    for (;;) {
      const used = this.binary && this.width > 0 ? this.takeBinaryRow(bytes) : this.takeLine(bytes);
      if (used === 0) break;
      bytes = bytes.subarray(used);
    }
    if (bytes.length > MAX_ROW_BYTES) throw this.fault(`the next row is over ${ROW_LIMIT}`);
    this.rest = bytes;
  }

  end(): WordVectors {
    if (!this.binary) this.push(Buffer.of(NEWLINE));
    const { path, announced, rank, width } = this;
    if (announced !== undefined && (rank !== announced || countFields(this.rest) > 0)) {
      const problem = rank < announced ? `is cut short after ${rank}` : 'holds more';
      throw invalidData(path, undefined, `the header announces ${announced} words, but the file ${problem}`);
    }
    if (width === 0) throw invalidData(path, undefined, 'the file holds no word vectors');
    return { words: [...this.words], width, values: this.values.slice(0, this.words.size * width) };
  }

  private fault(problem: string): Error {
    if (!this.binary) return invalidData(this.path, this.line || undefined, problem);
    return invalidData(this.path, undefined, this.width > 0 ? `word ${this.rank + 1}: ${problem}` : problem);
  }

  /** Like `takeBinaryRow`, gives the number of bytes used, or 0 if the row is not whole yet. */
  private takeLine(bytes: Buffer): number {
    const end = bytes.indexOf(NEWLINE);
    if (end < 0) return 0;
    const marked = this.line++ === 0 && bytes.toString('utf8', 0, 3) === '\uFEFF';
    const line = bytes.subarray(marked ? 3 : 0, end);
    const count = countFields(line);
    if (count > 0 && this.width === 0 && this.takeHeader(fieldsOf(line.toString()))) return end + 1;
    if (count > 0) this.takeTextRow(line, count);
    return end + 1;
  }

  /** Learns the width from the first line, and says whether that is a header rather than a row. */
  private takeHeader(fields: string[]): boolean {
    const isHeader = fields.length === 2 && fields.every((field) => /^\d+$/.test(field));
    if (this.binary && !isHeader) {
      throw this.fault(
        'not word2vec binary: the header is missing (for a fastText model, use its .vec file)',
      );
    }
    if (isHeader) [this.announced, this.width] = fields.map(Number);
    else this.width = fields.length - 1 - fields.findLastIndex((field, i) => i === 0 || !isNumeric(field));
    if (this.width < 1 || this.width > MAX_WIDTH) {
      throw this.fault(
        `expected a word and 1 to ${MAX_WIDTH} numbers in UTF-8, found ${show(fields.join(' '))}`,
      );
    }
    return isHeader;
  }

  private takeTextRow(line: Buffer, count: number): void {
    const { width } = this;
    const split = (): string[] => fieldsOf(line.toString());
    let word: string;
    if (count === width + 1 && line[0] > SPACE) {
      word = line.toString(
        'utf8',
        0,
        line.findIndex((byte) => byte <= SPACE),
      );
    } else {
      // GloVe has words with spaces in them, and some files have a space as a word.
      const parts = split().slice(0, -width);
      const ragged = parts.length > 1 ? parts.slice(1).some(isNumeric) : count < width || line[0] > SPACE;
      if (ragged) throw this.fault(`expected a word and ${width} numbers, found ${count - 1}`);
      word = parts.join(' ');
    }
    let fields: string[] | undefined;
    this.takeRow(word, (i) => {
      fields ??= split();
      return Number(fields[count - width + i]);
    });
  }

  private takeBinaryRow(bytes: Buffer): number {
    const start = bytes.indexOf(SPACE) + 1;
    const end = start + 4 * this.width;
    if (start === 0 || end > bytes.length) return 0;
    // Some writers end each vector with a newline, and some do not.
    const word = bytes.toString('utf8', bytes[0] === NEWLINE ? 1 : 0, start - 1);
    this.takeRow(word, (i) => bytes.readFloatLE(start + 4 * i));
    return end;
  }

  private takeRow(word: string, valueAt: (i: number) => number): void {
    if (word !== '' && !this.words.has(word) && this.keep(word, this.rank)) {
      const offset = this.words.size * this.width;
      if (offset === this.values.length) {
        const grown = new Float32Array(2 * offset + this.width);
        grown.set(this.values);
        this.values = grown;
      }
      for (let i = 0; i < this.width; i++) {
        this.values[offset + i] = valueAt(i);
        if (!Number.isFinite(this.values[offset + i])) {
          throw this.fault(`value ${i + 1} of ${show(word)} is not a finite number`);
        }
      }
      this.words.add(word);
    }
    this.rank++;
  }
}
