import { show } from '../arguments.js';
import { invalidData } from './file-errors.js';

export type Role = 'text' | 'label' | 'aspect' | 'start' | 'end' | 'noAspect';

/** Usual names, as `plainName` spells them. The second list counts only where no name is in the first. */
const USUAL_NAMES: Record<Role, string[][]> = {
  text: [
    'text review reviewtext reviewbody reviewcontent comment commenttext body sentence 评论 评论内容 评价内容 文本 評論',
    'texts reviews comments content message feedback tweet fulltext 内容 正文 评价 句子',
  ].map((names) => names.split(' ')),
  label: [
    'label sentiment sentimentlabel polarity rating stars starrating 标签 情感 评分 星级 標籤',
    'labels ratings star class target score overall 情感倾向',
  ].map((names) => names.split(' ')),
  aspect: [['aspect', 'aspectterm', '方面', '方面词']],
  start: [
    ['start', 'aspectstart'],
    ['from', 'begin'],
  ],
  end: [['end', 'aspectend'], ['to']],
  noAspect: [['noaspect']],
};

/** A name without what varies between exports: case, width, spaces, quotes and word separators. */
export function plainName(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_"-]/g, '');
}

/** The positions of the columns that could be meant: by the name that the user gave, or else by a usual one. */
export function matchColumns(names: readonly string[], role: Role, wanted?: string): number[] {
  const where = (test: (name: string) => boolean): number[] =>
    names.flatMap((name, i) => (test(name) ? [i] : []));
  const tiers =
    wanted === undefined
      ? USUAL_NAMES[role].map((usual) => where((name) => usual.includes(plainName(name))))
      : [where((name) => name === wanted), where((name) => plainName(name) === plainName(wanted))];
  return tiers.find((found) => found.length > 0) ?? [];
}

function list(names: readonly string[]): string {
  return names.slice(0, 30).map(show).join(', ') + (names.length > 30 ? ', ...' : '');
}

/** The names of a table's columns, with where they were read, for messages. */
export interface Heading {
  path: string;
  line: number | undefined;
  names: readonly string[];
}

export function missingColumn({ path, line, names }: Heading, role: Role, wanted?: string, hint = ''): Error {
  const sought = wanted === undefined ? `${role} column` : `column ${show(wanted)}`;
  return invalidData(path, line, `no ${sought} among ${list(names)}; name one with --${role}-column${hint}`);
}

/** The one column that plays `role`, if any does. */
export function findColumn({ path, line, names }: Heading, role: Role, wanted?: string): number | undefined {
  const found = matchColumns(names, role, wanted);
  if (found.length < 2) return found[0];
  const rivals = found.map((i) => names[i]);
  const fix = new Set(rivals).size === 1 ? 'rename all but one' : `choose with --${role}-column`;
  throw invalidData(path, line, `the ${role} could be in any of the columns ${list(rivals)}; ${fix}`);
}

export function requireColumn(heading: Heading, role: Role, wanted?: string): number {
  const found = findColumn(heading, role, wanted);
  if (found === undefined) throw missingColumn(heading, role, wanted);
  return found;
}
