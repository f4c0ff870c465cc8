import { Command } from 'commander';
import { invalidArgument } from '../../arguments.js';
import { checkOutput } from '../../data/check-output.js';
import { fileName, invalidData } from '../../data/file-errors.js';
import { openTable } from '../../data/open-table.js';
import { type AddedValue, type RecordBatch, tableWriter } from '../../data/table-writer.js';
import { writeStdout } from '../../data/write-stdout.js';
import type { AspectPrediction } from '../../models/aspects/predict.js';
import { BUNDLED_ASPECTS } from '../../models/model-path.js';
import { verdictOf } from '../../models/verdicts.js';
import { AspectCounts } from '../../report/aspect-counts.js';
import { plural } from '../../text/figures.js';
import { languageOf } from '../../text/language.js';
import { drawCounts } from '../aspect-bars.js';
import { queriesOf, withTextsWhole } from '../aspect-queries.js';
import { type Answered, inParts, runInBulk, withOutputFlags } from '../bulk.js';
import { columnsTaken } from '../input.js';
import { isTooLongToRepeat, mentionRows } from '../mention-rows.js';
import { type ModelFlags, openModel, withModelFlags } from '../open-model.js';
import { number, type SharedFlags, splitFlags, withAspectColumnFlags, withSharedFlags } from '../options.js';
import { say, withProgress } from '../terminal.js';

interface Flags extends SharedFlags, ModelFlags {
  aspect?: string[];
  output?: string;
  escapeFormulas: boolean;
  summary?: boolean;
  top: number;
  json?: boolean;
}

const ADDED = ['aspect', 'start', 'end', 'sentiment', 'confidence'];

function cellsOf(mention: AspectPrediction): AddedValue[] {
  return [mention.aspect, mention.start, mention.end, ...verdictOf(mention)];
}

async function aspects(path: string, flags: Flags): Promise<void> {
  const { reading, rest } = splitFlags(flags);
  const { aspect: named, output, escapeFormulas, summary, top, json, ...computing } = rest;
  if (json && !summary)
    throw invalidArgument('options.json', '--summary with it; for rows, write a .jsonl file', json);
  if (!Number.isInteger(top) || top < 1) throw invalidArgument('options.top', 'a positive whole number', top);
  if (output === '-' && summary)
    throw invalidArgument('options.output', 'a file, as the summary goes to standard output', output);
  if (output !== undefined && output !== '-') await checkOutput(output, [flags.model]);
  const isBundled = computing.model === undefined;
  const model = await openModel({ ...computing, model: computing.model ?? BUNDLED_ASPECTS }, path);
  // A wrong model or aspect is refused before any output.
  await model.predictAspects('', named);
  const table = await openTable(path, { ...reading, labels: false, keepsFaults: true });
  const columns = columnsTaken(table);
  const writer =
    summary && output === undefined
      ? undefined
      : await tableWriter(table, { output, added: ADDED, escapeFormulas });
  const counts = new AspectCounts(model.labels);
  const tally = { rows: 0, mentions: 0, without: 0, absent: 0, chinese: 0, faulty: 0, long: 0, recalled: 0 };

  await withProgress(
    async (show) => {
      async function* batches(
        answers: AsyncIterable<Answered<AspectPrediction[]>>,
      ): AsyncGenerator<RecordBatch> {
        for await (const { records, results, wasRecalled } of answers) {
          for (const [r, mentions] of results.entries()) {
            const found = mentions.filter((each) => each.found).length;
            tally.mentions += found;
            tally.absent += mentions.length - found;
            tally.without += Number(found === 0);
            tally.chinese += Number(isBundled && languageOf(records[r].text) === 'zh');
            if (records[r].fault && tally.faulty++ === 0)
              say(invalidData(path, records[r].line, records[r].fault).message);
            if (writer && isTooLongToRepeat(records[r], mentions.length)) tally.long++;
            if (summary) counts.add(mentions);
          }
          tally.rows += records.length;
          if (wasRecalled) tally.recalled += records.length;
          show('Judging aspects', table.size && table.bytesRead / table.size, plural(tally.rows, 'row'));
          const values = results.map((mentions) =>
            mentions.length > 0 ? mentions.map(cellsOf) : [ADDED.map(() => null)],
          );
          if (writer) yield* mentionRows(records, values);
        }
      }
      await runInBulk(
        {
          model,
          output,
          parts: withTextsWhole(table, inParts(table)),
          ask: (records) => queriesOf(table, records, named),
          answer: (queries) => model.predictAspects(queries),
        },
        async (answers) => {
          if (writer) return writer.write(batches(answers));
          for await (const _ of batches(answers));
        },
      );
    },
    !writer || output !== undefined || !process.stdout.isTTY,
  );

  if (summary) {
    const all = counts.commonestFirst();
    await writeStdout([`${json ? JSON.stringify(all) : drawCounts(all, model.labels, top)}\n`]);
  }
  const notes = [
    `${fileName(path)}: ${plural(tally.mentions, 'mention')} in ${plural(tally.rows, 'row')}${columns}`,
    tally.recalled > 0 && `resumed after ${plural(tally.recalled, 'row')}`,
    tally.without > 0 && `${plural(tally.without, 'row')} had none`,
    tally.faulty > 0 && `${plural(tally.faulty, 'row')} could not be read`,
    tally.long > 0 &&
      `${plural(tally.long, 'row')} had too much text to repeat, so only the first mention has it`,
    tally.absent > 0 &&
      `an aspect was not in its text ${plural(tally.absent, 'time')}, and has no start there`,
    writer?.added.some((name, i) => name !== ADDED[i]) && `the result is in ${writer.added.join(', ')}`,
    tally.chinese > 0 &&
      `the bundled model reads only English, so train one for the ${plural(tally.chinese, 'Chinese row')}`,
  ];
  say(notes.filter(Boolean).join('; '));
}

export const aspectsCommand = withAspectColumnFlags(
  withSharedFlags(
    withOutputFlags(
      withModelFlags(new Command('aspects'), 'an aspect model (default: the bundled English one)')
        .summary('find what each text talks about, and judge each mention')
        .description(
          'Writes a row for each mention of an aspect, with its offsets, sentiment and confidence.',
        ),
    )
      .option('-a, --aspect <name>', 'judge only this; repeat it for more', (name, names: string[] = []) => [
        ...names,
        name,
      ])
      .option('--summary', "print each aspect's counts, in place of the rows unless there is --output")
      .option('--top <count>', 'how many aspects the summary draws', number, 20)
      .option('--json', 'print the whole summary as JSON'),
  ),
).action(aspects);
