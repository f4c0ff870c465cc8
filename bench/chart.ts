import type { PlotOptions } from '@observablehq/plot' with { 'resolution-mode': 'import' };
import { parseHTML } from 'linkedom';
import { type Run, summarise } from './report';

const SHOWN = ['score-reviews', 'train-reviews'];
const NAMES: Record<string, string> = { pytorch: 'PyTorch', tfjs: 'tfjs-node' };

const colourOf = (name: string): string => (name === 'sentishift' ? '#2f6fde' : '#a6adb8');

async function svgOf(options: PlotOptions): Promise<string> {
  const svg = (await import('@observablehq/plot')).plot({
    document: parseHTML('<html></html>').document,
    width: 640,
    style: { fontSize: '13px', color: '#222', background: 'white' },
    ...options,
  });
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  return `${svg.outerHTML}\n`;
}

export async function scatterOf(points: { name: string; accuracy: number; rate: number }[]): Promise<string> {
  const Plot = await import('@observablehq/plot');
  const place = { x: 'rate', y: 'accuracy' };
  return svgOf({
    height: 320,
    marginTop: 34,
    marginBottom: 46,
    inset: 12,
    grid: true,
    x: {
      type: 'log',
      label: 'Reviews a second',
      domain: [10, 100_000],
      ticks: [10, 100, 1000, 10_000, 100_000],
      tickFormat: '~s',
    },
    y: { label: 'Accuracy (%)', domain: [60, 100] },
    marks: [
      Plot.dot(points, { ...place, r: 6, fill: ({ name }) => colourOf(name) }),
      Plot.text(points, { ...place, text: 'name', dy: -15 }),
    ],
  });
}

/** An SVG of the headline cases: sentishift's default beside each peer's fastest form. */
export async function chartOf(run: Run): Promise<string> {
  const Plot = await import('@observablehq/plot');
  const bars = run.cases
    .filter(({ name }) => SHOWN.includes(name))
    .flatMap((measurement) =>
      summarise(measurement, run)
        .entries.filter(
          ({ name, role }) =>
            (role === 'peer' && !/^tfjs-(wasm|cpu)/.test(name)) || /^sentishift(-cuda)?-default/.test(name),
        )
        .map(({ name, perSecond }) => ({
          title: measurement.title,
          family: name.split('-')[0],
          rate: perSecond / 1000,
        }))
        .filter(({ family }, i, all) => all.findIndex((each) => each.family === family) === i),
    );
  if (bars.length === 0) throw new Error(`a chart needs the case ${SHOWN.join(' or ')}`);
  const rows = bars.map((bar, place) => {
    const fastest = Math.max(...bars.filter(({ title }) => title === bar.title).map(({ rate }) => rate));
    const section = [...new Set(bars.map(({ title }) => title))].indexOf(bar.title);
    return { ...bar, y: place + 1.4 * section, share: bar.rate / fastest };
  });
  return svgOf({
    height: 26 * (rows[rows.length - 1].y + 2.6),
    marginLeft: 104,
    marginRight: 56,
    x: { axis: null, domain: [0, 1] },
    y: { axis: null, domain: [rows[rows.length - 1].y + 0.6, -1.2] },
    marks: [
      Plot.ruleY(rows, {
        y: 'y',
        x: 'share',
        strokeWidth: 17,
        stroke: ({ family }) => colourOf(family),
      }),
      Plot.text(rows, {
        y: 'y',
        x: () => 0,
        dx: -8,
        textAnchor: 'end',
        text: ({ family }) => NAMES[family] ?? family,
      }),
      Plot.text(rows, {
        y: 'y',
        x: 'share',
        dx: 6,
        textAnchor: 'start',
        text: ({ rate }) => rate.toLocaleString('en', { maximumSignificantDigits: 3 }),
      }),
      Plot.text(
        rows.filter(({ title }, i) => title !== rows[i - 1]?.title),
        {
          y: ({ y }) => y - 0.95,
          x: () => 0,
          textAnchor: 'start',
          fontWeight: 600,
          text: ({ title }) => `${title}, in thousands of tokens a second`,
        },
      ),
    ],
  });
}
