import { show } from '../arguments.js';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';
import type { Emit, RecordParser } from './record-parser.js';

const FIELDS = [
  'unique_id',
  'asin',
  'product_name',
  'product_type',
  'helpful',
  'rating',
  'title',
  'date',
  'reviewer',
  'reviewer_location',
  'review_text',
];
const TAG = new RegExp(`^<(/?)(review|${FIELDS.join('|')})>$`);
const LABEL = '#label#:';
/** A count far above any review's would only fill memory. */
const MOST_REPEATS = 1000;

/** The data set's own rule. */
function polarityOf(rating: string): string | undefined {
  if (!/^\d(\.0)?$/.test(rating)) return rating;
  return Number(rating) === 3 ? undefined : Number(rating) > 3 ? 'positive' : 'negative';
}

/**
 * The two formats of Blitzer, Dredze and Pereira's reviews. The raw one only looks like XML: each tag has a line to
 * itself, and nothing is escaped. The processed one has a line of `term:count` for each review, in no order.
 */
export function blitzerParser(path: string, emit: Emit): RecordParser {
  let raw: boolean | undefined;
  let review: { line: number; size: number; fields: Map<string, string[]> } | undefined;
  let field: { name: string; line: number } | undefined;

  function takeCounts(counts: string, line: number): void {
    const [terms, label = ''] = counts.split(LABEL);
    const words = terms.split(/\s+/).flatMap((each) => {
      if (each === '') return [];
      const [, term, count] = each.match(/^(.+):(\d+)$/) ?? [];
      if (term === undefined || Number(count) > MOST_REPEATS)
        throw invalidData(path, line, `expected <review>, or term:count, found ${show(each)}`);
      return new Array<string>(Number(count)).fill(term.replaceAll('_', ' '));
    });
    const text = words.join(' ');
    emit(text, polarityOf(label), line, [text, label]);
  }

  function takeRaw(text: string, line: number): void {
    const [, closing, name] = text.match(TAG) ?? [];
    const unclosed = (tag: string, opened: number): Error =>
      invalidData(path, opened, `the <${tag}> that opens here is not closed before ${text} on line ${line}`);
    if (field && review && !(closing && name === field.name)) {
      if (name === 'review') throw unclosed(field.name, field.line);
      review.size += text.length;
      if (review.size > MAX_ROW_BYTES)
        throw invalidData(path, review.line, `the review is over ${ROW_LIMIT}`);
      review.fields.get(field.name)?.push(text);
      return;
    }
    if (name === undefined) return;
    if (!review) {
      if (text !== '<review>') throw invalidData(path, line, `expected <review>, found ${text}`);
      review = { line, size: 0, fields: new Map() };
    } else if (!closing) {
      // A second text is another review's.
      if (name === 'review' || (name === 'review_text' && review.fields.has(name)))
        throw unclosed('review', review.line);
      field = { name, line };
      review.fields.set(name, []);
    } else if (name === 'review') {
      const cells = FIELDS.map((each) => review?.fields.get(each)?.join('\n').trim() ?? '');
      emit(cells[FIELDS.length - 1], polarityOf(cells[FIELDS.indexOf('rating')]), review.line, cells);
      review = undefined;
    } else {
      if (!field) throw invalidData(path, line, `${text} closes nothing`);
      field = undefined;
    }
  }

  return {
    get columns() {
      return raw ? FIELDS : ['text', 'label'];
    },
    textColumn: 'text',
    labelColumn: 'label',
    push(whole, line) {
      const text = whole.trim();
      if (text !== '') raw ??= text === '<review>';
      if (raw) takeRaw(text, line);
      else if (text !== '') takeCounts(text, line);
    },
    end() {
      if (review) throw invalidData(path, review.line, 'the review that opens here is never closed');
    },
  };
}
