export interface Scored {
  logits: Float32Array;
  label: number;
}

export function logLoss(rows: readonly Scored[], temperature: number): number {
  let total = 0;
  for (const { logits, label } of rows) {
    const largest = Math.max(...logits);
    const sum = logits.reduce((sum, logit) => sum + Math.exp((logit - largest) / temperature), 0);
    total += Math.log(sum) + (largest - logits[label]) / temperature;
  }
  return total / rows.length;
}

/**
 * Temperature scaling (Guo et al., 2017). It only ever softens: a few validation rows that all happen to be
 * right are no ground for more confidence.
 */
export function fitTemperature(rows: readonly Scored[]): number {
  let [low, high] = [1, 10];
  // The loss has one minimum in the temperature, so thirds of the range can be ruled out.
  while (high - low > 0.01) {
    const third = (high - low) / 3;
    if (logLoss(rows, low + third) <= logLoss(rows, high - third)) high -= third;
    else low += third;
  }
  return low;
}
