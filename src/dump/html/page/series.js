// An argument along steps, launches or time: the axis, and the chart of minimum, mean and maximum.
import { drawSymbol } from "./heat.js";
import { groupBy, isBad, log, placesOf, rangeOf, timeFilters } from "./log.js";
import { areaOf, drawAxes, MARGIN, plot, spacedTicks } from "./plot.js";
import { colour } from "./scale.js";
import { duration, numeral, span, whole } from "./text.js";

const sheetsOfSite = groupBy(log.sheets, (sheet) => sheet.site);
const FLAG_HEIGHT = 16;
const WORDS_OF_WHERE = /^(nan|inf|infinity|nonfinite|isnan|isinf|and|or|not|true|false)$/i;

export function courseName(sheet) {
  return sheet.along.replace(/^by /, "");
}

// The sheets of a site that have something along them. The one that tells most comes first.
export function coursesOf(site) {
  const worthOf = ({ along, low, high }) => {
    const kind =
      along === "by time" ? 0 : along === "by launch" ? 1 : /step|iter/i.test(along) ? 3 : 2;
    return low[0] === high[0] ? kind / 10 : kind + 1;
  };
  return (sheetsOfSite.get(site.id) ?? [])
    .filter((sheet) => sheet.along !== "by span")
    .sort((a, b) => worthOf(b) - worthOf(a));
}

// The columns of a sheet, which are the places that have records.
export function columnsOf(sheet, cells) {
  const places = placesOf(cells, 0);
  const index = new Map(places.map((place, column) => [place, column]));
  const name = courseName(sheet);
  const timed = sheet.along === "by time";
  const spell = timed
    ? (time) => duration(Number(time + BigInt(log.origin) - BigInt(log.earliest)))
    : String;
  const range = (cell) => rangeOf(sheet, 0, cell.key[0]);
  const strides = new Set(places.slice(1).map((place, i) => place - places[i]));
  const filters = (cell) => {
    const [first, last] = range(cell);
    if (timed) return timeFilters([first, last]);
    if (sheet.along === "by launch") return { launch: span([first, last], "-") };
    const mark = WORDS_OF_WHERE.test(name) ? `\`${name}\`` : name;
    return {
      where:
        first === last ? `'${mark} == ${first}'` : `'${mark} >= ${first} && ${mark} <= ${last}'`,
    };
  };
  const size = 2 ** sheet.shift[0];
  return {
    count: places.length,
    title: `${timed ? "time since the first record" : name}${strides.size > 1 ? " (gaps with no record are left out)" : ""}`,
    label: (column) => spell(rangeOf(sheet, 0, places[column])[0]),
    indexOf: (cell) => index.get(cell.key[0]),
    nameOf: (cell) => `${name} ${span(range(cell).map(spell))}`,
    filters,
    merged:
      size > 1 && `each column is ${timed ? duration(size) : `${whole(size)} values of ${name}`}`,
  };
}

// A line breaks where a column has no finite value.
function runsOf(points) {
  const runs = [];
  for (const point of points.filter(({ cell }) => cell.finite)) {
    if (runs.at(-1)?.at(-1).column === point.column - 1) runs.at(-1).push(point);
    else runs.push([point]);
  }
  return runs;
}

function drawRun(context, run, yOf, dotted) {
  const path = (statistic) => run.map(({ middle, cell }) => [middle, yOf(cell[statistic])]);
  const trace = (corners) => {
    context.beginPath();
    for (const [x, y] of corners) context.lineTo(x, y);
  };
  const band = [...path("maximum"), ...path("minimum").reverse()];
  Object.assign(context, {
    fillStyle: colour("band"),
    strokeStyle: colour("band-edge"),
    lineWidth: 1,
    lineJoin: "round",
  });
  trace(band);
  context.fill();
  for (const edge of run.length > 1 ? [path("maximum"), path("minimum")] : [band]) {
    trace(edge);
    context.stroke();
  }
  Object.assign(context, {
    strokeStyle: colour("accent"),
    fillStyle: colour("accent"),
    lineWidth: 2,
  });
  trace(path("mean"));
  context.stroke();
  for (const [x, y] of dotted || run.length === 1 ? path("mean") : []) {
    context.beginPath();
    context.arc(x, y, 2.5, 0, 2 * Math.PI);
    context.fill();
  }
}

function drawFlag(context, { x, y, width, height, middle, cell }) {
  const name = cell.nans ? "nan" : "infinity";
  const wide = Math.max(width, 3);
  Object.assign(context, { fillStyle: colour(name), globalAlpha: 0.12 });
  context.fillRect(x, y, width, height);
  context.globalAlpha = 1;
  context.fillRect(Math.floor(middle - wide / 2), y, Math.ceil(wide), FLAG_HEIGHT - 4);
  Object.assign(context, { strokeStyle: colour(`on-${name}`), lineWidth: 1.3 });
  if (width >= 9) drawSymbol(context, cell.nans > 0, middle, y + FLAG_HEIGHT / 2 - 2, 2.6);
}

export function extremesOf(cells) {
  return cells.filter((cell) => cell.finite).flatMap((cell) => [cell.minimum, cell.maximum]);
}

// There is a cell for each column that has records.
export function seriesPlot({ label, height, cells, columns, scale, yTitle, ...actions }) {
  const draw = (context, width) => {
    const area = areaOf(width, height, {
      ...MARGIN,
      left: yTitle ? MARGIN.left : MARGIN.left - 10,
    });
    const top = cells.some(isBad) || !yTitle ? FLAG_HEIGHT + 4 : 6;
    const yOf = (value) => area.y + top + (area.height - top - 6) * (1 - scale.at(value));
    const wide = area.width / columns.count;
    const points = cells
      .map((cell) => {
        const column = columns.indexOf(cell);
        return {
          ...area,
          cell,
          column,
          x: area.x + column * wide,
          width: wide,
          middle: area.x + (column + 0.5) * wide,
          bad: isBad(cell),
        };
      })
      .sort((a, b) => a.column - b.column);
    const ticks = scale.ticks(Math.ceil(area.height / 26));
    const digits = new Set(ticks.map((tick) => numeral(tick, 3))).size < ticks.length ? 7 : 3;
    context.fillStyle = colour("line");
    for (const y of [...ticks.map(yOf), area.y + area.height])
      context.fillRect(area.x, Math.round(y), area.width, 1);
    drawAxes(context, area, {
      xTicks: spacedTicks(columns.count, columns.label, area.width, true),
      yTicks: ticks.map((tick) => [(yOf(tick) - area.y) / area.height, numeral(tick, digits)]),
      xTitle: yTitle ? columns.title : columns.title.replace(/ \(.*/, ""),
      yTitle: yTitle ?? "",
    });
    for (const run of runsOf(points)) drawRun(context, run, yOf, wide > 24);
    for (const point of points.filter(({ bad }) => bad)) drawFlag(context, point);
    context.fillStyle = colour("negative");
    for (const { x, width } of points.filter(({ cell }) => cell.negatives))
      context.fillRect(x, area.y + area.height - 3, Math.max(width, 3), 4);
    return points;
  };
  return plot({ label, heightFor: () => height, draw, ...actions });
}
