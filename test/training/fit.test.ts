import { expect, test } from 'vitest';
import { fit, getDevice, Sgd, scale, Weights } from '../../src/nn';
import { failure } from '../support';

/** One weight that falls by 1 in each of an epoch's two steps. */
function countdown(options) {
  const device = getDevice();
  const weight = new Weights(device).create('w', [1, 1], 0);
  const optimiser = new Sgd([{ parameters: [weight], rate: 1 }]);
  const running = fit({
    stream: device.stream,
    optimiser,
    batches: () => [0, 1],
    loss: (pass) => scale(pass, weight, 1),
    ...options,
  });
  return { running, value: async () => (await device.stream.read([weight]))[0][0] };
}

test('without validation every epoch runs, with progress at each step', async () => {
  const seen = [];
  const { running, value } = countdown({
    epochs: 2,
    onProgress: ({ epoch, fraction }) => seen.push([epoch, fraction]),
  });
  expect(await running).toEqual({ history: [{ loss: -0.5 }, { loss: -2.5 }], bestEpoch: 2 });
  expect(seen).toEqual([
    [1, 0.25],
    [1, 0.5],
    [2, 0.75],
    [2, 1],
  ]);
  expect(await value()).toBe(-4);
});

test.each([
  { losses: [5, 3, 4, 4, 0], ran: 4, best: 2 },
  { losses: [5, 6, 4, 3, 9], ran: 5, best: 4 },
  { losses: [5, 4, 3, 2, 1], ran: 5, best: 5 },
  { losses: [5, 4, 4.3, 4.6, 4.5], tolerance: 0.1, ran: 5, best: 3 },
])('with validation losses $losses it keeps epoch $best', async ({ losses, tolerance, ran, best }) => {
  const left = [...losses];
  const { running, value } = countdown({
    epochs: 5,
    patience: 2,
    tolerance,
    validate: async () => ({ loss: left.shift() }),
  });
  const { history, bestEpoch } = await running;
  expect([history.length, bestEpoch, await value()]).toEqual([ran, best, -2 * best]);
});

test('the schedule scales the rate at the middle of each step', async () => {
  const { running, value } = countdown({ epochs: 1, schedule: (fraction) => fraction ** 2 });
  await running;
  expect(await value()).toBe(-(0.25 ** 2 + 0.75 ** 2));
});

test('an abort stops it within a step', async () => {
  const controller = new AbortController();
  const { running, value } = countdown({
    epochs: 1000,
    signal: controller.signal,
    onProgress: () => controller.abort(),
  });
  await expect(running).rejects.toMatchObject({ code: 'ABORTED', name: 'AbortError' });
  expect(await value()).toBe(-2);
});

test('numbers that overflow are an error', async () => {
  await expect(countdown({ epochs: 9, schedule: () => 3e38 }).running).rejects.toEqual(
    failure('DIVERGED', /learning rate/),
  );
});

test.each([
  [{ epoch: 3 }, /options.epoch: .* epochs/],
  [{ epochs: 3, patience: 0 }, /options.patience/],
  [{ epochs: 3, validate: async () => 0.5 }, /the result of validate/],
])('%o is refused', (options, message) =>
  expect(countdown(options).running).rejects.toEqual(failure('INVALID_ARGUMENT', message)),
);
