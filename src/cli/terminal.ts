// Everything here goes to stderr; stdout is for results.
import type { SingleBar } from 'cli-progress';

let activeBar: SingleBar | undefined;

function clearBar(): void {
  activeBar?.stop();
  activeBar = undefined;
}

/** File names, columns and labels are users' text, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '\ufffd');
}

export function say(message: string): void {
  clearBar();
  process.stderr.write(`${printable(message)}\n`);
}

export type ShowProgress = (title: string, fraction: number | undefined, detail?: string) => void;

/** Runs `work` with a progress bar, if stderr is a terminal. A new title starts a new bar. */
export async function withProgress<T>(work: (show: ShowProgress) => Promise<T>, enabled = true): Promise<T> {
  if (!enabled || !process.stderr.isTTY) return work(() => {});
  const { SingleBar, Presets } = await import('cli-progress');
  let shownTitle: string | undefined;
  process.once('exit', clearBar);
  try {
    return await work((title, fraction, detail = '') => {
      if (!activeBar || title !== shownTitle) {
        clearBar();
        shownTitle = title;
        const bar = fraction === undefined ? '' : ' {bar} {percentage}%  {eta_formatted} left ';
        const format = `${title}${bar} {detail}`;
        activeBar = new SingleBar(
          { format, barsize: 20, clearOnComplete: true, etaBuffer: 200 },
          Presets.shades_classic,
        );
        activeBar.start(1, 0, { detail });
      }
      activeBar.update(fraction ?? 0, { detail });
    });
  } finally {
    clearBar();
  }
}

/** A table's lines. The first column is aligned left, and the others right. */
export function aligned(rows: string[][]): string[] {
  const widthOf = (cell: string): number => cell.replace(/\p{Script=Han}/gu, '..').length;
  const widths = rows[0].map((_, c) => rows.reduce((most, row) => Math.max(most, widthOf(row[c])), 0));
  const pad = (cell: string, c: number): string => {
    const space = ' '.repeat(widths[c] - widthOf(cell));
    return c === 0 ? cell + space : space + cell;
  };
  return rows.map((row) => printable(row.map(pad).join('  ')));
}
