import { CellSplitter } from './cell-splitter.js';
import { findColumn, requireColumn } from './columns.js';
import { HeaderFinder } from './find-header.js';
import { withoutEnding } from './read-lines.js';
import type { Emit, RecordParser, TableOptions } from './record-parser.js';
import { RowAssembler } from './row-assembler.js';

const isBlank = (cell: string): boolean => cell.trim() === '';

/** CSV and TSV: a header, then rows of as many cells. */
export class DelimitedParser implements RecordParser {
  columns: string[] = [];
  textColumn: string | undefined;
  labelColumn: string | undefined;
  private readonly finder: HeaderFinder;
  /** The lines that came while the header was being looked for. */
  private readonly held: string[] = [];
  private rows: RowAssembler | undefined;
  /** For a file typed with a space after each delimiter, where a quote after that space opens a cell. */
  private spaced: CellSplitter | undefined;
  private delimiter = '';
  private textAt = -1;
  private labelAt: number | undefined;

  constructor(
    private readonly path: string,
    usualDelimiter: string,
    private readonly options: TableOptions,
    private readonly emit: Emit,
  ) {
    this.finder = new HeaderFinder(path, usualDelimiter, options.textColumn);
  }

  push(text: string, line: number): void {
    if (this.rows) {
      this.rows.push(text, line);
    } else {
      this.held.push(text);
      this.start(this.finder.push(text));
    }
  }

  pause(): void {
    if (!this.rows) this.start(this.finder.settle());
  }

  end(): void {
    if (!this.rows) this.start(this.finder.end());
    this.rows?.end();
  }

  private start(header: { index: number; delimiter: string } | undefined): void {
    if (!header) return;
    const spaced = new CellSplitter(`${header.delimiter} `);
    if (this.held[header.index].includes(spaced.delimiter)) this.spaced = spaced;
    const rows = new RowAssembler(this.path, header.delimiter, (cells, line, raw) => {
      if (rows.width > 0) this.takeRow(cells, line, raw);
      else this.takeHeader(cells, line);
      rows.width = this.columns.length;
    });
    this.rows = rows;
    this.delimiter = header.delimiter;
    for (let i = header.index; i < this.held.length; i++) rows.push(this.held[i], i + 1);
  }

  private takeHeader(names: string[], line: number): void {
    const { textColumn, labelColumn, labels } = this.options;
    this.columns = names;
    this.textAt = requireColumn({ path: this.path, line, names }, 'text', textColumn);
    this.textColumn = names[this.textAt];
    if (labels === false) return;
    const find = labelColumn === undefined || this.options.labelsOptional ? findColumn : requireColumn;
    this.labelAt = find({ path: this.path, line, names }, 'label', labelColumn);
    if (this.labelAt !== undefined) this.labelColumn = names[this.labelAt];
  }

  private takeRow(split: string[], line: number, raw: string): void {
    // In a file of one column, `""` is how a writer tells an empty text from a blank line.
    if (split.every(isBlank) && !(this.columns.length === 1 && raw.includes('"'))) return;
    const cells = this.splitSpaced(raw) ?? this.fit(split, raw);
    if (cells) {
      this.emit(
        cells[this.textAt],
        this.labelAt === undefined ? undefined : cells[this.labelAt],
        line,
        cells,
      );
      return;
    }
    // The last column takes what is left over, so that nothing is lost.
    const width = this.columns.length;
    const kept = this.columns.map((_, i) =>
      i + 1 < width ? (split[i] ?? '') : split.slice(i).join(this.delimiter),
    );
    const count = `the header has ${width} cells and this row has ${split.length}`;
    this.emit(
      '',
      undefined,
      line,
      kept,
      `${count}; a cell with a delimiter or a line break in it needs quotes`,
    );
  }

  private splitSpaced(raw: string): string[] | undefined {
    if (!this.spaced || !raw.includes(`${this.spaced.delimiter}"`)) return undefined;
    const { cells, quotes } = this.spaced.split(raw);
    return quotes === 'sound' && cells.length === this.columns.length ? cells : undefined;
  }

  /** Forgives a row of the wrong length only where no cell can have slid into another column. */
  private fit(cells: string[], raw: string): string[] | undefined {
    const width = this.columns.length;
    if (cells.length === width) return cells;
    if (width === 1) return [withoutEnding(raw)];
    const unmatched = cells.length > width ? cells.slice(width) : this.columns.slice(cells.length);
    return unmatched.every(isBlank) ? this.columns.map((_, i) => cells[i] ?? '') : undefined;
  }
}
