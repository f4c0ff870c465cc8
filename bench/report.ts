import { median } from '../scripts/median';
import type { Peak } from './contract';
import type { Entry, Measurement } from './measure';
import { TASKS } from './tasks';
import { describe } from './tune';

export interface Run {
  machine: string;
  /** Only with `--device cuda`. */
  card?: string;
  /** The card is the emulator, so nothing is timed. */
  rehearsal?: true;
  threads: number;
  rounds: number;
  /** The CPU's. It is not measured beside a card. */
  peak: Peak;
  baseline: string;
  versions: Record<string, string>;
  /** Why each absent entrant did not start, and why each absent case could not run. */
  missing: Record<string, string>;
  cases: Measurement[];
  /** The cases that the time limit cut off. */
  unfinished?: string[];
}

/** Taken round by round, since times from one round share the machine's speed at that moment. */
function speedUp(entry: Entry, other: Entry | undefined): number | undefined {
  return other && median(entry.samples.map((sample, round) => other.samples[round] / sample));
}

export function summarise(measurement: Measurement, run: Run) {
  const { task, size, steps, bundled } = measurement;
  const entries = measurement.entries.toSorted((a, b) => median(a.samples) - median(b.samples));
  const fastest = run.rehearsal ? undefined : entries.find(({ entrant }) => entrant.role === 'peer');
  const baseline = entries.find(({ entrant }) => entrant.name === run.baseline);
  return {
    ...measurement,
    unit: TASKS[task].unit,
    fastestPeer: fastest?.entrant.name,
    entries: entries.map((entry) => {
      const { entrant, ...measured } = entry;
      const milliseconds = median(entry.samples);
      const operations = TASKS[task].operations?.(entrant.role !== 'peer');
      const ownPeak = bundled ? undefined : run.peak[entry.trials[0].precision];
      return {
        name: entrant.name,
        role: entrant.role,
        median: milliseconds / steps,
        least: Math.min(...entry.samples) / steps,
        most: Math.max(...entry.samples) / steps,
        perSecond: (1000 * size) / milliseconds,
        againstFastestPeer: speedUp(entry, fastest),
        againstBaseline: speedUp(entry, baseline),
        shareOfPeak: ownPeak && operations && (size * operations) / milliseconds / 1e6 / ownPeak,
        ...measured,
      };
    }),
  };
}

function figure(value: number | undefined, unit = ''): string {
  if (value === undefined || Number.isNaN(value)) return '';
  return value.toLocaleString('en', { maximumSignificantDigits: 3 }) + unit;
}

function table(rows: string[][]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const [header, ...body] = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])));
  return [header, widths.map((width) => '-'.repeat(width)), ...body].map((row) => `| ${row.join(' | ')} |`);
}

function formatCase(summary: ReturnType<typeof summarise>, run: Run): string[] {
  const rowsOf = (entries: typeof summary.entries) =>
    entries.map(({ trials: [chosen], ...entry }) => [
      entry.name,
      figure(entry.median),
      `${figure(entry.least)}–${figure(entry.most)}`,
      figure(entry.perSecond),
      figure(entry.againstFastestPeer, '×'),
      figure(entry.againstBaseline, '×'),
      entry.shareOfPeak === undefined
        ? chosen.precision
        : figure(100 * entry.shareOfPeak, `% ${chosen.precision}`),
      chosen.error?.toExponential(1) ?? '',
      [
        describe(chosen.settings),
        !chosen.exact && 'inexact',
        entry.size < summary.size && `scaled from ${figure(entry.size)} ${summary.unit}`,
      ]
        .filter(Boolean)
        .join('; '),
    ]);
  const unit = summary.task === 'train' ? 'ms a step' : 'ms';
  const header = [
    unit,
    'range',
    `${summary.unit}/s`,
    'vs fastest peer',
    `vs ${run.baseline}`,
    run.card ? 'precision' : 'of peak',
    'error',
    'form',
  ];
  const folded = summary.entries.filter(({ role }) => role === 'folded');
  const others = summary.entries.filter(({ role }) => role !== 'folded');
  return [
    '',
    `## ${run.rehearsal ? 'Rehearsal: ' : ''}${summary.title}`,
    '',
    `${summary.texts > 0 ? `Texts: ${summary.texts}. ` : ''}Size: ${summary.size} ${summary.unit}. Fastest peer: ${summary.fastestPeer ?? 'none'}.`,
    '',
    ...table([['contender', ...header], ...rowsOf(others)]),
    ...(folded.length > 0 ? ['', ...table([['given the folded table', ...header], ...rowsOf(folded)])] : []),
    ...summary.failures.map((failure) => `\nFAILED: ${failure}`),
  ];
}

/** The report, in Markdown. */
export function format(run: Run): string {
  const peaks = Object.entries(run.peak).map(([precision, peak]) => `${precision} ${figure(peak)}`);
  return [
    ...(run.rehearsal
      ? ['- REHEARSAL: nothing ran on a GPU. The inputs are tiny, and no time is given.']
      : []),
    `- ${run.machine}. Threads: ${run.threads}. Rounds: ${run.rounds}.`,
    run.card
      ? `- Card: ${run.card}.`
      : `- Peak, in G operations a second: ${peaks.join(', ') || 'not measured'}.`,
    ...[...new Set(Object.values(run.versions))].map((version) => `- ${version}`),
    ...Object.entries(run.missing).map(([name, reason]) => `- MISSING: ${name}: ${reason}`),
    ...(run.unfinished ? [`- OUT OF TIME before: ${run.unfinished.join(', ')}`] : []),
    ...run.cases.flatMap((measurement) => formatCase(summarise(measurement, run), run)),
  ].join('\n');
}
