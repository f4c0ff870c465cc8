import { TextDecoder } from 'node:util';
import { invalidData, MAX_ROW_BYTES, ROW_LIMIT } from './file-errors.js';

export function withoutEnding(line: string): string {
  let end = line.length;
  if (line[end - 1] === '\n') end--;
  if (line[end - 1] === '\r') end--;
  return line.slice(0, end);
}

/** Cuts after each LF, CRLF or lone CR. A CR at the very end stays in `rest`, since an LF may follow. */
function cutLines(text: string): { lines: string[]; rest: string } {
  const lines: string[] = [];
  let start = 0;
  let lf = text.indexOf('\n');
  let cr = text.indexOf('\r');
  for (;;) {
    const loneCr = cr >= 0 && cr < (lf < 0 ? text.length : lf) - 1;
    const end = (loneCr ? cr : lf) + 1;
    if (end === 0) return { lines, rest: text.slice(start) };
    lines.push(text.slice(start, end));
    start = end;
    if (!loneCr) lf = text.indexOf('\n', start);
    if (cr >= 0 && cr < start) cr = text.indexOf('\r', start);
  }
}

/** `lineNow` gives the line that the next chunk starts in, if the caller counts them. */
export async function* decodeText(
  path: string,
  chunks: AsyncIterable<Buffer>,
  encoding = 'utf-8',
  lineNow?: () => number,
): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let isFirst = true;

  function wrongEncoding(linesAhead: number): Error {
    const problem = `the bytes are not ${decoder.encoding} text`;
    const fix = 'name the encoding with --encoding (such as gb18030, utf-16le or windows-1252)';
    return invalidData(path, lineNow && lineNow() + linesAhead, `${problem}; ${fix}`);
  }

  function decode(chunk?: Buffer): string {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      // The decoder does not say where it failed. A chunk may begin with the last three bytes of a character.
      const marked = new TextDecoder(encoding).decode(chunk);
      const fault = marked.indexOf('\uFFFD', isFirst ? 0 : 3);
      throw wrongEncoding(cutLines(marked.slice(0, fault + 1)).lines.length);
    }
  }

  for await (const chunk of chunks) {
    const text = decode(chunk);
    // English in UTF-16 without a byte-order mark is valid UTF-8, with a NUL for every other character.
    if (isFirst && /^.?\0.\0/s.test(text)) throw wrongEncoding(0);
    isFirst = false;
    yield text;
  }
  yield decode();
}

/** Yields the lines that each chunk completes. They keep their endings, which a quoted cell may contain. */
export async function* readLines(
  path: string,
  chunks: AsyncIterable<Buffer>,
  encoding?: string,
): AsyncGenerator<string[]> {
  let line = 1;
  let unfinished = '';
  let unfinishedBytes = 0;
  let heldCr = '';

  function grow(piece: string): void {
    unfinished += piece;
    unfinishedBytes += Buffer.byteLength(piece);
    if (unfinishedBytes > MAX_ROW_BYTES) throw invalidData(path, line, `the line is over ${ROW_LIMIT}`);
  }

  for await (const text of decodeText(path, chunks, encoding, () => line)) {
    const { lines, rest } = cutLines(heldCr + text);
    if (lines.length > 0) {
      grow(lines[0]);
      lines[0] = unfinished;
      unfinished = '';
      unfinishedBytes = 0;
      line += lines.length;
      yield lines;
    }
    heldCr = rest.endsWith('\r') ? '\r' : '';
    grow(withoutEnding(rest));
  }
  const last = unfinished + heldCr;
  if (last !== '') yield [last];
}
