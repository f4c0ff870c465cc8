// Puts the CPU addon in prebuilds/, for `npm pack`. On Linux with micromamba it builds for x64 and arm64, against
// glibc 2.17 and with libstdc++ inside. Otherwise it builds for this machine alone.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const TOOLCHAINS = { x64: ['64', 'x86_64'], arm64: ['aarch64', 'aarch64'] };
// Only `npm pack` itself should write to stdout.
const run = (command, args, options) => execFileSync(command, args, { stdio: ['ignore', 2, 2], ...options });

function crossCompiler(arch) {
  const [[platform, machine], prefix] = [TOOLCHAINS[arch], resolve('.cache/toolchain', arch)];
  const tool = (name) => join(prefix, 'bin', `${machine}-conda-linux-gnu-${name}`);
  if (!existsSync(tool('g++'))) {
    const packages = [`gxx_impl_linux-${platform}=14`, `sysroot_linux-${platform}=2.17`];
    run('micromamba', [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--channel',
      'conda-forge',
      ...packages,
    ]);
  }
  const LDFLAGS = '-s -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,-z,nodelete';
  return { CC: tool('gcc'), CXX: tool('g++'), AR: tool('ar'), LDFLAGS };
}

/** In a folder of its own, which is kept so that only what has changed is compiled again. */
function build(arch, toolchain) {
  const folder = resolve('.cache/prebuild', `${arch}-${toolchain ? 'portable' : 'host'}`);
  for (const name of ['binding.gyp', 'native'])
    cpSync(name, join(folder, name), { recursive: true, preserveTimestamps: true });
  rmSync(join(folder, 'node_modules'), { force: true });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
  const prefix = dirname(dirname(process.execPath));
  const headers = existsSync(join(prefix, 'include/node/node_api.h')) ? [`--nodedir=${prefix}`] : [];
  const gyp = [
    resolve('node_modules/node-gyp/bin/node-gyp.js'),
    'configure',
    'build',
    `--arch=${arch}`,
    ...headers,
  ];
  run(process.execPath, [...gyp, '--jobs=max', '--loglevel=warn'], {
    cwd: folder,
    env: { MAKEFLAGS: '--silent', ...process.env, ...toolchain },
  });

  const target = join('prebuilds', `${process.platform}-${arch}`);
  rmSync(target, { recursive: true, force: true });
  mkdirSync(target, { recursive: true });
  cpSync(
    join(folder, 'build/Release/sentishift.node'),
    join(target, `sentishift${toolchain ? '.glibc' : ''}.node`),
  );
}

await import('./build.mjs');
if (process.platform === 'linux' && spawnSync('micromamba', ['--version']).status === 0) {
  for (const arch of Object.keys(TOOLCHAINS)) build(arch, crossCompiler(arch));
} else {
  console.error(
    'Building for this machine alone. On Linux, micromamba gives portable builds for x64 and arm64.',
  );
  build(process.arch);
}
