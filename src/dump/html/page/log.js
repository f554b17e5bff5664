// The summary that gpulog-dump wrote into the page; sheet.h describes its cells. Places can pass
// 2^53, so their ranges are BigInts.
import { named } from "./text.js";

export const log = JSON.parse(document.getElementById("data").textContent);
export const siteWithId = new Map(log.sites.map((site) => [site.id, site]));
export const HOST = -1;
const DEVICE_BITS = 8n;

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function ascending(a, b) {
  return Number(BigInt(a) - BigInt(b));
}

export function placesOf(cells, axis) {
  return [...new Set(cells.map((cell) => cell.key[axis]))].sort(ascending);
}

export function sampleOf([rank, device, launch, block, thread, message]) {
  return { rank, device, launch, block, thread, message };
}

function tallyOf(written, records) {
  const [minimum, mean, maximum, finite = records, nans = 0, infinities = 0, negatives = 0] =
    Array.isArray(written) ? written : [written, written, written];
  return { minimum, mean, maximum, finite, nans, infinities, negatives };
}

export function cellsOf(sheet, argument) {
  return sheet.cells.map((cell) => ({
    key: cell.slice(0, 3),
    records: cell[3],
    launches: [cell[4], cell[5]],
    samples: cell[6],
    ...tallyOf(cell[7 + argument] ?? [0, 0, 0, 0], cell[3]),
  }));
}

// `infinities` counts +inf alone. A -inf is mostly a mask's, and must not hide its neighbours.
export function isBad(tally) {
  return tally.nans + tally.infinities > 0;
}

// One cell for several. Those with a NaN or an infinity give their samples first.
export function joinCells(cells) {
  const members = [...cells.filter(isBad), ...cells.filter((cell) => !isBad(cell))];
  const all = { key: members[0].key, records: 0, launches: [Infinity, 0], members };
  Object.assign(all, {
    minimum: Infinity,
    mean: 0,
    maximum: -Infinity,
    finite: 0,
    nans: 0,
    infinities: 0,
    negatives: 0,
  });
  for (const cell of cells) {
    all.records += cell.records;
    all.nans += cell.nans;
    all.infinities += cell.infinities;
    all.negatives += cell.negatives;
    all.launches = [
      Math.min(all.launches[0], cell.launches[0]),
      Math.max(all.launches[1], cell.launches[1]),
    ];
    if (!cell.finite) continue;
    all.finite += cell.finite;
    all.minimum = Math.min(all.minimum, cell.minimum);
    all.maximum = Math.max(all.maximum, cell.maximum);
    const share = cell.finite / all.finite;
    all.mean = all.mean * (1 - share) + cell.mean * share;
  }
  all.samples = members.slice(0, 6).flatMap((cell) => cell.samples);
  return all;
}

export function joinBy(cells, keyOf) {
  return [...groupBy(cells, keyOf).values()].map(joinCells);
}

// The first and last place that a key stands for.
export function rangeOf(sheet, axis, key) {
  const shift = BigInt(sheet.shift[axis]);
  const [first, last] = [BigInt(key) << shift, ((BigInt(key) + 1n) << shift) - 1n];
  const [low, high] = [BigInt(sheet.low[axis]), BigInt(sheet.high[axis])];
  const clamp = (place) => (place < low ? low : place > high ? high : place);
  return last < low || first > high ? [first, last] : [clamp(first), clamp(last)];
}

// The third axis of a site's sheets tells ranks and devices apart.
export function sourceOf(sheet, key) {
  const range = rangeOf(sheet, 2, key);
  const ranks = range.map((place) => place >> DEVICE_BITS);
  const device =
    range[0] === range[1] ? Number(BigInt.asUintN(Number(DEVICE_BITS), range[0])) - 1 : undefined;
  const parts = [severalRanks && named("rank", ranks)];
  if (device === HOST) parts.push("host");
  else if (device !== undefined && (!severalRanks || severalDevices)) parts.push(`gpu${device}`);
  const holds = (record) =>
    ranks[0] <= record.rank &&
    record.rank <= ranks[1] &&
    record.device === (device ?? record.device);
  return { ranks, device, holds, name: parts.filter(Boolean).join(" ") || "all devices" };
}

const sourcePlaces = [...new Set(log.sheets.flatMap((sheet) => [sheet.low[2], sheet.high[2]]))].map(
  BigInt,
);
export const rankRange = [...sourcePlaces]
  .sort(ascending)
  .map((place) => place >> DEVICE_BITS)
  .filter((_, i, all) => i === 0 || i === all.length - 1);
export const severalRanks = rankRange.some((rank) => rank !== 0n);
const severalDevices =
  new Set(sourcePlaces.map((place) => [place >> DEVICE_BITS, place].join())).size >
  new Set(sourcePlaces.map((place) => place >> DEVICE_BITS)).size;

export function sourceFilters({ ranks, device }) {
  return {
    rank: severalRanks && [...new Set(ranks)].join("-"),
    device:
      device === HOST
        ? "host"
        : device !== undefined && (severalDevices || device > 0) && String(device),
  };
}

export function recordFilters({ rank, device, launch }) {
  return { ...sourceFilters({ ranks: [rank], device }), launch: device !== HOST && String(launch) };
}

export function gpuName({ rank, device }) {
  return `${severalRanks ? `rank ${rank} ` : ""}${device === HOST ? "host" : `gpu${device}`}`;
}

export function siteName(site) {
  if (site.file) return `${site.file}:${site.line}`;
  return site.kind === "loss" || site.kind === "skipped"
    ? "unknown site"
    : site.kernel
      ? `printf in ${site.kernel}`
      : "printf";
}

export function coordinatesOf(linear, [width, height]) {
  return [linear % width, Math.floor(linear / width) % height, Math.floor(linear / width / height)];
}

// As the viewer's lines spell a block or a thread.
export function placeName(linear, size) {
  return size[1] > 1 || size[2] > 1
    ? coordinatesOf(Number(linear), size).join(":")
    : String(linear);
}

export function timeFilters([first, last]) {
  return {
    since: String(BigInt(log.origin) + BigInt(first)),
    until: String(BigInt(log.origin) + BigInt(last)),
  };
}

// Values are already words of a shell. The page's own filters stay, unless these replace them.
// Those with no value belong to --grep.
export function command(filters, ending = "") {
  const own = Object.entries(filters).filter(([, value]) => value);
  const isReplaced = ([name, value]) => name !== "where" && filters[value ? name : "grep"];
  const inherited = log.filters.filter((filter) => !isReplaced(filter));
  const options = [...inherited, ...own].map(([name, value]) =>
    value === true || !value ? `--${name}` : `--${name} ${value}`,
  );
  const files =
    log.files.length < log.fileCount
      ? ["FILE..."]
      : log.files.map((file) => (file === "-" ? "FILE" : file));
  const dashes = files.some((file) => /^\$?'?-/.test(file)) ? ["--"] : [];
  return ["gpulog-dump", ...options, ...dashes, ...files].join(" ") + ending;
}

// Spans have no line of text, and printf's lines do not say whose they are.
export function siteFilters(site) {
  return {
    ...site.filters,
    format: site.kind === "span" && "jsonl",
    prefix: site.kind === "print",
  };
}
