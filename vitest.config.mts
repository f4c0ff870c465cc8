import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  test:
    mode === 'long'
      ? { include: ['test/**/*.long.ts'], testTimeout: 900_000, fileParallelism: false }
      : { include: ['test/**/*.test.ts'], testTimeout: 120_000, hookTimeout: 120_000 },
}));
