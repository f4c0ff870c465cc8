import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openTable } from '../../src/data/open-table.js';
import { readDataset } from '../../src/data/read-dataset.js';
import { tableWriter } from '../../src/data/table-writer.js';
import { scratch } from './scratch.js';

async function copy(input: string, output: string, escapeFormulas?: boolean): Promise<string> {
  const table = await openTable(input);
  const writer = await tableWriter(table, { output, added: ['sentiment', 'confidence'], escapeFormulas });
  async function* scored() {
    for await (const records of table) {
      yield { records, values: records.map(({ text }) => (text ? ['pos', 0.5] : [null, null])) };
    }
  }
  await writer.write(scored());
  const bytes = readFileSync(output);
  return (output.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
}

const convert = (from: string, content: string, to: string, escapeFormulas?: boolean) =>
  copy(scratch(`in.${from}`, content), scratch(`out.${to}`), escapeFormulas);

describe('tableWriter', () => {
  it('keeps cells, and adds columns under free names', async () => {
    expect(await convert('csv', 'id;text;Sentiment\n007;a,b;x\n', 'csv.gz')).toBe(
      'id,text,Sentiment,sentiment_2,confidence\n007,"a,b",x,pos,0.5\n',
    );
    expect(await convert('csv', '__proto__,text,n,n\n007,a,1,2\n', 'jsonl')).toBe(
      '{"__proto__":"007","text":"a","n":"1","n_2":"2","sentiment":"pos","confidence":0.5}\n',
    );
  });

  it('gives a row for each plain line, blank ones too', async () => {
    expect(await convert('txt', 'a\n\nb', 'txt')).toBe(
      'text\tsentiment\tconfidence\na\tpos\t0.5\n\t\t\nb\tpos\t0.5\n',
    );
  });

  it('keeps JSON values as they were written', async () => {
    const json = '{"id": 12345678901234567890, "text":"a\\",\\\\", "more":{"x":[1.0,"}"]}, "none":null}';
    expect(await convert('jsonl', json, 'jsonl')).toBe(
      `${json.slice(0, -1)},"sentiment":"pos","confidence":0.5}\n`,
    );
    expect(await convert('jsonl', json, 'csv')).toContain(
      '\n12345678901234567890,"a"",\\","{""x"":[1.0,""}""]}",,pos',
    );
  });

  it('neither loses nor overwrites a key that comes late', async () => {
    const input = scratch('in.jsonl', `${'{"text":"a"}\n'.repeat(50_000)}{"text":"b","sentiment":"neg"}\n`);
    const lines = (await copy(input, scratch('out.csv'))).trim().split('\n');
    expect([lines[0], lines.at(-1)]).toEqual(['text,sentiment,sentiment_2,confidence', 'b,neg,pos,0.5']);
    const output = scratch('out.jsonl');
    await expect(copy(input, output)).rejects.toThrow(/line 50001: the key 'sentiment'/);
    expect(existsSync(output)).toBe(false);
  });

  it('escapes formulas but not numbers, unless told not to', async () => {
    const input = 'text,n\n=1+1,-1.5e3\n@home,+44\n-2+3,-\n';
    expect(await convert('csv', input, 'csv')).toContain(
      "\n'=1+1,-1.5e3,pos,0.5\n'@home,+44,pos,0.5\n'-2+3,-,",
    );
    expect(await convert('csv', input, 'csv', false)).not.toContain("'");
  });

  it('refuses its own input, and formats that it cannot write', async () => {
    const path = scratch('a.csv', 'text\na\n');
    await expect(copy(path, path)).rejects.toThrow(/is the input file/);
    await expect(copy(path, scratch('a.ods'))).rejects.toThrow(/cannot write \.ods/);
  });

  it.each(['csv', 'tsv', 'jsonl.gz'])('brings any texts back through %s', async (format) => {
    const unit = fc.constantFrom('a', ' ', '"', ',', ';', '\t', '\n', '\r', '\\', '=', '好', '😀', '\uFEFF');
    const rows = fc.array(fc.record({ text: fc.string({ unit }), label: fc.constantFrom('pos', '007') }));
    const property = fc.asyncProperty(rows, async (expected) => {
      const output = scratch(`out.${format}`);
      await copy(scratch('in.jsonl', expected.map((row) => JSON.stringify(row)).join('\n')), output, false);
      expect(await readDataset(output, { labelColumn: 'label' })).toEqual(expected);
    });
    await fc.assert(property, { seed: 2 });
  });
});

describe('in a pipeline', () => {
  const module = (name: string): string => `require(${JSON.stringify(resolve(`src/data/${name}.ts`))})`;
  const script = `(async () => {
    const table = await ${module('open-table')}.openTable('-', { format: process.argv[1] });
    const writer = await ${module('table-writer')}.tableWriter(table, { added: ['n'] });
    await writer.write((async function* () {
      for await (const records of table) yield { records, values: records.map(({ line }) => [line]) };
    })());
  })().catch((error) => { if (!${module('file-errors')}.isClosedPipe(error)) throw error; })`;

  it.each([
    ['txt', 'first\n', 'text\tn\nfirst\t1\n'],
    ['csv', 'text\nfirst\n', 'text,n\nfirst,2\n'],
  ])(
    'answers a row of %s at once, and ends quietly when the pipe closes',
    async (format, input, expected) => {
      const child = spawn(process.execPath, ['--import', 'tsx', '-e', script, format]);
      const stderr = child.stderr.toArray();
      child.stdin.write(input);
      let output = '';
      // Leaving the loop closes the pipe.
      for await (const chunk of child.stdout) {
        output += chunk;
        if (output.length >= expected.length) break;
      }
      expect(output).toBe(expected);
      child.stdin.write('second\n');
      expect(await once(child, 'exit')).toEqual([0, null]);
      expect(await stderr).toEqual([]);
    },
  );
});
