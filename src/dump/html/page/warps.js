// Where each warp last logged.
import { cellMap, key } from "./heat.js";
import { inspector } from "./inspector.js";
import { command, gpuName, log, recordFilters, sampleOf, siteName, siteWithId } from "./log.js";
import { drawPlots } from "./plot.js";
import { colour } from "./scale.js";
import { chooser, counted, element, figure, fill, named, note, span, whole } from "./text.js";

const HUES = [0, 2, 3, 5, 4]; // none is close to the colour of the odd place

// The rarest first. One that few warps share, beside a common one, is likely the cause.
function lastPlaces({ places }) {
  const most = Math.max(...places.map(([, count]) => count));
  const all = places.map(([id, count], index) => ({
    site: siteWithId.get(id),
    silent: id < 0,
    count,
    index,
  }));
  const sorted = all.filter((place) => place.count).sort((a, b) => a.count - b.count);
  for (const [i, place] of sorted.entries()) {
    place.odd = i === 0 && place.count * 2 < most;
    place.hue = place.odd
      ? "nan"
      : place.silent
        ? "plain"
        : `hue-${HUES[(sorted.length - 1 - i) % HUES.length]}`;
    place.name = place.silent ? "no record" : place.site ? siteName(place.site) : "another site";
    if (place.site && !place.site.file) place.name = place.site.format.trim();
  }
  return sorted;
}

function warpMap(launch) {
  const { blocks, joined, threads } = launch;
  const width = Math.ceil((threads[0] * threads[1] * threads[2]) / 32);
  const places = lastPlaces(launch);
  const count = Math.ceil(blocks / joined);
  // Blocks run along the map, in as many bands as keep a cell visible.
  const perBand = Math.min(
    count,
    Math.max(128, 2 ** Math.ceil(Math.log2((count * (width + 1)) / 140))),
  );
  const bands = Math.ceil(count / perBand);
  const cells = launch.cells.map((index, i) => {
    const [at, warp] = [Math.floor(i / width), i % width];
    const place = places.find((each) => each.index === index);
    const range = [at * joined, Math.min((at + 1) * joined, blocks) - 1];
    return {
      column: at % perBand,
      row: Math.floor(at / perBand) * (width + 1) + warp,
      warp,
      place,
      blocks: range,
    };
  });
  const describe = (cell) => ({
    title: `${named("block", cell.blocks)}, warp ${cell.warp}`,
    rows: [
      [joined > 1 ? "rarest last place" : "last logged at", cell.place.name],
      ["warps there", whole(cell.place.count)],
    ],
  });
  const panel = inspector();
  const pick = (cell) => {
    const within = ({ block, thread }) =>
      block >= cell.blocks[0] && block <= cell.blocks[1] && thread >> 5 === cell.warp;
    const filters = {
      ...recordFilters(launch),
      block: span(cell.blocks, "-"),
      thread: `${cell.warp * 32}-${cell.warp * 32 + 31}`,
    };
    panel.show(
      describe(cell),
      launch.samples.filter((sample) => within(sampleOf(sample))),
      command(filters),
      "To print all that the warp logged:",
    );
  };
  const paint = () => {
    const looks = new Map(
      places.map((place) => [
        place,
        { fillStyle: colour(place.hue), symbol: place.odd && "cross", ink: colour("on-nan") },
      ]),
    );
    return (cell) => looks.get(cell.place);
  };
  const odd = cells.find((cell) => cell.place.odd);
  if (odd) pick(odd);
  const rows =
    bands > 1
      ? {
          count: bands * (width + 1) - 1,
          title: "first block; a row for each warp",
          bands,
          label: (i) => String(i * perBand * joined),
        }
      : { count: width, title: "warp", label: String };
  const columns = {
    count: perBand,
    title: bands > 1 ? "block, from the first of its band" : "block",
    label: (i) => String(i * joined),
  };
  return [
    cells.length > 0 &&
      cellMap({
        label: "Where each warp last logged",
        square: true,
        columns,
        rows,
        cells,
        paint,
        describe,
        pick,
        standsOut: (cell) => cell.place.odd,
        isChosen: (cell) => cell === odd,
      }),
    element(
      "div.legend",
      places.map((place) =>
        key(place.hue, `${counted(place.count, "warp")}: ${place.name}`, place.odd ? "×" : ""),
      ),
    ),
    note(
      joined > 1 &&
        `Merged: each cell is a warp of ${joined} blocks, and shows the rarest of their places. `,
      launch.partial > 0 && `Only the first ${counted(blocks, "block")} are shown. `,
      log.lacksRecords > 0 && "Records are missing, so a warp may have gone further. ",
      "The log cannot tell a finished warp from a stuck one.",
    ),
    panel,
  ];
}

export function warpsSection() {
  const card = element("div.card");
  const nameOf = (launch) =>
    `${gpuName(launch)}, launch ${launch.launch}${launch.kernel && ` of ${launch.kernel}`}`;
  const show = (launch) => {
    const options = log.warps.map((each) => [each, nameOf(each)]);
    fill(
      card,
      options.length > 1 && element("div.controls", chooser("Launch", options, launch, show)),
      figure(nameOf(launch), warpMap(launch)),
    );
    drawPlots();
  };
  const isNewest = (launch) =>
    launch === log.warps.find((each) => gpuName(each) === gpuName(launch));
  show(log.warps.find((launch) => isNewest(launch) && lastPlaces(launch)[0]?.odd) ?? log.warps[0]);
  return element("section.warps", element("h2", "Where each warp last logged"), card);
}
