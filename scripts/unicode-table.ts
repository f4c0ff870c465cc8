// Writes native/text/unicode_table.inc from this Node's Unicode data. The table is committed, so that tokens
// do not change with the user's version of Node; a new one can change what saved models read.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

// The first match decides. Anything else is punctuation.
const KINDS: [string, RegExp][] = [
  ['kSpace', /[\p{White_Space}\p{Cc}\u200b]/u],
  ['kSilent', /[\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}\p{Me}\p{Script=Inherited}]/u],
  ['kIdeograph', /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u],
  ['kEmoji', /(?![©®™])[\p{Extended_Pictographic}\p{Regional_Indicator}☆]/u],
  ['kLetter', /[\p{L}\p{M}]/u],
  ['kDigit', /\p{Nd}/u],
];

const LOOKALIKES: Record<string, string> = { "'": '‘’‛ʼ′`´＇', '"': '“”„‟″', '-': '‐‑‒–—―−' };

// Compatibility ideographs and presentation forms would double the table, and reviews do not use them.
const UNFOLDED = /[\u3131-\u33ff\uf900-\ufdff\ufe70-\ufefc\uff66-\uffdc\u{1ee00}-\u{10ffff}]/u;

/** Lower case, with no width, font or Latin accent. One code point always becomes one. */
function fold(char: string): string {
  const lookalike = Object.keys(LOOKALIKES).find((plain) => LOOKALIKES[plain].includes(char));
  if (lookalike) return lookalike;
  const bare = char.normalize('NFKD').replace(/(?<=\p{Script=Latin})\p{Mn}+/gu, '');
  const candidates = [bare.normalize('NFC').toLowerCase(), char.toLowerCase()];
  return candidates.find((candidate) => [...candidate].length === 1) ?? char;
}

const hex = (value: number): string => `0x${value.toString(16)}`;
const kinds: string[] = [];
const folds: { first: number; last: number; stride: number; shift: number }[] = [];
let previousKind = '';

for (let code = 0; code <= 0x10ffff; code++) {
  const char = String.fromCodePoint(code);
  // Unassigned code points take their neighbour's kind, which halves the table.
  if (/(?!\p{Extended_Pictographic})\p{Cn}/u.test(char) && /Letter|Punctuation/.test(previousKind)) continue;
  const kind = KINDS.find(([, pattern]) => pattern.test(char))?.[0] ?? 'kPunctuation';
  if (kind !== previousKind) kinds.push(`{${hex(code)},${kind}}`);
  previousKind = kind;

  const shift = UNFOLDED.test(char) ? 0 : Number(fold(char).codePointAt(0)) - code;
  if (shift === 0) continue;
  const run = folds.at(-1);
  const gap = code - (run?.last ?? 0);
  if (run?.shift === shift && (run.first === run.last ? gap <= 2 : gap === run.stride)) {
    Object.assign(run, { last: code, stride: gap });
  } else {
    folds.push({ first: code, last: code, stride: 1, shift });
  }
}

const table = (declaration: string, entries: string[]): string =>
  `constexpr ${declaration}[] = {\n${`${entries.join(', ')} `.replace(/(.{1,110}) /g, '$1\n')}};\n`;

writeFileSync(
  join(__dirname, '../native/text/unicode_table.inc'),
  `// Written by scripts/unicode-table.ts from Unicode ${process.versions.unicode}. Do not edit.\n` +
    table('KindRun kKindRuns', kinds) +
    table(
      'FoldRun kFoldRuns',
      folds.map(({ first, last, stride, shift }) => `{${hex(first)},${hex(last)},${stride},${shift}}`),
    ),
);
