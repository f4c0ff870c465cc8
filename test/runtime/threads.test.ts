import { expect, test } from 'vitest';
import { cpuQuota } from '../../src/runtime/threads';

const quota = (files) => cpuQuota((path) => files[path] ?? '');

test('there is no quota without control groups, or without a limit', () => {
  expect(quota({})).toBe(Infinity);
  expect(quota({ '/proc/self/cgroup': '0::/\n', '/sys/fs/cgroup/cpu.max': 'max 100000\n' })).toBe(Infinity);
  expect(
    quota({
      '/proc/self/cgroup': '3:cpu:/\n',
      '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': '-1\n',
      '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
    }),
  ).toBe(Infinity);
});

test("version 2: the tightest of a group's ancestors counts", () => {
  expect(
    quota({
      '/proc/self/cgroup': '0::/pods/mine\n',
      '/sys/fs/cgroup/pods/mine/cpu.max': '400000 100000\n',
      '/sys/fs/cgroup/pods/cpu.max': '150000 100000\n',
    }),
  ).toBe(1.5);
});

test('version 1: a container sees its own group at the root', () => {
  expect(
    quota({
      '/proc/self/cgroup': '5:cpuset:/docker/abc\n4:cpu,cpuacct:/docker/abc\n',
      '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us': '200000\n',
      '/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us': '100000\n',
    }),
  ).toBe(2);
});
