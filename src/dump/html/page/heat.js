// Maps of cells in rows and columns.
import { isBad } from "./log.js";
import { areaOf, drawAxes, MARGIN, plot, spacedTicks } from "./plot.js";
import { colour, ramp, scaleOf } from "./scale.js";
import { element, numeral } from "./text.js";

const LEAST_BAD_SIZE = 5; // pixels, however small the cells are

// A cross for NaN and a ring for infinity, so that colour is not all that tells them apart.
export function drawSymbol(context, isNan, x, y, radius) {
  context.beginPath();
  if (isNan) {
    for (const sign of [1, -1]) {
      context.moveTo(x - radius, y - sign * radius);
      context.lineTo(x + radius, y + sign * radius);
    }
  } else {
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.stroke();
}

function drawCorner(context, { x, y, width, height }, fillStyle) {
  const side = Math.min(width / 2, height / 2, 9);
  context.fillStyle = fillStyle;
  context.beginPath();
  context.moveTo(x + width - side, y);
  context.lineTo(x + width, y);
  context.lineTo(x + width, y + side);
  context.fill();
}

function paintCells(context, area, { columns, rows, cells, paint, standsOut }) {
  const [width, height] = [area.width / columns.count, area.height / rows.count];
  const gap = Math.min(width, height) >= 7 ? 1 : 0;
  const snap = (at) => Math.round(at * devicePixelRatio) / devicePixelRatio;
  const painter = paint();
  const items = cells.map((cell) => {
    const [x, y] = [snap(area.x + cell.column * width), snap(area.y + cell.row * height)];
    const item = { cell, x, y, bad: standsOut(cell) };
    item.width = Math.max(snap(area.x + (cell.column + 1) * width) - x - gap, 1);
    item.height = Math.max(snap(area.y + (cell.row + 1) * height) - y - gap, 1);
    return item;
  });
  const bad = items.filter((item) => item.bad);
  for (const item of bad.length < 200 ? bad : []) {
    const [wider, taller] = [item.width, item.height].map((size) =>
      Math.max(LEAST_BAD_SIZE - size, 0),
    );
    Object.assign(item, {
      x: item.x - wider / 2,
      y: item.y - taller / 2,
      width: item.width + wider,
      height: item.height + taller,
    });
  }
  const ordered = [...items.filter((item) => !item.bad), ...bad];
  for (const item of ordered) {
    const { fillStyle, symbol, ink, corner } = painter(item.cell);
    context.fillStyle = fillStyle;
    context.fillRect(item.x, item.y, item.width, item.height);
    if (corner) drawCorner(context, item, corner);
    const radius = Math.min(item.width / 4, item.height / 4, 4);
    if (!symbol || radius < 1.7) continue;
    Object.assign(context, { strokeStyle: ink, lineWidth: radius < 3 ? 1 : 1.4 });
    drawSymbol(
      context,
      symbol === "cross",
      item.x + item.width / 2,
      item.y + item.height / 2,
      radius,
    );
  }
  return ordered;
}

// Columns and rows have a count, a title, and a label for each; rows may have one for each of
// their bands instead, and get more room if they `areNames`. Cells have a column and a row.
// `paint` makes a function from a cell to its looks. Cells that stand out are never hidden.
export function cellMap(map) {
  const { columns, rows, square } = map;
  const marginFor = (width) =>
    rows.areNames ? { ...MARGIN, left: Math.min(width * 0.5, 280) } : MARGIN;
  const sizeFor = (width) => {
    const room = width - marginFor(width).left - MARGIN.right;
    if (rows.areNames) return [room, Math.min(rows.count * 18, Math.max(rows.count * 2.5, 640))];
    if (!square)
      return [room, Math.min(rows.count * 28, rows.count > 100 ? rows.count * 2.5 : 320)];
    const side = Math.min(room / columns.count, 36);
    const tall = Math.min(Math.max(side, 20), 440 / rows.count);
    return [
      columns.count * Math.min(side, Math.max(tall, 14)),
      rows.count * (tall > 3 ? Math.floor(tall) : tall),
    ];
  };
  const draw = (context, width) => {
    const [wide, tall] = sizeFor(width);
    const area = { ...areaOf(width, 0, marginFor(width)), width: wide, height: tall };
    context.fillStyle = colour("empty");
    context.fillRect(area.x, area.y, wide, tall);
    // A layer's name ends with what tells it from the others.
    const fitted = (name) =>
      rows.areNames && name.length > 2 && context.measureText(name).width > area.x - 22
        ? fitted(`…${name.slice(2)}`)
        : name;
    const label = (row) => fitted(rows.label(row));
    drawAxes(context, area, {
      xTicks: spacedTicks(columns.count, columns.label, wide, true, square ? [1] : undefined),
      yTicks: spacedTicks(rows.bands ?? rows.count, label, tall, false, [1]),
      xTitle: columns.title,
      yTitle: rows.title,
    });
    return paintCells(context, area, map);
  };
  return plot({
    ...map,
    draw,
    heightFor: (width) => sizeFor(width)[1] + MARGIN.top + MARGIN.bottom,
  });
}

export function key(name, label, symbol = "") {
  const swatch = element("i", symbol);
  swatch.style.background = `var(--${name})`;
  swatch.style.color = `var(--on-${name}, inherit)`;
  return element("span.key", swatch, label);
}

export function nonfiniteKeys(cells) {
  return [
    cells.some((cell) => cell.nans) && key("nan", "has a NaN", "×"),
    cells.some((cell) => cell.infinities) && key("infinity", "has an inf", "○"),
    cells.some((cell) => cell.negatives) && key("negative", "has a -inf"),
  ];
}

// A cell map whose colours are the view's statistic of an argument, with its legend.
export function heatMap(map, { statistic, logarithmic }) {
  const values = map.cells
    .filter((cell) => cell.finite && !isBad(cell))
    .map((cell) => cell[statistic]);
  const scale = scaleOf(values, logarithmic);
  const paint = () => {
    const shade = ramp();
    const nan = { fillStyle: colour("nan"), symbol: "cross", ink: colour("on-nan") };
    const infinity = { fillStyle: colour("infinity"), symbol: "ring", ink: colour("on-infinity") };
    const negative = colour("negative");
    const plain = { fillStyle: colour("plain") };
    return (cell) => {
      if (isBad(cell)) return cell.nans ? nan : infinity;
      if (!cell.finite) return cell.negatives ? { fillStyle: negative } : plain;
      return { fillStyle: shade(scale.at(cell[statistic])), corner: cell.negatives && negative };
    };
  };
  const merges = map.cells.some((cell) => cell.finite > 1);
  const ends = [scale.low, scale.high].map((end) =>
    numeral(end, scale.high - scale.low < Math.abs(end) / 100 ? 7 : 4),
  );
  const legend = element(
    "div.legend",
    values.length > 0 &&
      element(
        "span.key",
        `${merges ? statistic : "value"}${logarithmic ? ", log scale" : ""}:`,
        scale.low < scale.high
          ? [element("b", ends[0]), element("i.ramp"), element("b", ends[1])]
          : element("b", `${ends[0]} everywhere`),
      ),
    nonfiniteKeys(map.cells),
    map.cells.some((cell) => !cell.finite && !cell.negatives && !isBad(cell)) &&
      key("plain", "no number"),
    map.cells.length < map.columns.count * map.rows.count && key("empty", "no record"),
  );
  return [cellMap({ ...map, paint, standsOut: isBad }), legend];
}
