// Numbers and times as an engineer reads them. Each gives a dash for null. Times are UTC.

const orDash = (format) => (value) => (value == null ? "–" : format(value));
const numbers = (options) => new Intl.NumberFormat("en", options).format;
const threeDigits = numbers({ maximumSignificantDigits: 3 });

export const exact = orDash(numbers({}));
export const brief = orDash(numbers({ notation: "compact", maximumSignificantDigits: 3 }));
export const percent = orDash(numbers({ style: "percent" }));
export const rate = orDash((value) => `${brief(value < 10 ? +value.toFixed(1) : Math.round(value))}/s`);

export const size = orDash((bytes) => {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${threeDigits(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
});

const TIME_UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [0.001, "ms"]];

export const timeUnit = (seconds) =>
  TIME_UNITS.find(([length]) => Math.abs(seconds) >= length) ?? TIME_UNITS.at(-1);

export const duration = orDash((seconds) => {
  const [length, name] = timeUnit(seconds);
  return seconds === 0 ? "0 s" : `${threeDigits(+(seconds / length).toFixed(1))} ${name}`;
});

export const dateTime = orDash((millis) =>
  new Date(millis).toISOString().replace("T", " ").slice(0, -5));
export const timeOfDay = orDash((millis) => dateTime(millis).slice(-8));

export const countOf = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
