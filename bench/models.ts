// Accuracy against speed, for the bundled English model and other ready-made ones.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { benchmarkSets, POOL_ROWS, testSentences } from '../scripts/data/corpora.js';
import { printRow } from '../scripts/reproduce/table.js';
import { load, type Row } from '../src/index.js';
import { mean } from '../src/training/mean.js';
import { scatterOf } from './chart.js';
import { PYTHON } from './entrants.js';

/** A lean is above 0 for positive, and 0 for no verdict. */
type Contender = (texts: string[]) => Promise<{ seconds: number; leans: number[] }>;

function timed(score: (texts: string[]) => number[] | Promise<number[]>): Contender {
  return async (texts) => {
    await score(texts.slice(0, 500));
    const start = performance.now();
    const leans = await score(texts);
    return { seconds: (performance.now() - start) / 1000, leans };
  };
}

async function contenders(): Promise<Record<string, Contender>> {
  const model = await load('en');
  const afinn = new (require('sentiment'))();
  const vader = require('vader-sentiment').SentimentIntensityAnalyzer;
  return {
    sentishift: timed(async (texts) =>
      (await model.predict(texts)).map(({ probabilities }) => probabilities.positive - 0.5),
    ),
    sentiment: timed((texts) => texts.map((text) => afinn.analyze(text).score)),
    'vader-sentiment': timed((texts) => texts.map((text) => vader.polarity_scores(text).compound)),
    'DistilBERT-SST2': async (texts) =>
      JSON.parse(
        `${execFileSync(PYTHON, [join(__dirname, 'contenders/distilbert_sst2.py')], { input: JSON.stringify(texts), stdio: 'pipe' })}`,
      ),
  };
}

/** In percent. No verdict counts as half right, as a guess would. */
function accuracyOf(rows: Row[], leans: number[]): number {
  return 50 + 50 * mean(rows.map(({ label }, i) => Math.sign(leans[i]) * (label === 'positive' ? 1 : -1)));
}

async function main({ data, chart }: { data: string; chart?: string }): Promise<void> {
  const sets = {
    reviews: (await benchmarkSets(data, 'amazon')).flatMap((rows) => rows.slice(POOL_ROWS)),
    restaurants: await testSentences(data, 'restaurant'),
    laptops: await testSentences(data, 'laptop'),
  };
  printRow(['', ...Object.entries(sets).map(([name, rows]) => `${rows.length} ${name}`), 'reviews a second']);
  const points = [];
  for (const [name, score] of Object.entries(await contenders())) {
    const results = [];
    for (const rows of Object.values(sets)) {
      const { seconds, leans } = await score(rows.map(({ text }) => text));
      results.push({ accuracy: accuracyOf(rows, leans), rate: rows.length / seconds });
    }
    printRow([name, ...results.map(({ accuracy }) => accuracy.toFixed(1)), results[0].rate.toFixed(0)]);
    points.push({ name, ...results[0] });
  }
  if (chart) writeFileSync(chart, await scatterOf(points));
}

new Command('bench-models')
  .requiredOption('--data <folder>', 'the data sets')
  .option('--chart <file.svg>', 'also draw the figures for the reviews')
  .action(main)
  .parseAsync();
