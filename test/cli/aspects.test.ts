import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { contrasts, PARTS, VERDICTS } from '../aspect-rows';
import { scratch } from '../support';
import { shellIn } from './shell';

const path = scratch();
const { run, succeed, write } = shellIn(path);
const withoutFigures = (csv) => csv.replace(/,(0\.\d{1,4}|1)$/gm, ',P');

const REVIEWS =
  'id,review\n007,The food was awful but the staff were lovely\n008,ужасно\n009,😀 Great Foods\n';

test('aspects writes a row for each mention, and loses no row', () => {
  const { stdout, stderr } = run(['aspects', write('in.csv', REVIEWS)]);
  expect(withoutFigures(stdout).split('\n')).toEqual([
    'id,review,aspect,start,end,sentiment,confidence',
    '007,The food was awful but the staff were lovely,food,4,8,negative,P',
    '007,The food was awful but the staff were lovely,staff,27,32,positive,P',
    '008,ужасно,,,,,',
    '009,😀 Great Foods,Foods,9,14,positive,P',
    '',
  ]);
  expect(stderr).toMatch(/3 mentions in 3 rows.*1 row had none/);
});

test("it judges the aspects that are named, or else a row's own", () => {
  const { stdout, stderr } = run(['aspects', '-a', 'lid', '-a', '=cmd'], { input: 'The lid is awful\n' });
  expect(withoutFigures(stdout.replaceAll('\t', ',')).split('\n').slice(1, 3)).toEqual([
    'The lid is awful,lid,4,7,negative,P',
    "The lid is awful,'=cmd,,,,",
  ]);
  expect(stderr).toMatch(/not in its text 1 time/);
  const own = [
    { text: 'bad lid, good lid', aspect: 'lid', start: 14 },
    { text: 'bad lid', aspect: 'cord' },
  ];
  expect(succeed('aspects', write('own.jsonl', own)).trim().split('\n').map(JSON.parse)).toMatchObject([
    { aspect: 'lid', start_2: 14, end: 17, sentiment: 'positive' },
    { aspect: 'cord', start_2: null, sentiment: null },
  ]);
});

test('the summary counts each aspect, with its plural, and draws bars', () => {
  write('in.csv', REVIEWS);
  expect(succeed('aspects', 'in.csv', '--summary', '-o', 'rows.csv').split('\n')).toEqual([
    'aspect  mentions  ░ negative  ▒ neutral  █ positive',
    `food           2           1          0           1  ${'░'.repeat(15)}${'█'.repeat(15)}`,
    `staff          1           0          0           1  ${'█'.repeat(15)}`,
    '',
  ]);
  expect(readFileSync(path('rows.csv'), 'utf8').trim().split('\n')).toHaveLength(5);
  expect(JSON.parse(succeed('aspects', 'in.csv', '--summary', '--json', '-a', 'lid'))).toEqual([
    { aspect: 'lid', total: 0, counts: { negative: 0, neutral: 0, positive: 0 } },
  ]);
});

test('train, eval and adapt take files of aspects', () => {
  const rows = contrasts(PARTS, VERDICTS);
  const triples = rows.flatMap(({ text, aspect, start, label }) => [
    `${text.slice(0, start)}$T$${text.slice(start + aspect.length)}`,
    aspect,
    label === 'positive' ? 1 : -1,
  ]);
  const small = '--vectors none --embedding-size 12 --hidden-size 10 --learning-rate 0.03 --epochs 15'.split(
    ' ',
  );
  succeed('train', write('train.txt', triples.join('\n')), '--arch', 'bi-ian', '-o', 'model', ...small);
  expect(succeed('eval', write('test.jsonl', rows), '-m', 'model')).toMatch(
    /^Accuracy 100.*240 mentions.*F1 100/s,
  );
  expect(succeed('adapt', '--from', 'model', '--target', 'test.jsonl', '-o', 'adapted')).toMatch(
    /find aspects from 120/,
  );
  expect(JSON.parse(succeed('eval', 'test.jsonl', '--json')).labels).toContain('neutral');
});

test.each([
  [['aspects', 'in.csv', '-m', 'zh'], /judges whole texts/],
  [['score', 'in.csv', '-m', 'en-aspects'], /aspects command/],
  [['aspects', 'in.csv', '--json'], /--summary/],
  [['aspects', 'in.csv', '-o', 'in.csv'], /input/],
  [['aspects', 'in.csv', '--aspect-column', 'part'], /no column 'part'/],
])('%j is refused in one line', (args, message) => {
  write('in.csv', REVIEWS);
  const { status, stdout, stderr } = run(args);
  expect([status, stdout, stderr.trim().split('\n').length]).toEqual([2, '', 1]);
  expect(stderr).toMatch(message);
});

test('rows that repeat an aspect take its mentions in turn', () => {
  const rows = ['a', 'b'].map((id) => ({ id, text: 'bad lid, good lid, odd lid', aspect: 'lid' }));
  const results = succeed('aspects', write('turns.jsonl', rows)).trim().split('\n').map(JSON.parse);
  expect(results.map(({ id, start }) => id + start)).toEqual(['a4', 'b14', 'b23']);
});

test.each(['csv', 'jsonl'])('a long text of many mentions is written once, from %s', (format) => {
  const text = 'The lid is awful. '.repeat(800);
  write(
    `long.${format}`,
    format === 'csv'
      ? `text,id\n${text},7\nlid and lid,8\n`
      : [
          { text, id: '7' },
          { text: 'lid and lid', id: '8' },
        ],
  );
  const { stderr } = run(['aspects', `long.${format}`, '-a', 'lid', '-o', 'rows.json']);
  const rows = JSON.parse(readFileSync(path('rows.json'), 'utf8'));
  expect(rows.map(({ id, text = '', start }) => [id, text.length, start])).toEqual([
    ...Array.from({ length: 800 }, (_, i) => ['7', i === 0 ? text.length : 0, 18 * i + 4]),
    ['8', 11, 0],
    ['8', 11, 8],
  ]);
  expect(stderr).toMatch(/802 mentions.*1 row had too much text to repeat/);
});
