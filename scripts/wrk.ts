import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const SCRIPT = `
local requests, sent = {}, 0
function init()
  for body in io.lines("bodies") do
    requests[#requests + 1] = wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(run, latency)
  local e = run.errors
  print(run.requests / run.duration * 1e6, e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(99) / 1000)
end`;

/** Posts the bodies in turn, over 64 connections. `p99` is in ms. */
export async function hammer(
  url: string,
  bodies: unknown[],
  seconds: number,
): Promise<{ rate: number; failed: number; p99: number }> {
  const cwd = mkdtempSync(join(tmpdir(), 'wrk-'));
  try {
    writeFileSync(join(cwd, 'post.lua'), SCRIPT);
    writeFileSync(join(cwd, 'bodies'), bodies.map((body) => JSON.stringify(body)).join('\n'));
    const args = ['-t1', '-c64', `-d${seconds}s`, '--timeout', '10s', '-s', 'post.lua', url];
    const { stdout } = await promisify(execFile)('wrk', args, { cwd });
    const [rate, failed, p99] = (stdout.trim().split('\n').at(-1) as string).split('\t').map(Number);
    return { rate, failed, p99 };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
