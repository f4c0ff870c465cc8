import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const root = mkdtempSync(join(tmpdir(), 'sentishift-data-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A path in a folder of its own, holding `content` if that is given. */
export function scratch(name: string, content?: string | Uint8Array): string {
  const path = join(mkdtempSync(join(root, 'case-')), name);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}
