// Reading what is typed as gainratio.parsing reads a file, by the patterns that it hands over.
"use strict";

const { grammar } = data;
const pattern = (source, flags = "") => new RegExp(source, `u${flags}`);
const MILLISECONDS_A_DAY = 86_400_000, MICROSECONDS_A_DAY = 1000 * MILLISECONDS_A_DAY;
const twoDigits = (number) => String(number).padStart(2, "0");
const microsecondsOf = (fraction = "") => +fraction.padEnd(6, "0").slice(0, 6);

/** `styles` are decimal marks or date orders, and `read` gives NaN for text that is not in one. */
const NUMBERS = { read: readNumber, write: numberText, setting: "decimal", styles: ["point", "comma"] };
const DATES = { read: readMoment, setting: "date_order", styles: ["day-first", "month-first", "year-first"] };
const CLOCKS = { read: readClock, setting: "short_times", styles: ["hours"] };
const READERS = {
  number: { ...NUMBERS, noun: "a number" },
  date: { ...DATES, write: dayText, noun: "a date" },
  timestamp: { ...DATES, write: momentText, noun: "a date and time" },
  time: { ...CLOCKS, write: timeText, noun: "a time of day" },
  duration: { ...CLOCKS, write: durationText, noun: "a duration" },
};

/** Gives `{ value }`, which is NaN for a gap, or else `{ fault }`, which follows the column's name. */
function readField(column, typed) {
  const { reading, gapNumbers, kind } = column, { read, write, setting, styles, noun } = READERS[kind];
  const isGap = [...grammar.gaps, ...(reading.unknown ?? [])].includes(typed) || grammar.usualGaps.includes(typed.toLowerCase());
  if (isGap || gapNumbers.map(Number).includes(Number(typed))) return { value: NaN };
  const text = typed.normalize("NFKC"), trained = reading[setting];
  // A number may prove another decimal mark than training's. A date keeps training's order.
  const tried = trained ? [trained, ...(kind === "number" ? styles : [])] : styles.filter((style) => isPossible(text, style));
  const values = [...new Set(tried.flatMap((style) => read(text, style, column)))].filter((value) => !Number.isNaN(value));
  if (!values.length) return reading.others ? { value: NaN } : { fault: `takes ${noun} such as ${example(column)}` };
  const isSettled = kind === "number" && (trained || !text.includes(","));
  if (values.length > 1 && !isSettled) return { fault: `could be ${values.map(write).join(" or ")}: type one of these` };
  return { value: values[0] };
}

/** A two-digit year comes first only between hyphens. */
function isPossible(text, style) {
  return style !== "year-first" || /^\d\d-\d\d-\d\d(\D|$)/.test(text);
}

/** A value in the style of the training file. */
function example({ kind, reading }) {
  const day = { "day-first": "31.01.2024", "month-first": "01/31/2024" }[reading.date_order] ?? "2024-01-31";
  const number = (reading.unit === "%" ? "4.5%" : "1234.5").replace(".", reading.decimal === "comma" ? "," : ".");
  const duration = reading.short_times === "minutes" ? "45:30" : "1:30:00";
  return { number, date: day, timestamp: `${day} 14:30`, time: "14:30", duration }[kind];
}

function readNumber(text, mark, { reading }) {
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const whole = (reading.flags ? text.replace(pattern(grammar.flagged), "$1$2$3") : text).replace("−", "-");
  // A currency sign leaves a number as it is. Any other new unit may change its scale.
  const bare = whole.replace(reading.unit ?? /\p{Sc}/u, "").trim();
  const signed = bare.replace(pattern(grammar.negative), "-$1$2$3");
  if (!/\d/.test(signed) || !pattern(grammar.number[mark]).test(signed)) return NaN;
  const plain = signed.replace(pattern(grammar.thousands[mark], "g"), "").replace(",", ".");
  if (reading.unit !== "%") return Number(plain);
  if (bare !== whole) return Number(`${plain}e-2`);
  return Math.abs(plain) <= 1 ? Number(plain) : NaN; // a bare 45 could be a share or a percentage
}

