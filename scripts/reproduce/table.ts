import { mean } from '../../src/training/mean.js';

/** The mean over seeds, and their standard deviation. */
export function summary(values: number[]): string {
  const centre = mean(values);
  const squares = values.reduce((sum, value) => sum + (value - centre) ** 2, 0);
  const spread = values.length > 1 ? ` ± ${(100 * Math.sqrt(squares / (values.length - 1))).toFixed(1)}` : '';
  return `${(100 * centre).toFixed(1)}${spread}`;
}

export function printRow(cells: string[]): void {
  console.log(`| ${cells.map((cell, c) => cell.padEnd(c ? 11 : 22)).join(' | ')} |`);
}
