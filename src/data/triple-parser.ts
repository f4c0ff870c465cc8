import { show } from '../arguments.js';
import { ASPECT_FORMAT_COLUMNS } from './aspect-columns.js';
import { invalidData } from './file-errors.js';
import type { Emit, RecordParser } from './record-parser.js';

export const PLACEHOLDER = '$T$';

const POLARITIES = new Map([
  ['-1', 'negative'],
  ['0', 'neutral'],
  ['1', 'positive'],
  ['conflict', ''],
]);
const BRACKETS: Record<string, string> = { LRB: '(', RRB: ')', LSB: '[', RSB: ']', LCB: '{', RCB: '}' };
const HAN_ENDS = /\p{Script=Han} $/u;
const HAN_STARTS = /^ ?\p{Script=Han}/u;

/** These files come tokenised, with names for brackets and a space after each Chinese character. */
function asWritten(text: string): string {
  return text
    .replace(/-([LR][RSC]B)-/g, (_, name) => BRACKETS[name])
    .replace(/(?<=\p{Script=Han}) (?=\p{Script=Han})/gu, '');
}

/** Three lines a record: a sentence with `$T$` in the aspect's place, the aspect, and its label. */
export function tripleParser(path: string, emit: Emit): RecordParser {
  let held: string[] = [];
  let first = 0;
  const cutShort = (): Error =>
    invalidData(
      path,
      first,
      `the sentence with ${PLACEHOLDER} needs a line for its aspect and one for its label`,
    );

  function flush([sentence, term, polarity]: string[]): void {
    const aspect = asWritten(term);
    const at = sentence.indexOf(PLACEHOLDER);
    let [before, after] = [sentence.slice(0, at), sentence.slice(at + PLACEHOLDER.length)].map((part) =>
      asWritten(part.split(PLACEHOLDER).join(term)),
    );
    if (HAN_ENDS.test(before) && HAN_STARTS.test(aspect)) before = before.trimEnd();
    if (HAN_ENDS.test(`${aspect} `) && HAN_STARTS.test(after)) after = after.trimStart();
    const [text, label] = [before + aspect + after, POLARITIES.get(polarity) ?? polarity.toLowerCase()];
    emit(text, label, first, [text, aspect, `${before.length}`, `${before.length + aspect.length}`, label]);
  }

  return {
    columns: ASPECT_FORMAT_COLUMNS,
    textColumn: 'text',
    labelColumn: 'label',
    push(raw, line) {
      const text = raw.trim();
      if (text === '') return;
      if (held.length > 0 && text.includes(PLACEHOLDER)) throw cutShort();
      if (held.length === 0 && !text.includes(PLACEHOLDER))
        throw invalidData(path, line, `expected a sentence with ${PLACEHOLDER} in it, found ${show(text)}`);
      if (held.length === 0) first = line;
      if (held.push(text) < 3) return;
      flush(held);
      held = [];
    },
    end() {
      if (held.length > 0) throw cutShort();
    },
  };
}