/** In days or microseconds. A two-digit year that is still to come gives one for each century. */
function readMoment(text, order, { kind, reading, takesLocalDay }) {
  const respell = (tidy, [old, replacement]) => tidy.replace(pattern(old, "g"), replacement);
  const parts = pattern(grammar.date).exec(grammar.respellings.reduce(respell, text.toLowerCase()))?.groups;
  const fields = parts && dateFields(parts, order);
  if (!fields) return NaN;
  const { hour = 0, minute = 0, second = 0, fraction, half, sign, zone_hour = 0, zone_minute = 0 } = parts;
  const hours = half ? (hour % 12) + (half === "pm" ? 12 : 0) : +hour;
  const east = takesLocalDay ? 0 : (sign === "-" ? -1 : 1) * (60 * zone_hour + +zone_minute);
  return fullYears(fields.year, reading).map((year) => {
    const midnight = new Date(Date.UTC(year, fields.month - 1, fields.day));
    const exists = midnight.getUTCMonth() === fields.month - 1 && midnight.getUTCDate() === fields.day;
    if (!exists || year < 1000 || hours > 23 || minute > 59 || second > 59) return NaN;
    const milliseconds = +midnight + 1000 * (3600 * hours + 60 * (minute - east) + +second);
    return kind === "date" ? Math.floor(milliseconds / MILLISECONDS_A_DAY) : 1000 * milliseconds + microsecondsOf(fraction);
  });
}

/** The year as written, the month and the day; or null, as for the version number 1.2.10. */
function dateFields({ a, b, c, mark }, order) {
  const isDigits = (part) => /^\d+$/.test(part), isNumeric = isDigits(a) && isDigits(b);
  const yearFirst = (isDigits(a) && a.length === 4) || (order === "year-first" && isNumeric && c.length <= 2);
  const monthFirst = !isDigits(a) || (isNumeric && order === "month-first");
  const [year, month, day] = yearFirst ? [a, b, c] : monthFirst ? [c, a, b] : [c, b, a];
  const isShort = year.length === 2 && a.length + b.length < 4;
  if (isNumeric && (mark === " " || (mark === "." && isShort) || (order === "year-first" && !yearFirst))) return null;
  return { year, month: isDigits(month) ? +month : grammar.months[month], day: +day };
}

function fullYears(written, { first_year, old_dates }) {
  if (written.length !== 2) return written.length === 4 ? [+written] : [];
  const first = +(first_year ?? grammar.firstYear), year = first + ((+written + 100 - (first % 100)) % 100);
  const lastSure = old_dates ? grammar.oldLastSureYear : new Date().getFullYear();
  return first_year || year <= lastSure ? [year] : [year - 100, year];
}

/** In microseconds. `shortUnit` is what the 45 of 45:30 counts. */
function readClock(text, shortUnit) {
  const tidy = text.toLowerCase();
  const parts = pattern(grammar.clock).exec(tidy.replace(pattern(grammar.clockZone), "$1"))?.groups;
  if (!parts) return readUnits(tidy);
  const { days = 0, sign, first, second, third, fraction, half } = parts;
  const hours = !half ? +first : first > 12 ? NaN : (first % 12) + (half === "p" ? 12 : 0);
  const inMinutes = !third && (fraction || shortUnit === "minutes");
  const seconds = inMinutes ? 60 * first + +second : 3600 * hours + 60 * second + +(third ?? 0);
  return (sign === "-" ? -1 : 1) * (1e6 * seconds + microsecondsOf(fraction)) + days * MICROSECONDS_A_DAY;
}

function readUnits(text) {
  const [, ...counts] = pattern(grammar.inUnits).exec(text) ?? [];
  if (!counts.some(Boolean)) return NaN;
  return Math.round(1e6 * counts.reduce((sum, count = 0, at) => sum + count * grammar.unitSeconds[at], 0));
}

// Values in words, as model/wording.py writes them.

function numberText(number) {
  if (!Number.isFinite(number)) return number > 0 ? "inf" : "-inf";
  const [digits, exponent] = number.toExponential().split("e");
  const precision = Math.max(6, digits.replace(/\D/g, "").length);
  if (exponent >= -4 && exponent < precision) return String(number);
  return `${digits}e${exponent[0]}${twoDigits(exponent.slice(1))}`;
}

function dayText(days) {
  return new Date(days * MILLISECONDS_A_DAY).toISOString().slice(0, 10);
}

function momentText(microseconds) {
  const seconds = Math.floor(microseconds / 1e6), fraction = microseconds - 1e6 * seconds;
  const text = new Date(1000 * seconds).toISOString().slice(0, 19).replace("T", " ");
  return fraction ? `${text}.${String(fraction).padStart(6, "0")}` : text;
}

function durationText(microseconds) {
  const size = Math.abs(microseconds), seconds = Math.floor(size / 1e6);
  const fraction = `.${String(size % 1e6).padStart(6, "0")}`.replace(/\.?0*$/, "");
  const clock = [Math.floor(seconds / 3600), twoDigits(Math.floor(seconds / 60) % 60), twoDigits(seconds % 60)];
  return `${microseconds < 0 ? "-" : ""}${clock.join(":")}${fraction}`;
}

function timeText(microseconds) {
  return durationText(microseconds).replace(/:00$/, "").replace(/^\d:/, "0$&");
}
