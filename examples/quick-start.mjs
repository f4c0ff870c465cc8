// Adapts the bundled English model to kettle reviews, and scores some that it has not seen.
import { fileURLToPath } from 'node:url';
import { adapt, evaluate, load, readDataset } from 'sentishift';

const read = (name) => readDataset(fileURLToPath(new URL(name, import.meta.url)));
const [kettles, unseen] = await Promise.all(['kettles.csv', 'kettles-test.csv'].map(read));

console.log(`Adapting to ${kettles.length} labelled kettle reviews...\n`);
const before = await load('en');
const { model: after } = await adapt({ from: before, target: kettles });

const texts = unseen.slice(0, 8).map(({ text }) => text);
for (const [i, { label, confidence }] of (await after.predict(texts)).entries()) {
  console.log(`${label}  ${confidence.toFixed(2)}  ${texts[i]}`);
}

console.log(`\nAccuracy on ${unseen.length} unseen kettle reviews`);
for (const [name, model] of Object.entries({ before, after })) {
  const { accuracy } = await evaluate(model, unseen);
  console.log(`  ${name.padEnd(6)} adapting: ${(100 * accuracy).toFixed(1)}%`);
}
