import { describe, expect, test } from 'vitest';
import { BiIan } from '../../src/models/aspects/bi-ian';
import { NO_NOISE } from '../../src/models/classifier';
import { crossEntropy, Pass, Weights } from '../../src/nn';
import { cases, labels, mentions, words } from '../fixtures/pytorch/bi-ian.json';
import { deviceNamed, PROCESSORS } from '../processors';
import { expectClose } from '../support';

const all = PROCESSORS.flatMap((name) => cases.map((fixture) => ({ name, ...fixture })));

describe.each(all)('the form $form with $sizes.filters filters on $name', (fixture) => {
  const inputs = mentions.map((mention) => ({ ...mention, ids: Int32Array.from(mention.ids) }));
  function run(options, work) {
    const device = deviceNamed(fixture.name);
    const values = Object.entries(fixture.weights).map(([name, { shape, values }]) => [
      name,
      { shape, values: Float32Array.from(values) },
    ]);
    const weights = new Weights(device, { values: new Map(values), complete: true });
    const network = new BiIan(weights, { ...fixture, labels: ['a', 'b', 'c'] }, words);
    return Pass.run(device.blockingStream, options, (pass) =>
      work(pass, network.forward(pass, inputs, NO_NOISE), weights),
    );
  }

  test.each([
    ['fp32', 1e-5],
    ['bf16', 0.02],
    ['int8', 0.05],
  ])('scores as PyTorch does in %s', (precision, tolerance) =>
    run({ precision }, (pass, logits) => expectClose(pass.read(logits)[0], fixture.logits, tolerance)),
  );

  test.each([
    ['fp32', 1e-4],
    ['bf16', 0.1],
  ])("has PyTorch's gradients in %s", (precision, tolerance) =>
    run({ training: true, precision }, (pass, logits, { byName }) => {
      pass.backward(crossEntropy(pass, logits, pass.indices(Int32Array.from(labels))));
      expect([...byName.keys()].sort()).toEqual(Object.keys(fixture.gradients).sort());
      for (const [name, parameter] of byName)
        expectClose(pass.read(pass.gradient(parameter))[0], fixture.gradients[name], tolerance, name);
    }),
  );
});
