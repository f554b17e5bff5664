// Spans over time, with a row for each SM.
import { key } from "./heat.js";
import { commandLine, inspector } from "./inspector.js";
import {
  cellsOf,
  command,
  groupBy,
  log,
  placesOf,
  rangeOf,
  recordFilters,
  siteFilters,
  siteName,
  siteWithId,
  sourceFilters,
  sourceOf,
  timeFilters,
} from "./log.js";
import { areaOf, drawAxes, drawPlots, MARGIN, plot, spacedTicks } from "./plot.js";
import { colour, linearTicks } from "./scale.js";
import {
  button,
  chooser,
  counted,
  duration,
  element,
  figure,
  fill,
  having,
  named,
  note,
  span,
  whole,
} from "./text.js";

export const spanSheets = log.sheets
  .filter((sheet) => sheet.along === "by span")
  .sort((a, b) => a.site - b.site);
const SPAN_HUES = 6;

const spanSites = spanSheets.map((sheet) => sheet.site);

function slicesOf(sheet) {
  const [starts, ends] = [cellsOf(sheet, 1), cellsOf(sheet, 2)];
  const sources = new Map(placesOf(starts, 2).map((place) => [place, sourceOf(sheet, place)]));
  return cellsOf(sheet, 0).map((cell, i) =>
    Object.assign(cell, {
      sheet,
      hue: `hue-${spanSites.indexOf(sheet.site) % SPAN_HUES}`,
      source: sources.get(cell.key[2]),
      sm: cell.key[1] * 2 ** sheet.shift[1],
      start: starts[i].minimum,
      end: ends[i].maximum,
      firstEnd: ends[i].minimum,
    }),
  );
}

function windowOf(slices) {
  const [from, to] = slices.reduce(
    ([low, high], slice) => [Math.min(low, slice.start), Math.max(high, slice.end)],
    [Infinity, -Infinity],
  );
  return [from, Math.max(to, from + 1)];
}

function describeSlice(slice, origin) {
  const site = siteWithId.get(slice.sheet.site);
  const lengths =
    slice.minimum === slice.maximum
      ? [["took", duration(slice.mean)]]
      : [
          ["shortest", duration(slice.minimum)],
          ["mean", duration(slice.mean)],
          ["longest", duration(slice.maximum)],
        ];
  return {
    title: `${site.format}, ${named("SM", rangeOf(slice.sheet, 1, slice.key[1]))}`,
    rows: [
      ["site", siteName(site)],
      ["launch", span(slice.launches)],
      ["from", duration(slice.start - origin, 6)],
      ["to", duration(slice.end - origin, 6)],
      ...lengths,
      ["records", whole(slice.records)],
    ],
  };
}

function sliceCommand(slice) {
  const times = timeFilters([Math.floor(slice.firstEnd), Math.ceil(slice.end)]);
  const filters = {
    ...siteFilters(siteWithId.get(slice.sheet.site)),
    ...sourceFilters(slice.source),
    launch: span(slice.launches, "-"),
    ...times,
  };
  return command(filters, slice.sheet.shift[1] ? "" : ` | grep '"sm":${slice.sm},'`);
}

// Shorter spans lie on top of longer ones, as the inner ones of a nest should.
function drawSlices(context, area, slices, sms, [from, to]) {
  const rowOf = new Map(sms.map((sm, row) => [sm, row]));
  const tall = area.height / sms.length;
  const xOf = (time) => area.x + area.width * Math.min(Math.max((time - from) / (to - from), 0), 1);
  const hues = new Map(
    [...new Set(slices.map((slice) => slice.hue))].map((hue) => [hue, colour(hue)]),
  );
  context.fillStyle = colour("empty");
  context.fillRect(area.x, area.y, area.width, area.height);
  return slices
    .filter((slice) => slice.end >= from && slice.start <= to)
    .map((cell) => {
      const x = xOf(cell.start);
      const item = {
        cell,
        x,
        y: area.y + rowOf.get(cell.sm) * tall,
        width: Math.max(xOf(cell.end) - x, 1),
        height: tall - (tall > 3 ? 1 : 0),
      };
      context.fillStyle = hues.get(cell.hue);
      context.fillRect(item.x, item.y, item.width, item.height);
      return item;
    });
}

function timelinePlot(slices, hidden, panel) {
  const entire = windowOf(slices);
  const sms = [...new Set(slices.map((slice) => slice.sm))].sort((a, b) => a - b);
  let [[from, to], centre] = [entire, undefined];
  const describe = (slice) => describeSlice(slice, entire[0]);
  const chart = plot({
    label: "Spans by SM",
    heightFor: () =>
      sms.length * Math.min(Math.max(Math.floor(540 / sms.length), 1), 22) +
      MARGIN.top +
      MARGIN.bottom,
    draw: (context, width, height) => {
      const area = areaOf(width, height);
      const times = linearTicks(from - entire[0], to - entire[0], Math.ceil(area.width / 110));
      const xTicks = times.map((time) => [
        (time + entire[0] - from) / (to - from),
        duration(time, 7),
      ]);
      drawAxes(context, area, {
        xTicks,
        yTicks: spacedTicks(sms.length, (i) => String(sms[i]), area.height, false, [1]),
        xTitle: "time since the first of these spans began",
        yTitle: "SM",
      });
      return drawSlices(
        context,
        area,
        slices.filter((slice) => !hidden.has(slice.sheet.site)),
        sms,
        [from, to],
      );
    },
    describe,
    pick: (slice) => {
      centre = (slice.start + slice.end) / 2;
      panel.show(
        describe(slice),
        slice.samples,
        sliceCommand(slice),
        "To print all that ended on this SM in that time:",
      );
    },
  });
  const move = (factor, widths) => () => {
    const size = Math.min(Math.max((to - from) * factor, 16), entire[1] - entire[0]);
    const middle =
      widths || !(centre >= from && centre <= to) ? (from + to) / 2 + widths * size : centre;
    from = Math.min(Math.max(middle - size / 2, entire[0]), entire[1] - size);
    to = from + size;
    drawPlots(true);
  };
  const moves = [
    ["Zoom in", 0.4, 0],
    ["Zoom out", 2.5, 0],
    ["Earlier", 1, -0.5],
    ["Later", 1, 0.5],
  ];
  return [chart, moves.map(([label, factor, widths]) => button(label, move(factor, widths)))];
}

