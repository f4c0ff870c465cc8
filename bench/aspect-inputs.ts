import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { load, tokenize } from '../src';
import type { BiIanData } from '../src/models/model-data';
import { encodeModel } from '../src/models/model-file';
import { BUNDLED_ASPECTS } from '../src/models/model-path';
import { marked, partsOfMarked } from '../src/text/mentions';
import { countTokens, spaced } from './batching';
import type { Case } from './cases';
import type { Example } from './contract';
import { REHEARSAL_COUNT } from './rehearsal';

/** The bundled aspect model in float32, and mentions that its tagger finds in the reviews, each with its sentence. */
export function mentions(count: number): Case['inputs'] {
  return async ({ reviews, folder, rehearsal }) => {
    const bundled = await load(BUNDLED_ASPECTS, { device: 'cpu' });
    const data = (await bundled.classifierFor('en').data()) as BiIanData;
    const model = join(folder, 'aspects.safetensors');
    // The peers know nothing of calibration.
    await writeFile(model, encodeModel({ ...data, temperature: 1 }));
    const idOf = new Map(data.vocabulary.split('\n').map((word, id) => [word, id]));

    const texts = spaced(reviews, count).map(({ text }) => text);
    const found = (await bundled.predictAspects(texts)).flatMap((own, t) =>
      own.flatMap((each) =>
        each.found && each.label !== null ? [partsOfMarked(marked(texts[t], each))] : [],
      ),
    );
    const examples = spaced(found, rehearsal ? REHEARSAL_COUNT : count).map((parts): Example => {
      const [before, own, after] = parts.map((part) => tokenize(part).map(({ word }) => idOf.get(word) ?? 0));
      return {
        text: parts.join(''),
        ids: [...before, ...own, ...after],
        label: 0,
        span: { start: parts[0].length, end: parts[0].length + parts[1].length },
        from: before.length,
        to: before.length + own.length,
      };
    });
    return { model, examples, size: countTokens(examples) };
  };
}
