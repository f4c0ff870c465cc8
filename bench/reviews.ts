import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

export interface Review {
  text: string;
  label: number;
}

const DOMAINS = ['books', 'dvd', 'electronics', 'kitchen'];

export function readReviews(data: string): Review[] {
  return DOMAINS.flatMap((domain) =>
    gunzipSync(readFileSync(join(data, 'amazon', `${domain}.jsonl.gz`)))
      .toString()
      .trim()
      .split('\n')
      .map((line) => {
        const { text, label } = JSON.parse(line);
        return { text, label: Number(label === 'positive') };
      }),
  );
}
