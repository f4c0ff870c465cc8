import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { load } from '../../src';
import { example, scratch, tinyEncoder, toyRows } from '../support';
import { MAIN, shellIn } from './shell';

const path = scratch();
const { run, succeed, write } = shellIn(path);
const SMALL = ['--filters', '10', '--hidden-size', '9', '--learning-rate', '0.02'];

test('score keeps every row and cell, in order', () => {
  write('in.csv', 'id,review\n007,"Wonderful, I love it"\n008,ужасно\n009,太差了\n');
  const { stdout, stderr } = run(['score', 'in.csv']);
  expect(stdout.replace(/,(0\.\d{1,4}|1),$/gm, ',P,')).toBe(
    'id,review,sentiment,confidence,reason\n007,"Wonderful, I love it",positive,P,\n008,ужасно,,,no word that the model knows\n009,太差了,negative,P,\n',
  );
  expect(stderr).toMatch(/scored 3 rows .* text from 'review'; 1 row had no word/);
  succeed('score', 'in.csv', '-o', 'out.jsonl.gz');
  const rows = gunzipSync(readFileSync(path('out.jsonl.gz')))
    .toString()
    .trim()
    .split('\n')
    .map(JSON.parse);
  expect(rows.map(({ id, sentiment }) => [id, sentiment])).toEqual([
    ['007', 'positive'],
    ['008', null],
    ['009', 'negative'],
  ]);
});

test('score keeps the order of many rows', async () => {
  const lines = Array.from({ length: 30_000 }, (_, i) =>
    `${i % 3 ? 'wonderful' : 'terrible'} number ${i} ${'and so on '.repeat(i % 5)}`.trim(),
  );
  succeed('score', write('many.txt', lines.join('\n')), '-o', 'many.tsv');
  const rows = readFileSync(path('many.tsv'), 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split('\t'));
  expect(rows.map(([text]) => text)).toEqual(lines);
  const predictions = await (await load()).predict(lines);
  expect(rows.map(([, label]) => label)).toEqual(predictions.map(({ label }) => label));
});

