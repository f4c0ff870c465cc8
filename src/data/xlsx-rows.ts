// Reads an Excel workbook. The library holds all of it in memory.
import { isUtf8 } from 'node:buffer';
import { gzipSync } from 'node:zlib';
import { type CellObject, read, type WorkBook } from '@e965/xlsx';
import { strFromU8, unzipSync, zipSync } from 'fflate';
import Papa from 'papaparse';
import { invalidData } from './file-errors.js';
import { cellText } from './xlsx-cells.js';

const MOST_BYTES = 100 * 2 ** 20;
const BATCH_ROWS = 512;

/** What the library would misread, in a form that it reads rightly. */
function mended(xml: string): string {
  return (
    xml
      // It does not know the built-in date formats of East Asian editions.
      .replace(/(?<start><(?:\w+:)?xf [^<>]*?numFmtId=")(?:2[7-9]|3[0-6]|5[0-8])"/g, '$<start>22"')
      // It rounds a long id, which some programs write in full.
      .replace(/<c ([^<>]*)>(?=<v>-?\d{16,}<)/g, (_, rest) => `<c ${rest.replace(/\bt="n"/, '')} t="str">`)
      // It cuts a character reference to 16 bits, which spoils emoji.
      .replace(/&#(x[\da-f]+|\d+);/gi, (reference, digits) => {
        const code = Number(`0${digits}`);
        return code > 0x7f && (code < 0xd800 || code > 0xdfff) ? String.fromCodePoint(code) : reference;
      })
  );
}

/** Neither library checks or shows a part's CRC. Gzip ends in the same one, which a sound zip's directory must hold. */
function isSound(part: Uint8Array, zip: Buffer): boolean {
  return zip.lastIndexOf(gzipSync(part, { level: 0 }).subarray(-8, -4)) >= 0;
}

/** Unzipping first also refuses what is no workbook, which the library would read as text. */
function workbookOf(bytes: Buffer): WorkBook {
  const parts: Record<string, Uint8Array> = unzipSync(bytes, {
    filter: ({ name }) => /\.(xml|rels|vml)$/i.test(name),
  });
  for (const [name, part] of Object.entries(parts)) {
    if (!isSound(part, bytes)) throw new Error('a checksum is wrong');
    if (isUtf8(part)) parts[name] = Buffer.from(mended(strFromU8(part)));
  }
  const zip = zipSync(parts, { level: 0 });
  const book = read(Buffer.from(zip.buffer, zip.byteOffset, zip.length), {
    dense: true,
    cellNF: true,
    cellText: false,
    cellHTML: false,
    cellFormula: false,
  });
  const broken = book.SheetNames.find((name) => !book.Sheets[name]);
  if (broken !== undefined) throw new Error(`the sheet ${JSON.stringify(broken)} is damaged`);
  return book;
}

function sheetOf(path: string, book: WorkBook, wanted?: string): (CellObject[] | undefined)[] {
  const sheets = book.SheetNames.map((name, i) => ({
    name,
    rows: (book.Sheets[name]['!data'] ?? []) as CellObject[][],
    isHidden: Boolean(book.Workbook?.Sheets?.[i]?.Hidden),
  }));
  const filled = sheets.filter(({ rows }) => rows.some((row) => row?.some((cell) => cell?.v !== undefined)));
  const shown = filled.filter(({ isHidden }) => !isHidden);
  const unnamed = shown.length > 0 ? shown : filled;
  const chosen = wanted === undefined ? unnamed : sheets.filter(({ name }) => name === wanted);
  if (chosen.length > 1 || (chosen.length === 0 && wanted !== undefined)) {
    const names = sheets.map(({ name }) => JSON.stringify(name)).join(', ');
    throw invalidData(path, undefined, `the sheets are ${names}; name one of them with --sheet`);
  }
  return chosen[0]?.rows ?? [];
}

/** Each row of a sheet as a line of CSV, so that titles, headers and empty rows are found in the same way. */
export async function* xlsxRows(
  path: string,
  chunks: AsyncIterable<Buffer>,
  wanted?: string,
): AsyncGenerator<string[]> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MOST_BYTES)
      throw invalidData(path, undefined, 'the workbook is over the limit of 100 MB; save it as CSV');
    parts.push(chunk);
  }
  let book: WorkBook;
  try {
    book = workbookOf(Buffer.concat(parts));
  } catch (error) {
    const [reason] = `${(error as Error).message ?? error}`.split('\n');
    throw invalidData(path, undefined, `not a readable xlsx file (${reason})`);
  }
  const rows = sheetOf(path, book, wanted);
  const from1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const width = rows.reduce((most, row) => Math.max(most, row?.length ?? 0), 0);
  const lineOf = (row: CellObject[] | undefined): string =>
    `${Papa.unparse([Array.from({ length: width }, (_, c) => cellText(row?.[c], from1904))])}\n`;
  for (let first = 0; first < rows.length; first += BATCH_ROWS)
    yield Array.from(rows.slice(first, first + BATCH_ROWS), lineOf);
}
