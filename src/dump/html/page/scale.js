// Scales, ticks and colours.

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Colours from the least value to the greatest. Lightness alone orders them, and they keep away
// from the warm hues, which are for NaN and infinity.
export function ramp() {
  const stops = colour("ramp")
    .split(/,\s*/)
    .map((hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16)));
  const shades = Array.from({ length: 128 }, (_, i) => {
    const at = (i / 128) * (stops.length - 1);
    const [from, to] = stops.slice(Math.floor(at));
    return `rgb(${from.map((part, j) => Math.round(part + (to[j] - part) * (at % 1)))})`;
  });
  return (fraction) => shades[Math.round(fraction * 127)];
}

export function linearTicks(low, high, most) {
  const rough = high / most - low / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10, 20].find((factor) => factor * power >= rough);
  if (!(step > 0)) return [low];
  const first = Math.ceil(low / step);
  return [...new Set(Array.from({ length: most + 1 }, (_, i) => (first + i) * step + 0))].filter(
    (tick) => tick <= high,
  );
}

function extent(values) {
  return values.reduce(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [Infinity, -Infinity],
  );
}

function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.floor(values.length * share)];
}

export function median(values) {
  return quantile(values, 0.5);
}

// Whether a linear scale would flatten most of these values.
export function needsLog(values) {
  const sizes = values.map(Math.abs).filter(Boolean);
  return extent(sizes)[1] > 200 * median(sizes);
}

// `at` takes a value to 0..1. With zero or negative values, a log scale is linear around zero.
export function scaleOf(values, logarithmic) {
  const [low, high] = values.length ? extent(values) : [0, 0];
  if (low === high) return { low, high, at: () => 0.5, ticks: () => (values.length ? [low] : []) };
  const sizes = values.map(Math.abs).filter(Boolean);
  const least = low > 0 ? low : Math.max(extent(sizes)[0], quantile(sizes, 0.1) / 10);
  const decades = (size) =>
    size < least ? size / least : 1 + Math.log10(size) - Math.log10(least);
  const bend = logarithmic
    ? (value) => Math.sign(value) * decades(Math.abs(value))
    : (value) => value / 2;
  const at = (value) =>
    Math.min(Math.max((bend(value) - bend(low)) / (bend(high) - bend(low)) || 0, 0), 1);
  const ticks = (most) => {
    const first = Math.ceil(Math.log10(least));
    const count = Math.floor(Math.log10(extent(sizes)[1])) - first + 1;
    const powers = Array.from({ length: logarithmic ? count : 0 }, (_, i) =>
      Number(`1e${first + i}`),
    );
    const kept = [];
    for (const tick of [0, ...powers, ...powers.map((power) => -power)])
      if (
        tick >= low &&
        tick <= high &&
        kept.every((other) => Math.abs(at(other) - at(tick)) >= 0.9 / most)
      )
        kept.push(tick);
    return kept.length > 1 ? kept : linearTicks(low, high, most);
  };
  return { low, high, at, ticks, symmetric: logarithmic && low <= 0 };
}
