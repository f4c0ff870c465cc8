import { show } from '../arguments.js';
import { findColumn, type Heading, missingColumn, plainName, requireColumn } from './columns.js';
import { invalidData } from './file-errors.js';
import type { Emit, RecordParser, TableOptions } from './record-parser.js';

type JsonObject = Record<string, unknown>;

/** The value under `key`, or under the same name in another case. */
function lookUp(object: JsonObject, key: string): unknown {
  if (Object.hasOwn(object, key)) return object[key];
  const respelt = Object.keys(object).find((other) => plainName(other) === plainName(key));
  return respelt === undefined ? undefined : object[respelt];
}

/** Or what is wrong with the line. */
function objectIn(json: string): JsonObject | string {
  const expected = 'expected one whole JSON object on each line';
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

  constructor(
    private readonly path: string,
    private readonly options: TableOptions,
    private readonly emit: Emit,
  ) {}

  get columns(): string[] {
    return [...this.keys];
  }

  push(raw: string, line: number): void {
    const json = raw.trim();
    if (json === '') return;
    const object = objectIn(json);
    if (typeof object === 'string') {
      if (this.textColumn === undefined) throw invalidData(this.path, line, object);
      this.emit('', undefined, line, JSON.stringify({ [this.textColumn]: json }), object);
      return;
    }
    const fresh = Object.keys(object).filter((key) => !this.keys.has(key));
    for (const key of fresh) this.keys.add(key);
    this.textColumn ??= fresh[requireColumn(this.heading(fresh, line), 'text', this.options.textColumn)];
    if (fresh.length > 0 && this.options.labels !== false) this.findLabel(fresh, line);

    const keys = this.labelColumn === undefined ? [this.textColumn] : [this.textColumn, this.labelColumn];
    const values = keys.map((key) => lookUp(object, key));
    const nested = values.findIndex((value) => typeof value === 'object' && value !== null);
    let fault: string | undefined;
    if (nested >= 0)
      fault = `${show(keys[nested])} should hold a string or a number, found ${show(values[nested])}`;
    if (values[0] === undefined)
      fault = `the row has no ${show(this.textColumn)}; use null for a missing text`;
    const [text, label] = fault ? [''] : values.map((value) => String(value ?? ''));
    this.emit(text, label, line, json, fault);
  }

  end(): void {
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

  private findLabel(fresh: string[], line: number): void {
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
