// Trains models/en.safetensors and models/zh.safetensors. models/README.md is their card.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { replaceFile } from '../../src/data/replace-file.js';
import { writeVectorFile } from '../../src/data/vector-file.js';
import { encodeModel } from '../../src/models/model-file.js';
import { modelPath } from '../../src/models/model-path.js';
import { PACKAGE_ROOT } from '../../src/runtime/package-root.js';
import { LANGUAGES, type Language } from '../../src/text/language.js';
import { word2vec } from '../../src/training/word2vec.js';
import { filmTexts, openRows } from '../data/corpora.js';
import { bundledRecipe } from './recipe.js';

const VECTOR_EPOCHS = { en: 1, zh: 20 };

/** Reads no label. The result is kept in .cache; delete it to train the vectors again. */
async function vectorFile(data: string, language: Language): Promise<string> {
  const path = join(PACKAGE_ROOT, '.cache', `${language}.vectors.bin`);
  if (existsSync(path)) return path;
  const texts = (await openRows(data, language)).map(({ text }) => text);
  // Films are two thirds of the English text, and would crowd out other goods, so those are read four times.
  const films = await filmTexts(data);
  const others = language === 'en' ? texts.filter((text) => !films.has(text)) : [];
  const options = {
    epochs: VECTOR_EPOCHS[language],
    maxWords: 40_000,
    minCount: language === 'en' ? 5 : 3,
  };
  mkdirSync(join(PACKAGE_ROOT, '.cache'), { recursive: true });
  await writeVectorFile(path, await word2vec([texts, others, others, others], options));
  return path;
}

async function trainBundled(folder: string, language: Language, isAfresh: boolean): Promise<void> {
  const vectors = isAfresh ? await vectorFile(folder, language) : undefined;
  const { data, report } = await bundledRecipe(folder, language, { vectors });
  await replaceFile(modelPath(language), encodeModel(data));
  const { history: _, ...figures } = report;
  console.log(language, figures);
}

new Command('train-bundled')
  .requiredOption('--data <folder>', 'the data sets')
  .addOption(new Option('--language <code...>').choices(LANGUAGES).default(LANGUAGES))
  .option('--new-vectors', "train word2vec's vectors again, in place of keeping the bundled ones", false)
  .action(
    async ({ data, language, newVectors }: { data: string; language: Language[]; newVectors: boolean }) => {
      for (const each of language) await trainBundled(data, each, newVectors);
    },
  )
  .parseAsync();
