import type { AspectCount } from '../report/aspect-counts.js';
import { excerpt } from '../text/excerpt.js';
import { plural } from '../text/figures.js';
import { aligned } from './terminal.js';

const BAR_WIDTH = 30;
/** They tell the labels apart without colour, in a pipe too. */
const FILLS = ['░', '▒', '█', '▓', '▚', '▞'];

/** A line for each of the `top` aspects, with a bar whose length is its share of the commonest one's mentions. */
export function drawCounts(all: readonly AspectCount[], labels: readonly string[], top: number): string {
  if (all.length === 0) return 'No aspect was found.';
  const fills = labels.map((_, c) => FILLS[(labels.length === 2 ? 2 * c : c) % FILLS.length]);
  const shown = all.slice(0, top);
  const bars = shown.map(({ counts }) => {
    let sum = 0;
    return labels.reduce((bar, label, c) => {
      sum += counts[label];
      return bar.padEnd(Math.round((BAR_WIDTH * sum) / Math.max(all[0].total, 1)), fills[c]);
    }, '');
  });
  const lines = aligned([
    ['aspect', 'mentions', ...labels.map((label, c) => `${fills[c]} ${label}`)],
    ...shown.map(({ aspect, total, counts }) => [
      excerpt(aspect, 30),
      ...[total, ...labels.map((label) => counts[label])].map((count) => count.toLocaleString('en-US')),
    ]),
  ]).map((line, i) => `${line}  ${bars[i - 1] ?? ''}`.trimEnd());
  if (all.length > top) lines.push(`and ${plural(all.length - top, 'rarer aspect')}; --top shows more`);
  return lines.join('\n');
}
