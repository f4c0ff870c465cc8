import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { load } from '../../src';
import { Random } from '../../src/nn';
import { failure, ROOT, scratch } from '../support';

const path = scratch();
const FOLDER = join(ROOT, 'test/fixtures/models');
const NUMBERS = ['0', '1', '-1', '2', '7', '0.5', '2048', '2147483648', '1e400', 'null', '[]'];
const TREE = '1\tlid\t_\tX\t_\t_\t0\troot\t_\t_\n2\tgood\t_\tX\t_\t_\t1\tdep\t_\t_\n';

/** The checksum is made good again, so that the change reaches everything behind it. */
function mutant(original, random) {
  const pick = (choices) => choices[random.below(choices.length)];
  const end = 8 + Number(original.readBigUInt64LE(0));
  let [header, data] = [
    original.toString('latin1', 8, end).replace(/(?<="sha256":")\w{64}/, '#'),
    Buffer.from(original.subarray(end)),
  ];
  const replace = (pattern, make) => {
    const { index, 0: found } = pick([...header.matchAll(pattern)]);
    header = header.slice(0, index) + make(found) + header.slice(index + found.length);
  };
  pick([
    () => replace(/\d+/g, () => pick(NUMBERS)),
    () => replace(/[a-z][\w.-]+/gi, () => pick([...header.match(/[a-z][\w.-]+/gi), '', '__proto__'])),
    () => replace(/,"[^"]+":("(\\.|[^"])*"|\{[^{}]*\})/g, () => ''),
    () => replace(/\[(\d+),(\d+)\]/g, (pair) => JSON.stringify(JSON.parse(pair).reverse())),
    () => replace(/./g, () => String.fromCharCode(random.below(256))),
    () =>
      data.writeFloatLE(
        pick([Number.NaN, Infinity, 1e19, -1e12, 1e-44, 0]),
        4 * random.below(data.length >> 2),
      ),
    () => (data = data.subarray(0, random.below(data.length))),
  ])();
  const withSum = (sum) => {
    const text = Buffer.from(header.replace('#', sum), 'latin1');
    return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer), text, data]);
  };
  return withSum(
    createHash('sha256')
      .update(withSum('0'.repeat(64)))
      .digest('hex'),
  );
}

export async function tryMutants(count) {
  // A changed encoder's name must not send the test to a hub.
  process.env.HF_HUB_OFFLINE = '1';
  const files = readdirSync(FOLDER).flatMap((name) =>
    name.endsWith('.safetensors') ? [readFileSync(join(FOLDER, name))] : [],
  );
  const random = new Random(7);
  const tally = { refused: 0, worked: 0 };
  for (let i = 0; i < count; i++) {
    writeFileSync(path('mutant'), mutant(files[i % files.length], random));
    const model = await load(path('mutant')).catch((error) => {
      expect(error, `mutant ${i}`).toEqual(failure('INVALID_MODEL', /^cannot load [^\n]+$/));
    });
    tally[model ? 'worked' : 'refused']++;
    if (!model) continue;
    const text = model.architecture === 'tree-renn' ? TREE : 'The lid is good 屏幕';
    const [{ probabilities }] = await (model.knowsAspects
      ? model.predictAspects(text, ['lid'])
      : model.predict([text]));
    expect(Object.keys(probabilities).sort(), `mutant ${i}`).toEqual(model.labels.toSorted());
    await model.close();
  }
  return tally;
}
