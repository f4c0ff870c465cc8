// An adaptation in a few sentences, for the terminal and the page alike.
import { percent, plural } from '../text/figures.js';
import type { AdaptReport } from '../transfer/adapt.js';

function whatWasDone({ method, source, target, auto, walk }: AdaptReport): string {
  const unlabelled = auto?.unlabelledRows ?? walk?.labels.filter((label) => label !== null).length ?? 0;
  const rows = [
    ...(target.rows > 0 ? [plural(target.rows, 'labelled target row')] : []),
    ...(unlabelled > 0 ? [plural(unlabelled, 'unlabelled text')] : []),
  ];
  const start = source ? `from ${plural(source.rows, 'source row')} ` : '';
  return `Adapted by ${method} ${start}to ${rows.join(' and ')}, with the labels ${target.labels.join(', ')}.`;
}

function accuracy({ target, before }: AdaptReport): string {
  if (target.accuracy === null) {
    return `Accuracy was not measured: ${target.rows > 0 ? 'there were too few labels of each class to hold any back' : 'no target label was used'}.`;
  }
  const change =
    before === null
      ? percent(target.accuracy)
      : `${percent(before)} before, ${percent(target.accuracy)} after`;
  return `Accuracy on ${plural(target.validationRows, 'held-back target row')}: ${change}`;
}

export function summaryOf(report: AdaptReport): string[] {
  const { auto } = report;
  const lines = [...report.labelRules, whatWasDone(report)];
  if (auto?.startedAfresh)
    lines.push('The starting model could not tell these labels apart, so a new one was trained.');
  else if (report.source && auto?.sourceRows === 0)
    lines.push("The source's labels are not the target's, so its rows served only the start.");
  if (auto?.skippedRows) {
    lines.push(
      `Left out: ${plural(auto.skippedRows, 'unlabelled text')} that the model cannot read, or that were under 100 in all, or did harm.`,
    );
  }
  if (auto?.balance) {
    const shares = Object.entries(auto.balance).map(
      ([label, share]) => `${Math.round(100 * share)}% ${label}`,
    );
    lines.push(`The unlabelled texts seem to be ${shares.join(', ')}.`);
  }
  if (typeof auto?.agreement === 'number') {
    lines.push(
      `On texts that were held back, adapting kept ${percent(auto.agreement)} of the starting model's surest labels.`,
    );
  }
  if (auto?.keptStart) {
    lines.push(
      `${auto.agreement === null ? 'Adapting was not shown to beat the starting model' : 'That is too few to trust'}, so the starting model stands.`,
    );
  }
  if (report.aspects) {
    const { taggedTexts, skippedRows } = report.aspects;
    const skipped = skippedRows > 0 ? ` Left out: ${plural(skippedRows, 'row')} with no aspect given.` : '';
    lines.push(`It learnt to find aspects from ${plural(taggedTexts, 'target text')}.${skipped}`);
  }
  if (auto?.distilled) lines.push('The result was distilled into an AC-BiLSTM, which needs no encoder.');
  lines.push(accuracy(report));
  if (auto && !auto.distilled && (report.target.accuracy ?? 1) < (report.before ?? 0)) {
    lines.push(
      'That fall is within chance, and the adapted model was kept because adapting gave better probabilities on held-back rows.',
    );
  }
  return lines;
}
