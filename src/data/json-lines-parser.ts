import { show } from '../arguments.js';
import { findColumn, type Heading, missingColumn, plainName, requireColumn } from './columns.js';
import { invalidData, MAX_ROW_BYTES } from './file-errors.js';
import { jsonMembers } from './json-members.js';
import type { Emit, RecordParser, TableOptions } from './record-parser.js';

type JsonObject = Record<string, unknown>;

/** After so many rows with no text, it is the file that is wrong and not its first rows. */
const MOST_HELD = 100;

export const isNested = (value: unknown): boolean => typeof value === 'object' && value !== null;

const notPlain = (key: string, value: unknown): string =>
  `${show(key)} should hold a string or a number, found ${show(value)}`;

/** The value under `key`, or under the same name in another case. */
function lookUp(object: JsonObject, key: string): unknown {
  if (Object.hasOwn(object, key)) return object[key];
  const respelt = Object.keys(object).find((other) => plainName(other) === plainName(key));
  return respelt === undefined ? undefined : object[respelt];
}

/** Or what is wrong with the line. */
function objectIn(json: string, where: string): JsonObject | string {
  const expected = `expected one whole JSON object ${where}`;
  try {
    const value = JSON.parse(json);
    return json[0] === '{' ? value : `${expected}, found ${json[0] === '[' ? 'an array' : show(value)}`;
  } catch {
    return `not valid JSON: ${expected}, found ${show(json)}`;
  }
}

/** One object a line. Any row may bring a new key, so the label column can turn up late. */
export class JsonLinesParser implements RecordParser {
  textColumn: string | undefined;
  labelColumn: string | undefined;
  private readonly keys = new Set<string>();
  /** Bad first rows wait for one that shows the text's key. */
  private held: { json: string; line: number; fault: Error }[] = [];

  constructor(
    private readonly path: string,
    /** Where a message says that objects belong. */
    private readonly where: string,
    private readonly options: TableOptions,
    private readonly emit: Emit,
  ) {}

  get columns(): string[] {
    return [...this.keys];
  }

  declare(columns: string[]): void {
    this.textColumn = columns[requireColumn(this.heading(columns), 'text', this.options.textColumn)];
    this.addKeys(columns);
  }

  push(raw: string, line: number): void {
    const json = raw.trim();
    if (json === '') return;
    const object = objectIn(json, this.where);
    if (this.textColumn === undefined) {
      const found = this.textKeyOf(object, line);
      if (typeof found !== 'string') {
        const size = this.held.reduce((sum, each) => sum + each.json.length, json.length);
        this.held.push({ json, line, fault: found });
        if (!this.options.keepsFaults || this.held.length >= MOST_HELD || size > MAX_ROW_BYTES)
          throw this.held[0].fault;
        return;
      }
      this.textColumn = found;
      for (const each of this.held.splice(0)) this.push(each.json, each.line);
    }
    if (typeof object === 'string') {
      this.emit('', undefined, line, JSON.stringify({ [this.textColumn]: json }), object);
      return;
    }
    if (Object.keys(object).some((key) => !this.keys.has(key))) {
      // An object's own order puts keys such as "2024" first.
      this.addKeys(
        jsonMembers(json).map(([key]) => key),
        line,
      );
    }

    const keys = this.labelColumn === undefined ? [this.textColumn] : [this.textColumn, this.labelColumn];
    const values = keys.map((key) => lookUp(object, key));
    const nested = values.findIndex(isNested);
    let fault: string | undefined;
    if (nested >= 0) fault = notPlain(keys[nested], values[nested]);
    if (values[0] === undefined)
      fault = `the row has no ${show(this.textColumn)}; use null for a missing text`;
    const [text, label] = fault ? [''] : values.map((value) => String(value ?? ''));
    this.emit(text, label, line, json, fault);
  }

  end(): void {
    if (this.held.length > 0) throw this.held[0].fault;
    const { labelColumn, labels } = this.options;
    if (
      labelColumn !== undefined &&
      !this.options.labelsOptional &&
      labels !== false &&
      this.labelColumn === undefined &&
      this.keys.size > 0
    ) {
      throw missingColumn(this.heading(this.columns), 'label', labelColumn);
    }
  }

  private heading(names: string[], line?: number): Heading {
    return { path: this.path, line, names };
  }

  /** Or why this row does not show it. */
  private textKeyOf(object: JsonObject | string, line: number): string | Error {
    if (typeof object === 'string') return invalidData(this.path, line, object);
    const heading = this.heading(Object.keys(object), line);
    const found = findColumn(heading, 'text', this.options.textColumn);
    if (found === undefined) return missingColumn(heading, 'text', this.options.textColumn);
    const key = heading.names[found];
    return isNested(object[key]) ? invalidData(this.path, line, notPlain(key, object[key])) : key;
  }

  private addKeys(names: string[], line?: number): void {
    const fresh = [...new Set(names)].filter((key) => !this.keys.has(key));
    for (const key of fresh) this.keys.add(key);
    if (this.options.labels !== false) this.findLabel(fresh, line);
  }

  private findLabel(fresh: string[], line?: number): void {
    const known = this.labelColumn;
    const rivals =
      known === undefined ? fresh : [known, ...fresh.filter((key) => plainName(key) !== plainName(known))];
    const names = rivals.filter((key) => key !== this.textColumn);
    const found = findColumn(this.heading(names, line), 'label', this.options.labelColumn);
    if (found === undefined) return;
    if (known !== undefined && names[found] !== known) {
      const problem = `the label could be in ${show(known)} or ${show(names[found])}; choose with --label-column`;
      throw invalidData(this.path, line, problem);
    }
    this.labelColumn = names[found];
  }
}
