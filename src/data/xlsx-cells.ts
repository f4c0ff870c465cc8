import { type CellObject, SSF, utils } from '@e965/xlsx';

const DAY_MS = 86_400_000;
/** Such as 00000 or 000-00-0000: a code, whose zeros and dashes are part of it. */
const CODE_FORMAT = /^(?=.*00)[0#()\- ]+$/;
const PLAIN = new Intl.NumberFormat('en-US', { useGrouping: false, maximumSignificantDigits: 17 });
const PERCENT = new Intl.NumberFormat('en-US', {
  style: 'percent',
  useGrouping: false,
  maximumSignificantDigits: 17,
});

function dateText(days: number, format: string, from1904: boolean): string | undefined {
  if (/\[(h+|m+|s+)\]/i.test(format))
    return SSF.format(/s\]?\.0/i.test(format) ? '[hh]:mm:ss.000' : '[hh]:mm:ss', days);
  // Excel counts a 29 February 1900.
  const start = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, days < 60 ? 31 : 30);
  const moment = new Date(start + Math.round(days * DAY_MS));
  if (Number.isNaN(moment.getTime())) return undefined;
  const [date, time] = moment
    .toISOString()
    .replace(/(\.000)?Z/, '')
    .split('T');
  if (days < 1 && !(from1904 && /[yd]/i.test(format)))
    return /s/i.test(format) ? time : time.replace(/:00$/, '');
  return time === '00:00:00' ? date : `${date}T${time}`;
}

function numberText(value: number, format: string, from1904: boolean): string {
  if (format !== 'General') {
    const bare = format.replace(/"[^"]*"|\[\$[^\]]*\]/g, '').replace(/\\(.)/g, '$1');
    const date = value >= 0 && SSF.is_date(format) && dateText(value, bare, from1904);
    if (date) return date;
    if (CODE_FORMAT.test(bare) && Number.isSafeInteger(value) && value >= 0) return SSF.format(format, value);
    if (format.replace(/"[^"]*"|\\./g, '').includes('%')) return PERCENT.format(value);
  }
  return `${value}`.includes('e') ? PLAIN.format(value) : `${value}`;
}

/** A cell as its user sees it, except that a date is ISO text and a number is never rounded. */
export function cellText(cell: CellObject | undefined, from1904: boolean): string {
  if (cell?.v === undefined) return '';
  if (cell.t === 'n') return numberText(cell.v as number, `${cell.z ?? 'General'}`, from1904);
  if (cell.t === 'b') return cell.v ? 'TRUE' : 'FALSE';
  return cell.t === 'e' ? utils.format_cell(cell) : `${cell.v}`;
}
