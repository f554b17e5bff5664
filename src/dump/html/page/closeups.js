// One launch as a map of its grid, and one block as a map of its threads or of its tile.
import { heatMap } from "./heat.js";
import { commandLine, inspector, tallyRows } from "./inspector.js";
import {
  cellsOf,
  command,
  coordinatesOf,
  gpuName,
  isBad,
  joinBy,
  log,
  placeName,
  placesOf,
  rangeOf,
  recordFilters,
  sampleOf,
  siteFilters,
  sourceOf,
} from "./log.js";
import { drawPlots } from "./plot.js";
import { coursesOf } from "./series.js";
import { chooser, element, figure, fill, named, note, span, whole } from "./text.js";

const PID_AXES = 3;

// All places of an axis if they can be drawn, and otherwise those with records.
function placesWithin(sheet, cells, axis, size, most) {
  const count = Math.ceil(
    Math.max(size[axis], Number(sheet.high[axis]) + 1) / 2 ** sheet.shift[axis],
  );
  return count <= most ? Array.from({ length: count }, (_, i) => i) : placesOf(cells, axis);
}

function indexOf(places) {
  return new Map(places.map((place, i) => [place, i]));
}

// A line is cut into rows; a box is drawn as its planes, one below the other.
function layOut({ sheet, cells, size, titles, rowLength }) {
  const first = (axis, place) => String(place * 2 ** sheet.shift[axis]);
  if (size[1] <= 1 && size[2] <= 1) {
    const places = placesWithin(sheet, cells, 0, size, 16384);
    const width = Math.min(
      places.length,
      rowLength ?? Math.max(16, 2 ** Math.ceil(Math.log2(places.length) / 2)),
    );
    const index = indexOf(places);
    const count = Math.ceil(places.length / width);
    return {
      columns: {
        count: width,
        title: count > 1 ? `${titles.line}, from the first of its row` : titles.line,
        label: (i) => first(0, count > 1 ? i : places[i]),
      },
      rows: {
        count,
        title: count > 1 ? `first ${titles.line}` : "",
        label: (i) => (count > 1 ? first(0, places[i * width]) : ""),
      },
      cells: cells.map((cell) => ({
        ...cell,
        column: index.get(cell.key[0]) % width,
        row: Math.floor(index.get(cell.key[0]) / width),
      })),
    };
  }
  const [xs, ys, zs] = [0, 1, 2].map((axis) =>
    placesWithin(sheet, cells, axis, size, axis < 2 ? 512 : 64),
  );
  const [x, y, z] = [xs, ys, zs].map(indexOf);
  const rowLabel = (i) =>
    (zs.length > 1 ? `${first(2, zs[Math.floor(i / ys.length)])} / ` : "") +
    first(1, ys[i % ys.length]);
  return {
    columns: { count: xs.length, title: titles.axes[0], label: (i) => first(0, xs[i]) },
    rows: {
      count: ys.length * zs.length,
      title: zs.length > 1 ? `${titles.axes[2]} / ${titles.axes[1]}` : titles.axes[1],
      label: rowLabel,
    },
    cells: cells.map((cell) => ({
      ...cell,
      column: x.get(cell.key[0]),
      row: z.get(cell.key[2]) * ys.length + y.get(cell.key[1]),
    })),
  };
}

function rangesOf({ sheet, size }, cell) {
  const axes = size[1] > 1 || size[2] > 1 ? [0, 1, 2] : [0];
  return axes.map((axis) => rangeOf(sheet, axis, cell.key[axis]));
}

function spellRanges(space, cell, dash) {
  return rangesOf(space, cell)
    .map((range) => span(range, dash))
    .join(":");
}

