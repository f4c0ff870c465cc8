/**
 * The members of a valid JSON object, with each value as it was written.
 * JSON.parse would round long numbers, and on Node 20 it does not show a reviver the source.
 */
export function jsonMembers(json: string): [key: string, value: string][] {
  const members: [string, string][] = [];
  let inString = false;
  let depth = 0;
  let start = 1;
  let colon = -1;
  for (const { 0: mark, index } of json.matchAll(/\\.|["{}[\],:]/g)) {
    if (mark === '"') inString = !inString;
    if (inString) continue;
    if (depth === 1 && mark === ':') colon = index;
    if (depth === 1 && colon > start && (mark === ',' || mark === '}')) {
      members.push([JSON.parse(json.slice(start, colon)), json.slice(colon + 1, index).trim()]);
      start = index + 1;
    }
    if (mark === '{' || mark === '[') depth++;
    if (mark === '}' || mark === ']') depth--;
  }
  return members;
}
