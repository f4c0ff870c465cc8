// A page for trying a text. What a user types is only ever set as text.
import { createHash } from 'node:crypto';

const STYLE = `
:root { color-scheme: light dark; font: 17px/1.55 system-ui, sans-serif }
body { max-width: 44rem; margin: 3rem auto; padding: 0 1rem }
textarea { display: block; box-sizing: border-box; width: 100%; margin: .3rem 0 .8rem; padding: .6rem; font: inherit }
button { padding: .4rem 1.4rem; font: inherit }
#words { white-space: pre-wrap; overflow-wrap: anywhere }
#words span { border-radius: 3px }
td, th { padding: .15rem 1.6rem .15rem 0; text-align: left }
small { opacity: .75 }`;

const SCRIPT = `
const base = location.pathname.replace(/\\/?$/, '/');
const byId = (id) => document.getElementById(id);
const element = (name, text) => Object.assign(document.createElement(name), { textContent: text });
const percent = (share) => (100 * share).toFixed(0) + '%';
const health = fetch(base + 'health').then((response) => response.json());
let asked = 0;

async function post(route, text) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(base + route, { method: 'POST', headers, body: JSON.stringify({ text }) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

function showWords(text, { label, confidence, words }) {
  byId('verdict').textContent = label === null ? 'No word here is known to the model.' : label + ', ' + percent(confidence);
  const most = words.reduce((largest, { weight }) => Math.max(largest, Math.abs(weight)), 1e-6);
  let end = 0;
  for (const word of words) {
    const span = element('span', word.text);
    span.title = word.weight.toFixed(2);
    span.style.background = 'rgb(' + (word.weight > 0 ? '60 140 255' : '255 150 40') + ' / ' + (0.6 * Math.abs(word.weight)) / most + ')';
    byId('words').append(text.slice(end, word.start), span);
    end = word.end;
  }
  byId('words').append(text.slice(end));
  byId('key').hidden = label === null;
}

function showAspects({ aspects }) {
  byId('aspects').hidden = aspects.length === 0;
  byId('verdict').textContent ||= aspects.length === 0 ? 'No aspect was found.' : '';
  for (const { aspect, label, confidence } of aspects)
    byId('mentions').insertRow().append(...[aspect, label, percent(confidence)].map((cell) => element('td', cell)));
}

byId('form').addEventListener('submit', async (event) => {
  event.preventDefault();
  const [text, turn, { judges }] = [byId('text').value, ++asked, await health];
  const [explanation, aspects] = await Promise.allSettled([
    judges.includes('texts') && post('explain', text),
    judges.includes('aspects') && post('aspects', text),
  ]);
  if (turn !== asked) return;
  for (const id of ['verdict', 'words', 'mentions']) byId(id).replaceChildren();
  byId('key').hidden = byId('aspects').hidden = true;
  byId('error').textContent = (explanation.reason ?? aspects.reason)?.message ?? '';
  if (explanation.value) showWords(text, explanation.value);
  if (aspects.value) showAspects(aspects.value);
});`;

export const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>sentishift</title>
<style>${STYLE}</style>
<h1>sentishift</h1>
<form id="form">
<label for="text">A review, in English or Chinese</label>
<textarea id="text" rows="4">The food was dull but the service was lovely.</textarea>
<button>Judge</button>
</form>
<section aria-live="polite">
<p id="error" role="alert"></p>
<h2 id="verdict"></h2>
<p id="words"></p>
<p id="key" hidden><small>Blue words speak for this label, and orange ones against it.</small></p>
<table id="aspects" hidden><thead><tr><th>aspect<th>sentiment<th>confidence</thead><tbody id="mentions"></tbody></table>
</section>
<script>${SCRIPT}</script>
</html>`;

const hashOf = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

export const PAGE_POLICY = `default-src 'none'; connect-src 'self'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}`;