function slicesBySource(sheets) {
  const all = sheets.filter((sheet) => spanSites.includes(sheet.site)).flatMap(slicesOf);
  return groupBy(
    all.sort((a, b) => b.end - b.start - (a.end - a.start)),
    (slice) => slice.source.name,
  );
}

// One GPU's launches, the longest first. One has slices only if they hold its spans and no other's.
function launchesOf(slices, details) {
  const [mixed, detailed] = [slices, details].map((own) =>
    groupBy(
      own.filter(({ launches }) => launches[0] === launches[1]),
      (slice) => slice.launches[0],
    ),
  );
  return log.spanLaunches
    .map(([rank, device, launch, length, count]) => ({ rank, device, launch, length, count }))
    .filter(slices[0].source.holds)
    .map((one) => {
      const own = [detailed, mixed].map((groups) => groups.get(one.launch) ?? []);
      return { ...one, slices: own.find((each) => spanCount(each) === one.count) };
    });
}

function spanCount(slices) {
  return slices.reduce((sum, slice) => sum + slice.records, 0);
}

function spanLegend(hidden) {
  const keys = spanSites.map((site, index) => {
    const onchange = () => {
      if (!hidden.delete(site)) hidden.add(site);
      drawPlots(true);
    };
    return element(
      "label.key",
      having(element("input"), { type: "checkbox", checked: true, onchange }),
      key(`hue-${index % SPAN_HUES}`, siteWithId.get(site).format),
    );
  });
  return element("div.legend", keys);
}

function mergeNote(slices) {
  const shift = slices.reduce((most, slice) => Math.max(most, slice.sheet.shift[0]), 0);
  const sms = slices.reduce((most, slice) => Math.max(most, 2 ** slice.sheet.shift[1]), 1);
  return note(
    shift > 0 &&
      `Merged: an SM's spans of one name that began within ${duration(2 ** shift)} are one bar, from the first start to the last end. `,
    sms > 1 && `A row is up to ${sms} SMs. `,
    "Shorter spans lie on top of longer ones. Zoom centres on the span that you clicked.",
  );
}

export function timelineSection() {
  const [bySource, details] = [spanSheets, log.spanDetails].map(slicesBySource);
  const sources = [...bySource.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const [card, hidden] = [element("div.card"), new Set()];
  const legend = spanLegend(hidden);
  const listsAll = log.spanLaunches.length === log.spanLaunchCount;
  const show = (source, wanted) => {
    const all = bySource.get(source);
    const launches = launchesOf(all, details.get(source) ?? []);
    // Where the GPU is mostly idle, all launches together would be slivers.
    const [from, to] = windowOf(all);
    const isIdle = launches.reduce((sum, one) => sum + one.length, 0) < (to - from) / 4;
    const chosen = wanted ?? ((isIdle && launches.find((one) => one.slices)?.launch) || "all");
    const one = launches.find(({ launch }) => launch === chosen);
    const slices = one ? one.slices : all;
    const panel = inspector();
    const [chart, moves] = slices ? timelinePlot(slices, hidden, panel) : [];
    const options = [
      ["all", listsAll ? `all ${whole(launches.length)}` : "all"],
      ...[...launches]
        .sort((a, b) => a.launch - b.launch)
        .map(({ launch, length }) => [launch, `${launch} (${duration(length)})`]),
    ];
    const title = one
      ? `${counted(one.count, "span")} on ${source}, launch ${one.launch}, in ${duration(one.length)}`
      : `${counted(spanCount(all), "span")} on ${source}`;
    const own = one && command({ ...recordFilters(one), format: "html" }, " > launch.html");
    fill(
      card,
      element(
        "div.controls",
        sources.length > 1 &&
          chooser(
            "GPU",
            sources.map((name) => [name, name]),
            source,
            (name) => show(name),
          ),
        launches.length > 1 && chooser("Launch", options, chosen, (launch) => show(source, launch)),
        moves,
      ),
      figure(
        title,
        slices
          ? [chart, legend, mergeNote(slices)]
          : [
              note("The page had no room for this launch's spans. This draws them:"),
              commandLine(own),
            ],
      ),
      !listsAll &&
        note(
          `The list has the longest of ${log.moreSpanLaunches ? "the first " : ""}${counted(log.spanLaunchCount, "launch", "launches")}.`,
        ),
      panel,
    );
    drawPlots();
  };
  show(sources[0]);
  return element("section.timeline", element("h2", "Spans by SM"), card);
}
