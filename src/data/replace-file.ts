import { createHash } from 'node:crypto';
import { constants, rmSync, type Stats } from 'node:fs';
import {
  access,
  type FileHandle,
  open,
  readdir,
  readlink,
  realpath,
  rename,
  rm,
  stat,
} from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { parse } from '../arguments.js';
import { throwIfAborted } from '../errors.js';
import { fileError } from './file-errors.js';
import { filePath } from './file-options.js';
import { writeStdout } from './write-stdout.js';

export type Chunks = Iterable<Uint8Array | string> | AsyncIterable<Uint8Array | string>;

interface Target {
  /** `device` is anything that must be written in place: /dev/null, a named pipe, an open descriptor. */
  kind: 'file' | 'device' | 'stdout';
  path: string;
  existing?: Stats;
}

/** Temporary files to remove if the process exits in the middle of a write. */
const unfinished = new Set<string>();

function removeUnfinished(): void {
  for (const path of unfinished) rmSync(path, { force: true });
}

/** Follows links one at a time: `realpath` fails on a dangling one, and looks through /dev/stdout. */
async function findTarget(path: string): Promise<Target> {
  if (path === '-') return { kind: 'stdout', path };
  const existing = await stat(path).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
    return undefined;
  });
  if (existing?.isDirectory() || path.endsWith(sep)) throw Object.assign(new Error(), { code: 'EISDIR' });
  const folder = await realpath(dirname(path));
  if (/^\/(dev|proc\/\d+)\/fd$/.test(folder))
    return { kind: basename(path) === '1' ? 'stdout' : 'device', path };
  const link = await readlink(path).catch(() => undefined);
  if (link !== undefined) return findTarget(isAbsolute(link) ? link : folder + sep + link);
  // A rename would succeed over a file that its owner has made read-only.
  if (existing) await access(path, constants.W_OK);
  if (existing && !existing.isFile()) return { kind: 'device', path };
  await access(folder, constants.W_OK);
  return { kind: 'file', path: join(folder, basename(path)), existing };
}

/** Reports the failure of a file operation under the name that the user gave. */
function writing<T>(path: string, operation: Promise<T>): Promise<T> {
  return operation.catch((error) => {
    throw fileError(error, 'write', path);
  });
}

/** Begins the names of the hidden files that stand beside a target while it is made. Its own name may be too long to add to. */
function prefixFor({ path }: Target): string {
  return `.sentishift-${createHash('sha256').update(basename(path)).digest('hex').slice(0, 12)}-`;
}

function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Where a job that makes this file keeps its progress; nowhere for a pipe. It clears away what a killed one half wrote. */
export async function resumePath(path: string): Promise<string | undefined> {
  const target = await writing(path, findTarget(path));
  if (target.kind !== 'file') return undefined;
  const [folder, prefix] = [dirname(target.path), prefixFor(target)];
  for (const name of await readdir(folder).catch(() => [])) {
    const isStale =
      name.startsWith(prefix) &&
      name.endsWith('.tmp') &&
      !isRunning(Number.parseInt(name.slice(prefix.length), 10));
    if (isStale) await rm(join(folder, name), { force: true });
  }
  return join(folder, `${prefix}resume`);
}

/** Fails now if `replaceFile` would be refused later. Writes nothing. */
export async function checkWritable(path: string): Promise<void> {
  await writing(path, findTarget(parse(filePath, path, 'path')));
}

/**
 * Writes to a temporary name and renames it when whole, so that a failure never harms an existing file.
 * An error from `chunks` passes through as it is. `-` is standard output.
 */
export async function replaceFile(path: string, chunks: Chunks, signal?: AbortSignal): Promise<void> {
  const target = await writing(path, findTarget(parse(filePath, path, 'path')));
  const { existing } = target;

  async function* untilAborted(): AsyncGenerator<Uint8Array | string> {
    for await (const chunk of chunks) {
      throwIfAborted(signal);
      yield chunk;
    }
    throwIfAborted(signal);
  }

  async function fill(opening: Promise<FileHandle>): Promise<void> {
    const file = await writing(path, opening);
    try {
      // Only root may give a file away, and some file systems have no modes: neither is worth failing for.
      if (existing) await file.chown(existing.uid, existing.gid).catch(() => {});
      if (existing) await file.chmod(existing.mode).catch(() => {});
      // Unlike `write`, `writeFile` carries on after a short write.
      for await (const chunk of untilAborted()) await writing(path, file.writeFile(chunk));
      if (target.kind === 'file') await writing(path, file.sync());
    } finally {
      await writing(path, file.close());
    }
  }

  if (target.kind === 'stdout') return writeStdout(untilAborted());
  if (target.kind === 'device') return fill(open(target.path, 'a'));

  const temporary = join(
    dirname(target.path),
    `${prefixFor(target)}${process.pid}-${crypto.randomUUID()}.tmp`,
  );
  if (unfinished.size === 0) process.on('exit', removeUnfinished);
  unfinished.add(temporary);
  try {
    await fill(open(temporary, 'wx', existing?.mode));
    await writing(path, rename(temporary, target.path));
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    throw error;
  } finally {
    unfinished.delete(temporary);
    if (unfinished.size === 0) process.off('exit', removeUnfinished);
  }
}
