// What the parser's networks know of a word or a piece of one. A saved parser depends on all of this.

/** Rows of a table that affixes and shapes are hashed into, after those of the known words. */
const HASHED_ROWS = 8192;
/** The word, its beginning, two endings and its shape. */
export const FEATURES = 5;

const MOST_REMEMBERED = 100_000;
const LONGEST_REMEMBERED = 32;

/** FNV-1a, started differently for each kind of feature. */
function hash(kind: number, text: string): number {
  let value = 0x811c9dc5 + kind;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  return (value ^ (value >>> 15)) >>> 0;
}

export function plain(form: string): string {
  return form
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[‘’`]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\d/g, '0');
}

/** `iPhone15` is `xXxx00`. */
function shapeOf(form: string): string {
  return form
    .replace(/\p{Lu}/gu, 'X')
    .replace(/\p{Ll}/gu, 'x')
    .replace(/\p{Lo}/gu, 'o')
    .replace(/\p{N}/gu, '0')
    .replace(/(.)\1{2,}/gu, '$1$1');
}

export class Spelling {
  readonly rows: number;
  readonly #known: Map<string, number>;
  readonly #remembered = new Map<string, number[]>();

  /** `words` are in their `plain` form. Row 0 is for any other. */
  constructor(words: readonly string[]) {
    this.#known = new Map(words.map((word, i) => [word, i + 1]));
    this.rows = words.length + 1 + HASHED_ROWS;
  }

  /** Any number can stand for a feature. */
  hashed(value: number): number {
    return this.rows - 1 - (value % HASHED_ROWS);
  }

  /** The rows of a form's features. */
  of(form: string): readonly number[] {
    const remembered = this.#remembered.get(form);
    if (remembered) return remembered;
    const word = plain(form);
    // One Chinese character says as much as three letters.
    const reach = /^\p{Lo}/u.test(word) ? 1 : 3;
    const parts = [word.slice(0, reach), word.slice(-reach), word.slice(-2), shapeOf(form.slice(0, 16))];
    const rows = [this.#known.get(word) ?? 0, ...parts.map((part, kind) => this.hashed(hash(kind, part)))];
    if (this.#remembered.size >= MOST_REMEMBERED) this.#remembered.clear();
    // A copy, since a slice would keep the whole of its text alive.
    if (form.length <= LONGEST_REMEMBERED) this.#remembered.set([...form].join(''), rows);
    return rows;
  }
}
