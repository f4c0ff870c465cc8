import { Tokenizer, TokenType } from '@streamparser/json';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';

const MARKS = '{}[]:,';

/** A long id would be rounded. */
class LiteralTokenizer extends Tokenizer {
  protected override parseNumber(literal: string): number {
    return literal as unknown as number;
  }
}

/** The items of a JSON array, each as a line of JSON Lines. Objects that follow one another are taken too. */
export async function* jsonItems(path: string, texts: AsyncIterable<string>): AsyncGenerator<string[]> {
  const tokenizer = new LiteralTokenizer();
  const items: string[] = [];
  let item = '';
  let [count, depth, pending] = [0, 0, 0];
  let inArray = false;
  let afterValue = false;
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
    count++;
  };

  for await (const text of texts) {
    pending += text.length;
    if (pending > MAX_ROW_BYTES)
      throw fault(`the item is over ${ROW_LIMIT}; the file should be an array of rows`);
    tokenizer.write(text);
    if (items.length > 0) yield items.splice(0);
  }
  tokenizer.end();
  if (depth > 0 || inArray) throw fault('not valid JSON: the file is cut short');
}
