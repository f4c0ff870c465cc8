// Parquet's values as JSON, with nothing rounded or dropped.
import { isUtf8 } from 'node:buffer';
import type { ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet' with {
  'resolution-mode': 'import',
};

type Encoder = (value: unknown) => string;

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };

const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** ISO text with no zone. A count beyond the calendar, which some writers use for infinity, stays a count. */
function momentText(count: bigint, digits: number): string {
  const unit = 10n ** BigInt(digits);
  const part = ((count % unit) + unit) % unit;
  const seconds = new Date(Number((count - part) / unit) * 1000).toJSON()?.slice(0, -5);
  return seconds ? seconds + `.${`${part}`.padStart(digits, '0')}`.replace(/\.?0+$/, '') : `${count}`;
}

export const PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (count) => momentText(count, DIGITS.MILLIS),
  timestampFromMicroseconds: (count) => momentText(count, DIGITS.MICROS),
  timestampFromNanoseconds: (count) => momentText(count, DIGITS.NANOS),
  dateFromDays: (days) => new Date(days * 86_400_000).toJSON()?.split('T')[0] ?? `${days}`,
  jsonFromBytes(bytes) {
    if (!bytes) return bytes;
    const json = new TextDecoder().decode(bytes);
    // Parsed only as a check, as that rounds long numbers.
    JSON.parse(json);
    return json.replace(/[\r\n]/g, ' ').trim();
  },
};

/** The library has no parser option for decimals, but leaves a column raw if the schema does not name its type. */
export function withRawDecimals(element: SchemaElement): SchemaElement {
  return element.converted_type === 'DECIMAL' ? { ...element, converted_type: undefined } : element;
}

function decimalJson(raw: unknown, scale: number): string {
  const whole =
    raw instanceof Uint8Array
      ? BigInt.asIntN(8 * raw.length, BigInt(`0x0${bufferOf(raw).toString('hex')}`))
      : BigInt(raw as number | bigint);
  const digits = `${whole < 0n ? -whole : whole}`.padStart(scale + 1, '0');
  return (
    (whole < 0n ? '-' : '') + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits)
  );
}

function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function objectJson(value: object, encoderOf: (key: string) => Encoder): string {
  return `{${Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}:${encoderOf(key)(each)}`)}}`;
}

/** For a value that needs nothing from the schema. */
function plainJson(value: unknown): string {
  if (typeof value === 'bigint') return `${value}`;
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  // Older writers store text as bytes with no type.
  if (value instanceof Uint8Array)
    return JSON.stringify(isUtf8(value) ? `${bufferOf(value)}` : `0x${bufferOf(value).toString('hex')}`);
  if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, plainJson)}]`;
  return objectJson(value, () => plainJson);
}

function leafEncoder({
  type,
  converted_type: old,
  logical_type: logical,
  scale = 0,
}: SchemaElement): Encoder {
  if (logical?.type === 'DECIMAL' || old === 'DECIMAL')
    return (value) => decimalJson(value, logical?.type === 'DECIMAL' ? logical.scale : scale);
  if (logical?.type === 'TIME' || old === 'TIME_MILLIS' || old === 'TIME_MICROS') {
    const digits =
      DIGITS[logical?.type === 'TIME' ? logical.unit : old === 'TIME_MILLIS' ? 'MILLIS' : 'MICROS'];
    return (value) => `"${momentText(BigInt(value as number | bigint), digits).replace(/.*T/, '')}"`;
  }
  if (logical?.type === 'TIMESTAMP' ? logical.isAdjustedToUTC : old?.startsWith('TIMESTAMP'))
    return (value) => `"${`${value}`.replace(/T.*/, '$&Z')}"`;
  if (old === 'JSON') return String;
  return type === 'FLOAT' ? (value) => plainJson(shortestFloat(value as number)) : plainJson;
}

function groupEncoder({ element, children }: SchemaTree): Encoder {
  if (element.logical_type?.type === 'VARIANT') return plainJson;
  const [inner] = children;
  const wraps = children.length === 1 && inner.element.repetition_type === 'REPEATED';
  if (wraps && element.converted_type === 'LIST' && inner.children.length <= 1)
    return listOf(inner.children.length === 1 ? jsonEncoder(inner.children[0]) : leafEncoder(inner.element));
  if (wraps && element.converted_type === 'MAP' && inner.children.length === 2) {
    const encode = jsonEncoder(inner.children[1]);
    return (value) => objectJson(value as object, () => encode);
  }
  const fields = new Map(children.map((child) => [child.element.name, jsonEncoder(child)]));
  // An older list of structs has no wrapper for each item.
  return (value) =>
    wraps && Array.isArray(value)
      ? (fields.get(inner.element.name) as Encoder)(value)
      : objectJson(value as object, (key) => fields.get(key) ?? plainJson);
}

function listOf(encode: Encoder): Encoder {
  return (value) => `[${Array.from(value as Iterable<unknown>, (each) => encode(each))}]`;
}

/** Gives a column's values as JSON. */
export function jsonEncoder(node: SchemaTree): Encoder {
  const one = node.children.length > 0 ? groupEncoder(node) : leafEncoder(node.element);
  const encode = node.element.repetition_type === 'REPEATED' ? listOf(one) : one;
  return (value) => (value === null || value === undefined ? 'null' : encode(value));
}
