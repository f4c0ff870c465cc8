import { WriteStream } from 'node:tty';
import { Command } from 'commander';
import { writeStdout } from '../../data/write-stdout.js';
import type { Explanation, WordWeight } from '../../models/explain.js';
import type { ComputeOptions } from '../../runtime/device.js';
import { percent } from '../../text/figures.js';
import { type ModelFlags, openModel, withModelFlags } from '../open-model.js';
import { withDeviceFlags } from '../options.js';
import { printable } from '../terminal.js';

interface Flags extends ComputeOptions, ModelFlags {
  json?: boolean;
}

const LISTED_WORDS = 6;
/** In the 256-colour palette, from faint to strong: blue for the label and orange against, which few eyes confuse. */
const SHADES = { for: [195, 153, 75], against: [230, 223, 215] };
/** A word with less of the largest weight than this is left plain. */
const FAINTEST = 0.1;

const plain = (text: string): string => printable(text.replace(/\s+/g, ' '));

function describe(text: string, { label, confidence, words }: Explanation, colours: boolean): string[] {
  if (label === null) return [plain(text), 'no label: the model knows no word of it'];
  const most = words.reduce((largest, { weight }) => Math.max(largest, Math.abs(weight)), 1e-6);
  function painted({ text, weight }: WordWeight): string {
    const strength = Math.abs(weight) / most;
    if (!colours || strength < FAINTEST) return plain(text);
    const shade = SHADES[weight > 0 ? 'for' : 'against'][Math.min(Math.floor(3 * strength), 2)];
    return `\x1b[38;5;16;48;5;${shade}m${plain(text)}\x1b[0m`;
  }
  function list(title: string, sign: number): string[] {
    const listed = words
      .filter(({ weight }) => sign * weight >= FAINTEST * most)
      .sort((a, b) => sign * (b.weight - a.weight))
      .slice(0, LISTED_WORDS)
      .map((word) => `${painted(word)} ${word.weight > 0 ? '+' : ''}${word.weight.toFixed(2)}`);
    return listed.length > 0 ? [`  ${title} ${listed.join(', ')}`] : [];
  }
  const line = words.map((word, i) => plain(text.slice(words[i - 1]?.end ?? 0, word.start)) + painted(word));
  return [
    line.join('') + plain(text.slice(words.at(-1)?.end ?? 0)),
    `${printable(label)}, ${percent(confidence)}`,
    ...list('for:    ', 1),
    ...list('against:', -1),
  ];
}

export const explainCommand = withDeviceFlags(
  withModelFlags(new Command('explain'))
    .description('show which words a prediction rests on')
    .argument('<text...>', 'the texts themselves, each in quotes')
    .option('--json', 'print one line of JSON for each text'),
).action(async (texts: string[], { json, device = 'cpu', ...options }: Flags) => {
  const model = await openModel({ ...options, device }, '-');
  // This heeds NO_COLOR and FORCE_COLOR.
  const colours = (process.stdout.isTTY || 'FORCE_COLOR' in process.env) && WriteStream.prototype.hasColors();
  const explanations = await Promise.all(texts.map((text) => model.explain(text)));
  const blocks = explanations.map(
    (each, i) => `${json ? JSON.stringify(each) : describe(texts[i], each, colours).join('\n')}\n`,
  );
  await writeStdout([blocks.join(json ? '' : '\n')]);
});
