// Ranks and GPUs side by side, and which of them is the odd one out.
import {
  cellsOf,
  groupBy,
  HOST,
  isBad,
  joinBy,
  joinCells,
  log,
  placesOf,
  sourceOf,
} from "./log.js";
import { median, scaleOf } from "./scale.js";
import { columnsOf, coursesOf, extremesOf, seriesPlot } from "./series.js";
import { button, counted, element, figure, having, note, numeral, whole } from "./text.js";

const MOST_SHOWN = 12;
const FAR = 5; // times the usual distance from the other ranks

// How far each rank's values are from the median of all, summed over the columns.
function distancesOf(ranks) {
  const columns = groupBy(
    ranks.flatMap((rank) => rank.cells).filter((cell) => cell.finite),
    (cell) => cell.key[0],
  );
  const distances = new Map();
  for (const cells of columns.values()) {
    for (const statistic of ["minimum", "mean", "maximum"]) {
      const usual = median(cells.map((cell) => cell[statistic]));
      for (const cell of cells)
        distances.set(
          cell.key[2],
          (distances.get(cell.key[2]) ?? 0) + Math.abs(cell[statistic] - usual),
        );
    }
  }
  return ranks.map((rank) => distances.get(rank.place) ?? 0);
}

// Sets each rank's grade and reason. An early NaN counts most, then the records, then the values.
function judge(ranks, columns) {
  const firstBad = ranks.map((rank) => Math.min(...rank.cells.filter(isBad).map(columns.indexOf)));
  const records = median(ranks.map((rank) => rank.total.records));
  const alike = ranks.filter((rank) => rank.total.records === records).length * 2 >= ranks.length;
  const distances = distancesOf(ranks);
  const [usualBad, usualDistance] = [median(firstBad), median(distances)];
  const usualMean = median(ranks.map((rank) => rank.total.mean));
  ranks.forEach((rank, i) => {
    const { total } = rank;
    if (firstBad[i] < usualBad) {
      const cell = rank.cells.find((each) => columns.indexOf(each) === firstBad[i]);
      Object.assign(rank, {
        grade: 3,
        by: -firstBad[i],
        reason: `${cell.nans ? "NaN" : "infinity"} first at ${columns.nameOf(cell)}`,
      });
    } else if (alike && total.records !== records) {
      Object.assign(rank, {
        grade: 2,
        by: Math.abs(total.records - records),
        reason: `${counted(total.records, "record")}, where others have ${whole(records)}`,
      });
    } else if (ranks.length > 2 && distances[i] > FAR * usualDistance) {
      Object.assign(rank, {
        grade: 1,
        by: distances[i],
        reason: `values far from the others' (mean ${numeral(total.mean, 4)}, against ${numeral(usualMean, 4)})`,
      });
    }
  });
}

// The ranks or GPUs that have cells, the odd ones first.
export function ranksOf(sheet, cells, columns) {
  const bySource = groupBy(cells, (cell) => cell.key[2]);
  const ranks = placesOf(cells, 2).map((place) => {
    const own = joinBy(bySource.get(place), (cell) => cell.key[0]);
    return {
      place,
      source: sourceOf(sheet, place),
      cells: own,
      total: joinCells(own),
      grade: 0,
      by: 0,
    };
  });
  const onHost = ranks.filter((rank) => rank.source.device === HOST);
  if (!sheet.shift[2] || ranks.length > 2)
    judge(
      onHost.length < ranks.length ? ranks.filter((rank) => !onHost.includes(rank)) : ranks,
      columns,
    );
  return ranks.sort((a, b) => b.grade - a.grade || b.by - a.by);
}

// The oddest rank in any float of any site. Integers are often the rank's own number.
export function findOddRank() {
  let oddest;
  for (const site of log.sites) {
    const [sheet] = coursesOf(site);
    if (!sheet || sheet.low[2] === sheet.high[2]) continue;
    site.arguments.forEach(({ type }, argument) => {
      if (!/float|double/.test(type) && argument) return;
      const cells = cellsOf(sheet, argument);
      const [rank] = ranksOf(sheet, cells, columnsOf(sheet, cells));
      const counts = rank.grade > 1 || /float|double/.test(type);
      if (counts && rank.grade > (oddest?.grade ?? 0)) oddest = { ...rank, site, argument };
    });
  }
  return oddest;
}

// `actionsFor` gives the describe and pick of a rank's plot.
export function ranksFigure(
  { logarithmic, source: chosen },
  { ranks, columns, choose, actionsFor },
) {
  const shown = ranks.slice(0, MOST_SHOWN);
  const scale = scaleOf(extremesOf(shown.flatMap((rank) => rank.cells)), logarithmic);
  const panels = shown.map((rank) => {
    const { name } = rank.source;
    const heading = button(
      name,
      () => choose(rank.place === chosen ? undefined : rank.place),
      ".link",
    );
    return element(
      rank.grade ? "div.rank.odd" : "div.rank",
      element(
        "header",
        having(heading, { ariaPressed: String(rank.place === chosen) }),
        element("span", rank.reason ?? counted(rank.total.records, "record")),
      ),
      seriesPlot({
        label: name,
        height: 150,
        cells: rank.cells,
        columns,
        scale,
        ...actionsFor(rank.source),
      }),
    );
  });
  return figure(
    "Side by side on one scale, the odd one out first",
    element("div.ranks", panels),
    ranks.length > shown.length &&
      note(`${whole(ranks.length - shown.length)} more are in the list above.`),
  );
}
