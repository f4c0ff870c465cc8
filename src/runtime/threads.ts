import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { posix } from 'node:path';

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The cores' worth of time that control groups allow this process, or Infinity. */
export function cpuQuota(read: (path: string) => string = readOrEmpty): number {
  let quota = Infinity;
  for (const [, controllers, group] of read('/proc/self/cgroup').matchAll(/^\d+:([^:]*):(\/.*)$/gm)) {
    if (controllers !== '' && !controllers.split(',').includes('cpu')) continue;
    // A limit can sit on any ancestor, and a container sees its own group as the root.
    for (let folder = group; ; folder = posix.dirname(folder)) {
      const file = (name: string): string => read(posix.join('/sys/fs/cgroup', controllers, folder, name));
      const [time, period] = controllers
        ? [file('cpu.cfs_quota_us'), file('cpu.cfs_period_us')]
        : file('cpu.max').split(' ');
      const cores = Number(time) / Number(period);
      if (cores > 0) quota = Math.min(quota, cores);
      if (folder === '/') break;
    }
  }
  return quota;
}

export interface ThreadChoice {
  threads: number;
  reason: string;
}

/** Node 20 counts the host's cores inside a container, and threads past the quota only get throttled. */
export function defaultThreads(): ThreadChoice {
  const cores = availableParallelism();
  const quota = cpuQuota();
  return quota < cores
    ? { threads: Math.ceil(quota), reason: `the CPU quota is ${quota} of ${cores} cores` }
    : { threads: cores, reason: 'one for each available core' };
}
