// Spans over time, with a row for each SM.
import { key } from "./heat.js";
import { inspector } from "./inspector.js";
import {
  cellsOf,
  command,
  groupBy,
  log,
  placesOf,
  rangeOf,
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

function slicesOf(sheet, index) {
  const [starts, ends] = [cellsOf(sheet, 1), cellsOf(sheet, 2)];
  const sources = new Map(placesOf(starts, 2).map((place) => [place, sourceOf(sheet, place)]));
  return cellsOf(sheet, 0).map((cell, i) =>
    Object.assign(cell, {
      sheet,
      hue: `hue-${index % SPAN_HUES}`,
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
        slices.filter((slice) => !hidden.has(slice.sheet)),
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

export function timelineSection() {
  const all = spanSheets.flatMap(slicesOf).sort((a, b) => b.end - b.start - (a.end - a.start));
  const bySource = groupBy(all, (slice) => slice.source.name);
  const [card, hidden] = [element("div.card"), new Set()];
  const legend = element(
    "div.legend",
    spanSheets.map((sheet, index) => {
      const onchange = () => {
        if (!hidden.delete(sheet)) hidden.add(sheet);
        drawPlots(true);
      };
      return element(
        "label.key",
        having(element("input"), { type: "checkbox", checked: true, onchange }),
        key(`hue-${index % SPAN_HUES}`, siteWithId.get(sheet.site).format),
      );
    }),
  );
  const show = (source, wanted) => {
    const own = bySource.get(source);
    const byLaunch = new Map(
      [...groupBy(own, (slice) => slice.launches[0])].sort(([a], [b]) => a - b),
    );
    const lengthOf = (slices) => windowOf(slices)[1] - windowOf(slices)[0];
    const lengths = [...byLaunch].map(([launch, slices]) => [launch, lengthOf(slices)]);
    // Where the GPU is mostly idle, all launches together would be slivers.
    const busy = lengths.reduce((sum, [, length]) => sum + length, 0) > lengthOf(own) / 4;
    const launch = wanted ?? (busy ? "all" : [...lengths].sort((a, b) => b[1] - a[1])[0][0]);
    const slices = byLaunch.get(launch) ?? own;
    const panel = inspector();
    const [chart, moves] = timelinePlot(slices, hidden, panel);
    const shift = Math.max(...spanSheets.map((sheet) => sheet.shift[0]));
    const launches = [
      ["all", `all ${whole(lengths.length)}`],
      ...lengths.map(([number, length]) => [number, `${number} (${duration(length)})`]),
    ];
    fill(
      card,
      element(
        "div.controls",
        bySource.size > 1 &&
          chooser(
            "GPU",
            [...bySource.keys()]
              .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
              .map((name) => [name, name]),
            source,
            (name) => show(name),
          ),
        lengths.length > 1 && chooser("Launch", launches, launch, (number) => show(source, number)),
        moves,
      ),
      figure(
        `${counted(
          slices.reduce((sum, slice) => sum + slice.records, 0),
          "span",
        )} on ${source}${launch === "all" ? "" : `, launch ${launch}`}`,
        chart,
        legend,
        note(
          shift > 0 &&
            `Merged: an SM's spans of one name that began within ${duration(2 ** shift)} are one bar, from the first start to the last end. `,
          "Shorter spans lie on top of longer ones. Zoom centres on the span that you clicked.",
        ),
      ),
      panel,
    );
    drawPlots();
  };
  show(all[0].source.name);
  return element("section.timeline", element("h2", "Spans by SM"), card);
}