// A space has a sheet, its cells, a size and titles, and gives each cell's name and filters.
function spaceFigure(title, space, view, panel, { onPick, isChosen, remark }) {
  const type = view.site.arguments[view.argument]?.type;
  const describe = (cell) => ({ title: space.nameOf(cell), rows: tallyRows(cell, type) });
  const pick = (cell) => {
    panel.show(
      describe(cell),
      cell.samples,
      command({ ...siteFilters(view.site), ...space.filtersOf(cell) }),
    );
    onPick?.(cell);
  };
  const merged = 2 ** space.sheet.shift.reduce((sum, shift) => sum + shift);
  return figure(
    title,
    heatMap({ label: title, square: true, ...layOut(space), describe, pick, isChosen }, view),
    note(
      merged > 1 && `Merged: each cell is up to ${whole(merged)} ${space.titles.noun}s. `,
      space.sheet.partial && "Some of its records may be missing here. ",
      remark,
    ),
  );
}

function closeupOf(site, focus, block) {
  return log.closeups.find(
    (each) =>
      each.site === site.id &&
      each.block === block &&
      ["rank", "device", "launch"].every((name) => each[name] === focus[name]),
  );
}

// A launch with no map of its own is a column of another sheet, perhaps with its neighbours.
function columnAsGrid({ site, argument }, focus) {
  const holds = ({ launches }) => launches[0] <= focus.launch && focus.launch <= launches[1];
  const candidates = coursesOf(site).map((sheet) => {
    const own = cellsOf(sheet, argument).filter(
      (cell) => holds(cell) && sourceOf(sheet, cell.key[2]).holds(focus),
    );
    const cells = joinBy(own, (cell) => cell.key[1]);
    const launches = [
      Math.min(...cells.map((cell) => cell.launches[0])),
      Math.max(...cells.map((cell) => cell.launches[1])),
    ];
    return { sheet, cells, launches, blur: (launches[1] - launches[0]) * 64 + sheet.shift[1] };
  });
  const [best] = candidates.filter(({ cells }) => cells.length).sort((a, b) => a.blur - b.blur);
  if (!best) return undefined;
  const shift = best.sheet.shift[1];
  const keepsShape = !site.gridsDiffer && site.grid[0] % 2 ** shift === 0;
  const size = keepsShape ? site.grid : [Number(best.sheet.high[1]) + 1, 1, 1];
  for (const cell of best.cells)
    cell.key = coordinatesOf(Number(cell.key[1]), [Math.ceil(size[0] / 2 ** shift), size[1]]);
  const sheet = {
    shift: [shift, 0, 0],
    low: [0, 0, 0],
    high: size.map((extent) => Math.max(extent - 1, 0)),
  };
  return { sheet, cells: best.cells, size, launches: best.launches };
}

function gridFigure(view, focus, panel, onPick) {
  const sheet = closeupOf(view.site, focus, undefined);
  const space = sheet
    ? {
        sheet,
        cells: cellsOf(sheet, view.argument),
        size: sheet.grid,
        launches: [focus.launch, focus.launch],
      }
    : columnAsGrid(view, focus);
  if (!space) return undefined;
  Object.assign(space, {
    titles: { noun: "block", line: "block", axes: ["block x", "block y", "z"] },
    nameOf: (cell) => `block ${spellRanges(space, cell)}`,
    filtersOf: (cell) => ({
      ...recordFilters(focus),
      launch: span(space.launches, "-"),
      block: spellRanges(space, cell, "-"),
    }),
  });
  const at = coordinatesOf(
    Number(focus.block),
    space.size.map((extent) => extent || 1),
  );
  const isChosen = (cell) =>
    cell.key.every((place, axis) => place === Math.floor(at[axis] / 2 ** space.sheet.shift[axis]));
  const title = `The grid of ${named("launch", space.launches, "launches")} on ${gpuName(focus)}`;
  return spaceFigure(title, space, view, panel, {
    onPick,
    isChosen,
    remark: space.launches[0] < space.launches[1] && "Merged: these launches are shown as one.",
  });
}

