// Files of a model on the Hugging Face Hub, through the cache that its Python library uses too. This makes the
// same two requests as that library. The JavaScript one makes others, which mirrors do not answer.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { replaceFile } from '../data/replace-file.js';
import { SentishiftError, throwIfAborted } from '../errors.js';

export interface DownloadOptions {
  signal?: AbortSignal;
  /** Called as each file comes in, with the share of it that has. */
  onDownload?(fraction: number): void;
}

export interface Repository {
  revision: string;
  /** The file's path in the cache, once it is there; undefined if the repository has no such file. */
  file(name: string): Promise<string | undefined>;
}

export const HUB_NAME = /^(\w[\w.-]*\/)?\w[\w.-]*$/;
const COMMIT = /^[0-9a-f]{40}$/;
const SHA256 = /\b[0-9a-f]{64}\b/;
const ANSWER_MS = 60_000;

class NoSuchModel extends Error {
  override message = 'it is neither a folder nor a model on the hub (a private one needs HF_TOKEN)';
}

/** The latest request for each file. The next waits for it, and then finds the file in the cache. */
const latest = new Map<string, Promise<unknown>>();

function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
  const turn = Promise.resolve(latest.get(key)).then(work, work);
  latest.set(key, turn);
  return turn;
}

function cacheFolder(name: string): string {
  const { HF_HUB_CACHE, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');
  return join(HF_HUB_CACHE || join(home, 'hub'), `models--${name.replace('/', '--')}`);
}

function request(url: URL, init: RequestInit): Promise<Response> {
  const { HF_HUB_OFFLINE, HF_TOKEN } = process.env;
  if (/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE ?? '')) throw new Error('HF_HUB_OFFLINE is set');
  return fetch(url, { ...init, headers: HF_TOKEN ? { Authorization: `Bearer ${HF_TOKEN}` } : {} });
}

/** The hub's own headers for a file, and not those of the store that it sends large ones from. */
async function describe(url: URL, signal: AbortSignal | undefined, hops = 5): Promise<Headers | undefined> {
  const limit = AbortSignal.any([AbortSignal.timeout(ANSWER_MS), ...(signal ? [signal] : [])]);
  const { status, headers } = await request(url, { method: 'HEAD', redirect: 'manual', signal: limit });
  const next = new URL(headers.get('location') ?? '', url);
  if (
    status >= 300 &&
    status < 400 &&
    !headers.has('x-repo-commit') &&
    next.origin === url.origin &&
    hops > 0
  ) {
    return describe(next, signal, hops - 1);
  }
  if (status === 404 && !url.pathname.endsWith('/config.json')) return undefined;
  if ([401, 403, 404].includes(status)) throw new NoSuchModel();
  if (status >= 400) throw new Error(`the hub answered ${status}`);
  return headers;
}

async function* checked(
  url: URL,
  headers: Headers,
  { signal, onDownload }: DownloadOptions,
): AsyncGenerator<Uint8Array> {
  const response = await request(url, { signal });
  if (!response.ok) throw new Error(`the hub answered ${response.status}`);
  const size = Number(headers.get('x-linked-size') ?? response.headers.get('content-length'));
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    hash.update(chunk);
    onDownload?.(size > 0 ? Math.min(bytes / size, 1) : 0);
    yield chunk;
  }
  // Large files have their SHA-256 as their tag.
  const expected = headers.get('x-linked-etag')?.match(SHA256)?.[0];
  if (expected && expected !== hash.digest('hex')) throw new Error('the file came damaged');
}

/** A branch or tag that is in the cache stays at its cached commit, so that the network is needed only once. */
export async function openRepository(
  name: string,
  wanted: string,
  options: DownloadOptions,
): Promise<Repository> {
  const { signal } = options;
  const folder = cacheFolder(name);
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
  const urlOf = (revision: string, file: string): URL =>
    new URL(`${endpoint}/${name}/resolve/${encodeURIComponent(revision)}/${file}`);

  async function online<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throwIfAborted(signal);
      if (error instanceof NoSuchModel || error instanceof SentishiftError) throw error;
      const { cause, message } = error as Error;
      throw new Error(
        `it is not in the cache, and downloading it failed: ${(cause as Error | undefined)?.message || message}`,
        { cause: error },
      );
    }
  }
  async function store(path: string, chunks: Parameters<typeof replaceFile>[1]): Promise<void> {
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, chunks, signal);
  }

  async function resolve(): Promise<string> {
    const ref = join(folder, 'refs', wanted);
    const cached = await readFile(ref, 'utf8').catch(() => '');
    if (COMMIT.test(cached)) return cached;
    const commit = (await describe(urlOf(wanted, 'config.json'), signal))?.get('x-repo-commit') ?? '';
    if (!COMMIT.test(commit)) throw new Error('the hub named no commit');
    await store(ref, [commit]);
    return commit;
  }
  const revision = COMMIT.test(wanted) ? wanted : await online(resolve);

  async function download(file: string): Promise<string | undefined> {
    const [present, absent] = ['snapshots', '.no_exist'].map((kind) => join(folder, kind, revision, file));
    if (existsSync(present)) return present;
    if (existsSync(absent)) return undefined;
    const headers = await describe(urlOf(revision, file), signal);
    await store(headers ? present : absent, headers ? checked(urlOf(revision, file), headers, options) : []);
    return headers && present;
  }
  return {
    revision,
    file: (file) => online(() => inTurn(join(folder, revision, file), () => download(file))),
  };
}
