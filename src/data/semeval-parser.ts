import { SaxesParser } from 'saxes';
import { ASPECT_FORMAT_COLUMNS } from './aspect-columns.js';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';
import type { Emit, RecordParser } from './record-parser.js';

interface Term {
  aspect: string;
  from: string;
  to: string;
  label: string;
  line: number;
}

/**
 * SemEval's XML, of 2014 or of 2015 and 2016: a record for each mention, or one for a sentence that has none.
 * A mention that is praised and faulted at once gets no label.
 */
export function semEvalParser(path: string, emit: Emit): RecordParser {
  const xml = new SaxesParser();
  let sentence: { text: string; line: number; terms: Map<string, Term> } | undefined;
  let inText = false;
  let sentences = 0;
  let sinceTag = 0;

  xml.on('error', ({ message }) => {
    throw invalidData(path, xml.line, `not valid XML: ${message.replace(/^\d+:\d+: |\.$/g, '')}`);
  });
  xml.on('opentag', ({ name, attributes }) => {
    sinceTag = 0;
    inText ||= name === 'text';
    if (name === 'sentence') sentence = { text: '', line: xml.line, terms: new Map() };
    const {
      term,
      target,
      from = '',
      to = '',
      polarity = '',
    } = attributes as Record<string, string | undefined>;
    const aspect =
      name === 'aspectTerm' ? term : name === 'Opinion' && target !== 'NULL' ? target : undefined;
    if (!sentence || aspect === undefined) return;
    const key = from === '' ? `${sentence.terms.size}` : `${from} ${to}`;
    const agrees = polarity !== 'conflict' && (sentence.terms.get(key)?.label ?? polarity) === polarity;
    sentence.terms.set(key, { aspect, from, to, label: agrees ? polarity : '', line: xml.line });
  });
  for (const event of ['text', 'cdata'] as const) {
    xml.on(event, (text) => {
      if (sentence && inText) sentence.text += text;
    });
  }
  xml.on('closetag', ({ name }) => {
    inText &&= name !== 'text';
    if (name !== 'sentence' || !sentence) return;
    const { text, line, terms } = sentence;
    if (terms.size === 0) emit(text, undefined, line, [text, '', '', '', '']);
    for (const term of terms.values())
      emit(text, term.label, term.line, [text, term.aspect, term.from, term.to, term.label]);
    sentence = undefined;
    sentences++;
  });

  return {
    columns: ASPECT_FORMAT_COLUMNS,
    textColumn: 'text',
    labelColumn: 'label',
    push(text, line) {
      sinceTag += text.length;
      if (sinceTag > MAX_ROW_BYTES) throw invalidData(path, line, `the element is over ${ROW_LIMIT}`);
      xml.write(text);
    },
    end() {
      xml.close();
      if (sentences === 0)
        throw invalidData(path, undefined, "there is no <sentence>, so this is not SemEval's XML");
    },
  };
}
