import { join } from 'node:path';
import { invalidArgument, parse } from '../arguments.js';
import { filePath } from '../data/file-options.js';
import { PACKAGE_ROOT } from '../runtime/package-root.js';
import { isLanguage } from '../text/language.js';

export const BUNDLED_ASPECTS = 'en-aspects';

const isBundled = (name: string): boolean => isLanguage(name) || name === BUNDLED_ASPECTS;

/** Any name but a bundled model's is a path. */
export function modelPath(name: string): string {
  return isBundled(name) ? join(PACKAGE_ROOT, 'models', `${name}.safetensors`) : name;
}

export function parserPath(name: string): string {
  return name === 'en' ? join(PACKAGE_ROOT, 'models', 'en-parser.safetensors') : name;
}

/** Refuses a name under which the model could not be loaded again. */
export function savePath(path: string): string {
  if (isBundled(path) || path === '-')
    throw invalidArgument('path', 'a file name such as model.safetensors', path);
  return parse(filePath, path, 'path');
}
