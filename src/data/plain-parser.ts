import { show } from '../arguments.js';
import { invalidData } from './file-errors.js';
import { withoutEnding } from './read-lines.js';
import type { Emit, RecordParser, TableOptions } from './record-parser.js';

/** One text a line. Blank lines are records too, so that output lines up with input. */
export function plainParser(path: string, options: TableOptions, emit: Emit): RecordParser {
  const labelColumn = options.labelsOptional ? undefined : options.labelColumn;
  const wanted = options.textColumn === 'text' ? labelColumn : (options.textColumn ?? labelColumn);
  if (wanted !== undefined) {
    const problem = `read as plain lines, which have no column ${show(wanted)}; name the format with --format`;
    throw invalidData(path, undefined, problem);
  }
  return {
    columns: ['text'],
    textColumn: 'text',
    labelColumn: undefined,
    push(raw, line) {
      const text = withoutEnding(raw);
      emit(text, undefined, line, [text]);
    },
    end() {},
  };
}