function threadSpace(sheet, filters) {
  const space = {
    sheet,
    size: sheet.threads,
    rowLength: 32,
    titles: { noun: "thread", line: "thread", axes: ["thread x", "thread y", "z"] },
  };
  space.nameOf = (cell) => `thread ${spellRanges(space, cell)}`;
  space.filtersOf = (cell) => ({ ...filters, thread: spellRanges(space, cell, "-") });
  return space;
}

// The sheet's axes are the tile's last three, from the last one back.
function tileSpace(sheet, filters, axes) {
  const size = sheet.high.map((last) => 2 ** Math.ceil(Math.log2(last + 1)));
  const ranges = (cell) =>
    [0, 1, 2].slice(0, axes).map((axis) => rangeOf(sheet, axis, cell.key[axis]));
  const condition = ([first, last], axis) => {
    const index = `$${PID_AXES + axes - axis}`;
    return first === last ? `${index} == ${first}` : `${index} >= ${first} && ${index} <= ${last}`;
  };
  return {
    sheet,
    size,
    titles: {
      noun: "element",
      line: "index",
      axes: [`axis ${axes - 1}`, `axis ${axes - 2}`, `axis ${axes - 3}`],
    },
    nameOf: (cell) =>
      `index (${axes > 3 ? "…, " : ""}${ranges(cell)
        .map((range) => span(range))
        .reverse()
        .join(", ")})`,
    filtersOf: (cell) => ({ ...filters, where: `'${ranges(cell).map(condition).join(" && ")}'` }),
  };
}

function blockFigure(view, focus, panel) {
  const { site } = view;
  const sheet = closeupOf(site, focus, focus.block);
  const filters = { ...recordFilters(focus), block: String(focus.block) };
  const title = `The ${site.tileAxes ? "tile" : "threads"} of block ${placeName(focus.block, sheet?.grid ?? (site.gridsDiffer ? [] : site.grid))} in launch ${focus.launch}`;
  if (!sheet)
    return figure(
      title,
      note(
        "This block is not among those that the page has room for. Choose one from the list, or write a page of this one:",
      ),
      commandLine(command({ ...site.filters, ...filters, format: "html" }, " > block.html")),
    );
  const space = site.tileAxes
    ? tileSpace(sheet, filters, site.tileAxes)
    : threadSpace(sheet, filters);
  space.cells = cellsOf(sheet, view.argument);
  const repeats =
    sheet.shift.every((shift) => !shift) &&
    space.cells.some(
      (cell) =>
        cell.minimum !== cell.maximum ||
        (cell.finite && isBad(cell)) ||
        (!site.tileAxes && cell.records > 1),
    );
  return spaceFigure(title, space, view, panel, {
    remark: repeats && `Merged: a cell has all the records of its ${space.titles.noun}.`,
  });
}

// `show` takes a focus, which has a rank, a device, a launch and a block.
export function closeupsPart(view) {
  const [part, left, right, list, panel] = [
    element("div.closeups"),
    element("div"),
    element("div"),
    element("div.controls"),
    inspector(),
  ];
  const kept = log.closeups
    .filter((each) => each.site === view.site.id && "block" in each)
    .sort(
      (a, b) => a.rank - b.rank || a.device - b.device || a.launch - b.launch || a.block - b.block,
    );
  const showBlock = (focus) => {
    const options = kept.map((each) => [
      each,
      `${gpuName(each)}, launch ${each.launch}, block ${placeName(each.block, each.grid)}`,
    ]);
    view.focus = focus;
    fill(
      list,
      kept.length > 1 &&
        chooser(
          "Blocks on this page",
          options,
          closeupOf(view.site, focus, focus.block),
          part.show,
        ),
    );
    fill(right, blockFigure(view, focus, panel));
    drawPlots();
  };
  part.show = (focus) => {
    panel.hidden = true;
    fill(
      left,
      gridFigure(view, focus, panel, (cell) => showBlock(sampleOf(cell.samples[0]))),
    );
    showBlock(focus);
  };
  return fill(part, list, element("div.pair", left, right), panel);
}
