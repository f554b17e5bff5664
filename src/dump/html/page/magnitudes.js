// Tensors against steps, from their summaries; parts.h describes the data.
import { heatMap } from "./heat.js";
import { inspector } from "./inspector.js";
import { command, log, siteName, siteWithId } from "./log.js";
import { drawPlots } from "./plot.js";
import { median } from "./scale.js";
import { chooser, element, figure, fill, named, note, numeral } from "./text.js";

function stepsOf(column) {
  const width = 1n << BigInt(log.tensors.shift);
  const first = BigInt(log.tensors.first) + BigInt(column) * width;
  return [first, first + width - 1n];
}

// Layers differ in size by far more than one of them changes, so growth is beside its own median.
function tensorCells([name, site, word, values], row) {
  const sizes = values.filter((value) => typeof value === "number" && value > 0);
  const usual = median(sizes) ?? 1;
  const cellOf = (rms, column) => ({
    ...{ name, site: siteWithId.get(site), word, row, column, rms, growth: rms / usual },
    ...{ finite: Number(typeof rms === "number"), negatives: 0 },
    ...{ nans: Number(rms === "nan"), infinities: Number(rms === "inf") },
  });
  return values.map(cellOf).filter((cell) => cell.rms !== null);
}

function tensorFigure(title, rows, statistic) {
  const noun = log.tensors.hasSteps ? "step" : "occurrence";
  const panel = inspector();
  const describe = (cell) => ({
    title: `${cell.name}, ${named(noun, stepsOf(cell.column))}`,
    rows: [
      cell.finite ? ["rms", numeral(cell.rms)] : ["has", cell.nans ? "a NaN" : "an inf"],
      cell.finite && ["growth", `${numeral(cell.growth, 3)} times its median`],
      cell.site && ["site", siteName(cell.site)],
    ],
  });
  const pick = (cell) => {
    const where = `'step >= ${stepsOf(cell.column).join(" && step <= ")}'`;
    const filters = { ...cell.site?.filters, grep: `'^\\Q'${cell.word}'\\E: '` };
    if (log.tensors.hasSteps) filters.where = where;
    panel.show(describe(cell), [], command(filters));
  };
  const count = Math.max(...log.tensors.rows.map((row) => row[3].length));
  const map = {
    ...{ label: title, cells: rows.flatMap(tensorCells), describe, pick },
    columns: { count, title: noun, label: (column) => String(stepsOf(column)[0]) },
    rows: { count: rows.length, title: "", label: (row) => rows[row][0], areNames: true },
  };
  return figure(title, heatMap(map, { statistic, logarithmic: true }), panel);
}

export function magnitudesSection(section = element("section.tensors"), statistic = "growth") {
  const { rows, shift, isCut } = log.tensors;
  const gradients = rows.filter(([name]) => name.endsWith(".grad"));
  const others = rows.filter(([name]) => !name.endsWith(".grad"));
  const choices = [
    ["growth", "rms over its median"],
    ["rms", "rms"],
  ];
  const choose = (chosen) => {
    magnitudesSection(section, chosen);
    drawPlots();
  };
  const card = element(
    "div.card",
    element("div.controls", chooser("Colour by", choices, statistic, choose)),
    others.length > 0 && tensorFigure("In the order of their first summaries", others, statistic),
    gradients.length > 0 && tensorFigure("Gradients", gradients, statistic),
    note(
      shift > 0 && `Each column shows the worst of ${2 ** shift} steps. `,
      isCut > 0 && "Later names have no room here: choose them with --grep. ",
      "Point at a cell for its name and its size.",
    ),
  );
  return fill(section, element("h2", "Tensors"), card);
}