test('score answers a line on standard input before the next comes', async () => {
  const child = spawn(process.execPath, [MAIN, 'score']);
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stdin.write('terrible\n');
  await vi.waitFor(() => expect(output).toMatch(/terrible\tnegative/), 30_000);
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('score ends quietly when its reader goes', async () => {
  const child = spawn(process.execPath, [
    MAIN,
    'score',
    path(write('long.txt', 'it works very well\n'.repeat(200_000))),
  ]);
  let errors = '';
  child.stderr.on('data', (chunk) => (errors += chunk));
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect([await once(child, 'close'), errors]).toEqual([[0, null], '']);
});

test('an interrupted score leaves the old output, and nothing half written', async () => {
  write('kept.tsv', 'old');
  const before = readdirSync(path());
  const child = spawn(process.execPath, [MAIN, 'score', '-o', path('kept.tsv')]);
  child.stdin.write('good\n');
  await vi.waitFor(() => expect(readdirSync(path())).not.toEqual(before), 30_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  const after = readdirSync(path()).filter((name) => !name.endsWith('-resume'));
  expect([after, readFileSync(path('kept.tsv'), 'utf8')]).toEqual([before, 'old']);
});

test('vectors, train, adapt, eval and score work together', () => {
  const source = write('source.jsonl', toyRows(['no', 'yes']));
  const target = write('target.jsonl', toyRows(['no', 'yes'], ['beta', 'alpha']));
  const accuracy = (model) => JSON.parse(succeed('eval', target, '-m', model, '--json')).accuracy;
  succeed('vectors', source, target, '-o', 'words.bin', '--embedding-size', '16');
  expect(succeed('train', source, '-o', 'a.safetensors', '--vectors', 'words.bin', ...SMALL)).toMatch(
    /held-back rows: 100.0%/,
  );
  expect(accuracy('a.safetensors')).toBe(0);
  const adapted = succeed(
    'adapt',
    '--target',
    target,
    '--from',
    'a.safetensors',
    '-o',
    'b.safetensors',
    '--method',
    'ac-bilstm',
    '--learning-rate',
    '0.02',
  );
  expect(adapted).toMatch(/0.0% before, 100.0% after/);
  expect(accuracy('b.safetensors')).toBe(1);
  const report = JSON.parse(
    succeed(
      'adapt',
      '--source',
      source,
      '--target',
      target,
      '-o',
      'c.safetensors',
      '--vectors',
      'none',
      '--json',
      ...SMALL,
    ),
  );
  expect(report).toMatchObject({ source: { rows: 150 }, target: { accuracy: 1 } });
  expect(run(['score', '-m', 'c.safetensors'], { input: 'it was alpha' }).stdout).toMatch(
    /it was alpha\tyes/,
  );
});

test('a named label column need be in only one of the files', () => {
  const files = [
    write('some.csv', 'text,mood\ngood,up\nbad,down\n'),
    write('rest.csv', 'text\nfine\n'),
    write('rest.txt', 'fine'),
    write('rest.jsonl', [{ text: 'fine' }]),
  ];
  expect(succeed('adapt', '--target', ...files, '--label-column', 'mood', '-o', 'd.safetensors')).toMatch(
    /2 labelled target rows, with the labels down, up/,
  );
});

test('a bad row in a named pipe ends the command while the writer stays', async () => {
  spawnSync('mkfifo', [path('pipe.jsonl')]);
  const child = spawn(process.execPath, [MAIN, 'parse', path('pipe.jsonl')]);
  const writer = await open(path('pipe.jsonl'), 'w');
  await writer.write('{"text":"good"}\nnot json\n');
  expect(await once(child, 'exit')).toEqual([2, null]);
  await writer.close();
});

test('eval prints accuracy, each class and the confusion matrix', () => {
  write('three.csv', 'text,label\nwonderful,positive\nterrible,positive\nawful,negative\n');
  expect(
    succeed('eval', 'three.csv').replace(/error 3\d\.\d%/, 'error P'),
  ).toBe(`Accuracy 66.7%, macro-F1 66.7%, calibration error P, on 3 rows

label     rows  precision  recall     F1
negative     1      50.0%  100.0%  66.7%
positive     2     100.0%   50.0%  66.7%

actual \\ predicted  negative  positive
negative                   1         0
positive                   1         1
`);
});

test('doctor says what is in use and why', () => {
  const { stdout } = run(['doctor', '--threads', '3'], { env: { SENTISHIFT_ISA: 'baseline' } });
  expect(stdout).toMatch(/Instruction set +baseline \(set by SENTISHIFT_ISA/);
  expect(stdout).toMatch(/Threads +3 \(set by --threads\)/);
  expect(stdout).toMatch(/Model zh +loads, .* positive/);
  const { status, stderr } = run(['doctor'], { env: { SENTISHIFT_ADDON: path('absent.node') } });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^sentishift: cannot load the native addon .*absent.node.*\n$/),
  ]);
});

test.each([
  [['scor'], /unknown command 'scor'.*score/],
  [['score', '--threads', '0'], /--threads: expected a whole number/],
  [['score', '--threads', 'many'], /not a number/],
  [['score', '--device', 'cuda'], /no CUDA/],
  [['score', 'absent.csv'], /cannot read absent.csv/],
  [['parse', 'bad.jsonl', '-o', 'old'], /bad.jsonl, line 2/],
  [['parse', 'huge.txt', '-o', 'old'], /huge.txt, line 2: .* 1,000,000 characters/],
  [['score', 'one.csv', '-m', 'old'], /cannot load old/],
  [['score', 'one.csv', '-m', 'old', '-o', 'old'], /is the input file/],
  [['adapt', '--target', 'one.csv', '--from', 'old', '-o', 'old'], /is the input file/],
  [['train', 'one.csv', '-o', 'en'], /model.safetensors/],
  [['eval', 'plain.txt'], /no labelled rows in plain.txt.*--label-column/],
  [['train', 'one.csv'], /--output/],
  [['train', 'one.csv', '-o', 'old'], /two or more classes/],
  [['train', 'huge.txt', '-o', 'old'], /huge.txt, line 2/],
  [['train', 'one.csv', '-o', 'one.csv'], /is the input file/],
  [['train', example('books.csv'), '-o', 'absent/model'], /folder does not exist/],
  [['adapt', '--target', 'bad.jsonl', '-o', 'old'], /line 2/],
  [
    ['adapt', '--target', 'one.csv', '--source', 'one.csv', '--from', 'en', '--method', 'gds', '-o', 'old'],
    /--from: expected nothing with a source/,
  ],
  [['vectors', 'one.csv', '-o', 'old'], /more text/],
  [['drift', 'one.csv', 'blank.txt'], /blank.txt: there is no text/],
])('%j exits 2 with one line, and harms no file', (args, message) => {
  write('old', 'precious');
  write('plain.txt', 'good');
  write('blank.txt', '\n');
  write('one.csv', 'text,label\ngood,yes\nfine,yes\n');
  write('bad.jsonl', '{"text":"good"}\n{"text":\n');
  write('huge.txt', `good\n${'a '.repeat(500_001)}\n`);
  const before = readdirSync(path());
  const { status, stdout, stderr } = run(args, { input: '' });
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(/^sentishift: [^\n]+\n$/);
  expect(stderr).toMatch(message);
  expect([readdirSync(path()), readFileSync(path('old'), 'utf8')]).toEqual([before, 'precious']);
});

test('parse writes CoNLL-U that keeps the labels, which a tree model trains on and scores', () => {
  write(
    'toy.jsonl',
    toyRows(['bad', 'good'])
      .map((row) => JSON.stringify(row))
      .join('\n'),
  );
  succeed('parse', 'toy.jsonl', '-o', 'toy.conllu');
  expect(readFileSync(path('toy.conllu'), 'utf8')).toMatch(
    /^# newdoc id = 1\n# label = bad\n# sent_id = 1-1\n# text = the the alpha the\n1\tthe\t/,
  );
  succeed(
    'train',
    'toy.conllu',
    '--arch',
    'tree-renn',
    '--vectors',
    'none',
    '--hidden-size',
    '9',
    '-o',
    'tree.safetensors',
  );
  expect(JSON.parse(succeed('eval', 'toy.conllu', '-m', 'tree.safetensors', '--json'))).toMatchObject({
    count: 150,
    accuracy: 1,
  });
  expect(succeed('score', 'toy.conllu', '-m', 'tree.safetensors')).toMatch(
    /^id\ttext\tsentiment\tconfidence\treason\n1\tthe the alpha the\tbad\t/,
  );
});

test('drift ranks the other files, and gds lists source rows', () => {
  const [books, kettles, more] = ['books.csv', 'kettles.csv', 'kettles-test.csv'].map(example);
  expect(succeed('drift', more, books, kettles)).toMatch(
    /kettles.csv: distance [\s\S]*books.csv: distance .* they differ[\s\S]*nearest is .*kettles.csv/,
  );
  const flags = [
    '--method',
    'gds',
    '--encoder',
    tinyEncoder('bert'),
    '--epochs',
    '3',
    '-o',
    'gds.safetensors',
  ];
  expect(succeed('adapt', '--source', books, '--target', kettles, ...flags)).toMatch(
    /Adapted by gds[\s\S]*helped most.*\n {2}\d\.\d\d {2}(positive|negative) {2}\w/,
  );
  expect(JSON.parse(succeed('eval', more, '-m', 'gds.safetensors', '--json')).count).toBe(120);
});

test('explain colours words on a terminal only, and keeps control characters out', () => {
  const text = 'Terrible\x1b[2J lid, lovely colour';
  const shown = (env) => run(['explain', text, 'ужасно'], { env }).stdout;
  const plain = shown({ FORCE_COLOR: undefined });
  expect(plain).toMatch(
    /^Terrible\ufffd\[2J lid, lovely colour\n\w+, \d+\.\d%\n {2}for: .*\+\d.*\n\nужасно\nno label/s,
  );
  expect(plain).not.toContain('\x1b');
  expect(shown({ FORCE_COLOR: '2', NO_COLOR: undefined })).toContain('mTerrible\x1b[0m');
  expect(JSON.parse(succeed('explain', '--json', 'Great')).words).toMatchObject([
    { text: 'Great', start: 0, end: 5 },
  ]);
});

test('adapt needs no labels, and checks where its report goes first', () => {
  const lines = Array.from(
    { length: 120 },
    (_, i) => `${i % 2 ? 'wonderful' : 'terrible'} kettle number ${i}`,
  );
  const args = ['adapt', '--target', write('plain.txt', lines.join('\n')), '-o', 'plain.safetensors'];
  expect(succeed(...args)).toMatch(/to 120 unlabelled texts.*seem to be 50% negative/s);
  expect(run([...args, '--report', 'plain.txt'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^sentishift: --report/),
  });
  expect(run([...args, '--report', 'absent/page.html'])).toMatchObject({ status: 2, stdout: '' });
});

test('parse writes to standard output by default', () => {
  expect(run(['parse'], { input: 'The lid broke.' }).stdout).toMatch(/\n3\tbroke\t_\tVERB\t_\t_\t0\troot/);
  expect(readdirSync(path())).not.toContain('-');
});
