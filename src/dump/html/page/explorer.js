// All that the page shows of one argument.
import { closeupsPart } from "./closeups.js";
import { heatMap, key, nonfiniteKeys } from "./heat.js";
import { inspector, tallyRows } from "./inspector.js";
import {
  cellsOf,
  command,
  HOST,
  isBad,
  joinBy,
  log,
  placesOf,
  rangeOf,
  sampleOf,
  siteFilters,
  siteName,
  sourceFilters,
  sourceOf,
} from "./log.js";
import { drawPlots } from "./plot.js";
import { ranksFigure, ranksOf } from "./ranks.js";
import { needsLog, scaleOf } from "./scale.js";
import { columnsOf, courseName, coursesOf, extremesOf, seriesPlot } from "./series.js";
import { loggedSites, markChosenRow } from "./table.js";
import { chooser, element, figure, fill, named, note, span, whole } from "./text.js";

export const explorerSection = element("section.explorer");

// A site with no numbers shows how many records it has.
function cellsToShow({ site, argument, sheet }) {
  const cells = cellsOf(sheet, argument);
  return hasNumbers(site, argument) ? cells : cells.map(asCount);
}

function asCount(cell) {
  return { ...cell, minimum: cell.records, mean: cell.records, maximum: cell.records, finite: 1 };
}

function hasNumbers(site, argument) {
  const own = site.arguments[argument];
  return own && (own.finite > 0 || own.negatives > 0 || isBad(own));
}

// The block of the argument's first NaN or infinity, or of the log's, or else the first that is kept.
function firstFocus({ site, argument, sheet, source }) {
  const inSource = (record) => source === undefined || sourceOf(sheet, source).holds(record);
  const kept = log.closeups.filter(
    (each) => each.site === site.id && "block" in each && inSource(each),
  );
  const cells = cellsOf(sheet, argument)
    .filter((cell) => source === undefined || cell.key[2] === source)
    .sort((a, b) => isBad(b) - isBad(a) || a.launches[0] - b.launches[0]);
  const bad = kept
    .filter((each) => cellsOf(each, argument).some(isBad))
    .sort((a, b) => a.launch - b.launch)[0];
  const sample = sampleOf(cells[0].samples[0]);
  if (isBad(cells[0])) return bad && bad.launch <= sample.launch ? bad : sample;
  const origin = log.culprit && sampleOf(log.culprit);
  const isOrigin = (each) =>
    ["rank", "device", "launch", "block"].every((name) => each[name] === origin?.[name]);
  return kept.find(isOrigin) ?? kept[0] ?? sample;
}

// The mean, unless it is the same everywhere, as that of a softmax or a normalised row is.
function firstStatistic(view) {
  const cells = cellsToShow(view).filter((cell) => cell.finite && !isBad(cell));
  const spread = (name) =>
    cells.reduce((most, cell) => Math.max(most, cell[name]), -Infinity) -
    cells.reduce((least, cell) => Math.min(least, cell[name]), Infinity);
  return spread("mean") < spread("maximum") / 1000 ? "maximum" : "mean";
}

function controlsOf(view, ranks) {
  const change = (name) => (value) => showView({ ...view, [name]: value });
  const choices = loggedSites.flatMap((site) =>
    (site.arguments.length ? site.arguments : [{ name: "records" }]).map(({ name }, argument) => [
      `${site.id} ${argument}`,
      `${name}  (${siteName(site)})`,
    ]),
  );
  const chooseArgument = (choice) => {
    const [id, argument] = choice.split(" ").map(Number);
    showArgument(
      loggedSites.find((site) => site.id === id),
      argument,
    );
  };
  const courses = coursesOf(view.site).map((sheet) => [sheet, courseName(sheet)]);
  const sources = [[undefined, "all"], ...ranks.map(({ place, source }) => [place, source.name])];
  return element(
    "div.controls",
    chooser("Argument", choices, `${view.site.id} ${view.argument}`, chooseArgument),
    courses.length > 1 &&
      chooser("Over", courses, view.sheet, (sheet) =>
        showView({
          ...view,
          sheet,
          source: sheet.shift[2] === view.sheet.shift[2] ? view.source : undefined,
        }),
      ),
    ranks.length > 1 &&
      chooser("Rank", sources, view.source, (source) =>
        showView({ ...view, source, focus: undefined }),
      ),
    chooser(
      "Scale",
      [
        [false, "linear"],
        [true, "log"],
      ],
      view.logarithmic,
      change("logarithmic"),
    ),
    chooser(
      "Colour by",
      ["minimum", "mean", "maximum"].map((name) => [name, name]),
      view.statistic,
      change("statistic"),
    ),
  );
}

// The describe and pick of plots along the columns. `noun` is what a row is, if cells have rows.
function actionsOf(view, columns, panel, source, noun) {
  const { site, sheet } = view;
  const rowOf = (cell) => rangeOf(sheet, 1, cell.key[1]);
  const describe = (cell) => ({
    title: [source?.name, columns.nameOf(cell), noun && named(noun, rowOf(cell))]
      .filter(Boolean)
      .join(", "),
    rows: [
      ...tallyRows(
        hasNumbers(site, view.argument) ? cell : { ...cell, finite: 0 },
        site.arguments[view.argument]?.type,
      ),
      cell.launches[1] > 0 && sheet.along !== "by launch" && ["launch", span(cell.launches)],
    ],
  });
  const pick = (cell) => {
    const filters = {
      ...siteFilters(site),
      ...(source && sourceFilters(source)),
      ...columns.filters(cell),
    };
    if (noun)
      Object.assign(
        filters,
        { [noun]: span(rowOf(cell), "-") },
        noun === "thread" && { device: "host" },
      );
    panel.show(describe(cell), cell.samples, command(filters));
    const focus = sampleOf(cell.samples[0]);
    if (view.closeups && focus.device !== HOST) view.closeups.show(focus);
  };
  return { describe, pick };
}

