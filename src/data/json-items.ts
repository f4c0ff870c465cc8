import { Tokenizer, TokenType } from '@streamparser/json';
import { matchColumns } from './columns.js';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';
import { isNested } from './json-lines-parser.js';

const MARKS = '{}[]:,';

class LiteralTokenizer extends Tokenizer {
  constructor() {
    super();
    // The library decodes a string in pieces, and has no option to keep a U+FEFF that starts one.
    const { bufferedString } = this as unknown as { bufferedString: { decoder: unknown } };
    bufferedString.decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  }

  /** A long id would be rounded. */
  protected override parseNumber(literal: string): number {
    return literal as unknown as number;
  }
}

/** Whether a file's only object holds the rows, as `{"reviews": [...]}` does, and is not one itself. */
function wrapsRows(json: string, textColumn: string | undefined): boolean {
  let object: Record<string, unknown>;
  try {
    object = JSON.parse(json);
  } catch {
    return false;
  }
  if (json[0] !== '{') return false;
  const values = Object.values(object);
  const hasText = matchColumns(Object.keys(object), 'text', textColumn).some((at) => !isNested(values[at]));
  return values.some((value) => (hasText ? Array.isArray(value) && value.some(isNested) : isNested(value)));
}

/** The items of a JSON array, each as a line of JSON Lines. Objects that follow one another are taken too. */
export async function* jsonItems(
  path: string,
  texts: AsyncIterable<string>,
  textColumn?: string,
): AsyncGenerator<string[]> {
  const tokenizer = new LiteralTokenizer();
  const items: string[] = [];
  let item = '';
  let [count, depth, pending] = [0, 0, 0];
  let inArray = false;
  let afterValue = false;
  /** Whether all that has come is one value outside any array. */
  let isLone = false;
  const fault = (problem: string): Error => invalidData(path, count + 1, problem);

  tokenizer.onError = ({ message }) => {
    throw fault(`not valid JSON: ${message.replace(/ at (chunk )?position.*| in state.*/s, '')}`);
  };
  tokenizer.onToken = ({ token, value }) => {
    const mark = MARKS[token];
    if (depth === 0 && (mark === ',' || mark === (inArray ? ']' : '['))) {
      inArray = mark === ',' ? inArray : !inArray;
      return;
    }
    if (mark === '{' || mark === '[') depth++;
    if (mark === '}' || mark === ']') depth--;
    if (depth < 0) throw fault(`not valid JSON: ${mark} closes nothing`);
    // The space keeps two values with no comma between them from reading as one.
    item += mark ?? (afterValue ? ' ' : '') + (token === TokenType.STRING ? JSON.stringify(value) : value);
    afterValue = mark === undefined;
    if (depth > 0) return;
    items.push(token === TokenType.STRING ? `{"text":${item}}` : item);
    [item, afterValue, pending] = ['', false, 0];
    isLone = ++count === 1 && !inArray;
  };

  for await (const text of texts) {
    pending += text.length;
    if (pending > MAX_ROW_BYTES)
      throw fault(`the item is over ${ROW_LIMIT}; the file should be an array of rows`);
    tokenizer.write(text);
    if (items.length > 0 && !isLone) yield items.splice(0);
  }
  tokenizer.end();
  if (depth > 0 || inArray) throw fault('not valid JSON: the file is cut short');
  if (isLone && wrapsRows(items[0], textColumn))
    throw invalidData(
      path,
      undefined,
      'the file must be an array of rows, and is one object; save just the array of rows',
    );
  if (items.length > 0) yield items;
}