function seriesFigure(view, name, cells, columns, source) {
  const joined = joinBy(cells, (cell) => cell.key[0]);
  const scale = scaleOf(extremesOf(joined), view.logarithmic);
  const label = `${name} over ${courseName(view.sheet)}`;
  const yTitle = view.logarithmic ? `${name} (log)` : name;
  const panel = inspector();
  const actions = actionsOf(view, columns, panel, source);
  const mean = element("span.key", element("i.stroke"), "mean");
  return figure(
    label,
    seriesPlot({ label, height: 230, cells: joined, columns, scale, yTitle, ...actions }),
    element("div.legend", mean, key("band", "minimum to maximum"), nonfiniteKeys(joined)),
    note(
      columns.merged && `Merged: ${columns.merged}. `,
      scale.symmetric && "The scale is logarithmic on both sides of zero, and linear close to it.",
    ),
    panel,
  );
}

function mapFigure(view, cells, columns, source) {
  const { sheet, focus } = view;
  const onHost = (place) => (sourceOf(sheet, place).device ?? view.site.device) === HOST;
  const noun = placesOf(cells, 2).every(onHost) ? "thread" : "block";
  const panel = inspector();
  const actions = actionsOf(view, columns, panel, source, noun);
  const last = Math.floor(sheet.high[1] / 2 ** sheet.shift[1]);
  const first = Math.floor(sheet.low[1] / 2 ** sheet.shift[1]);
  const places =
    last - first < 200 && first >= 0 && last < 2 ** 52
      ? Array.from({ length: last - first + 1 }, (_, i) => first + i)
      : placesOf(cells, 1);
  const rowOf = new Map(places.map((place, row) => [place, row]));
  const rows = {
    count: places.length,
    title: noun,
    label: (row) => String(rangeOf(sheet, 1, places[row])[0]),
  };
  const joined = joinBy(cells, (cell) => `${cell.key[0]} ${cell.key[1]}`);
  for (const cell of joined)
    Object.assign(cell, { column: columns.indexOf(cell), row: rowOf.get(cell.key[1]) });
  const merges = [
    columns.merged,
    sheet.shift[1] > 0 && `each row is ${whole(2 ** sheet.shift[1])} ${noun}s`,
    joined.length < cells.length && "ranks and GPUs lie on top of each other",
  ].filter(Boolean);
  const isChosen = ({ launches, key: [, row] }) =>
    sheet.along !== "by time" &&
    launches[0] <= focus.launch &&
    focus.launch <= launches[1] &&
    row === Math.floor(focus.block / 2 ** sheet.shift[1]);
  const title = `${noun === "block" ? "Blocks" : "Host threads"} against ${courseName(sheet)}`;
  return figure(
    title,
    heatMap({ label: title, columns, rows, cells: joined, isChosen, ...actions }, view),
    note(
      merges.length > 0 &&
        `Merged: ${merges.join("; ")}. A single NaN or infinity still marks its cell. `,
      "Point at a cell for its values, and click it for its records.",
    ),
    panel,
  );
}

function ranksPart(view, ranks, columns) {
  const panel = inspector();
  const choose = (source) => {
    showView({ ...view, source, focus: undefined });
    explorerSection.querySelector('select[name="Rank"]').focus({ preventScroll: true });
  };
  const actionsFor = (source) => actionsOf(view, columns, panel, source);
  return [ranksFigure(view, { ranks, columns, choose, actionsFor }), panel];
}

// A view has a site, an argument, a sheet, and perhaps a statistic, a scale, a source and a focus.
function showView(view) {
  const { site, argument, sheet } = view;
  const name = hasNumbers(site, argument) ? site.arguments[argument].name : "records";
  const all = cellsToShow(view);
  const columns = columnsOf(sheet, all);
  const ranks = ranksOf(sheet, all, columns);
  if (!ranks.some((rank) => rank.place === view.source)) view.source = undefined;
  const cells = all.filter((cell) => view.source === undefined || cell.key[2] === view.source);
  const source = view.source === undefined ? undefined : sourceOf(sheet, view.source);
  view.logarithmic ??= needsLog(extremesOf(joinBy(all, (cell) => cell.key[0])));
  view.statistic ??= firstStatistic(view);
  view.focus ??= firstFocus(view);
  view.closeups = view.focus.device !== HOST && closeupsPart(view);
  const card = element(
    "div.card",
    controlsOf(view, ranks),
    ranks.length > 1 && ranksPart(view, ranks, columns),
    seriesFigure(view, name, cells, columns, source),
    mapFigure(view, cells, columns, source),
    view.closeups,
  );
  const title = [element("code", name), ` at ${siteName(site)}`, source && `, ${source.name}`];
  // New plots have no height until they are drawn, and the page would jump.
  explorerSection.style.minHeight = `${explorerSection.offsetHeight}px`;
  fill(explorerSection, element("h2", title), card);
  if (view.closeups) view.closeups.show(view.focus);
  drawPlots();
  explorerSection.style.minHeight = "";
}

export function showArgument(site, argument) {
  const [sheet] = coursesOf(site);
  markChosenRow(site, argument);
  if (sheet) showView({ site, argument, sheet });
  else
    fill(
      explorerSection,
      element("h2", siteName(site)),
      note("The page had no room for this site's maps. Choose it with --site."),
    );
}
