// The table of sites and their arguments.
import { groupBy, isBad, log, siteName } from "./log.js";
import { button, counted, element, fill, having, note, whole } from "./text.js";

const FIRST_ROWS = 30;

function isNotice(site) {
  return site.kind === "loss" || site.kind === "skipped";
}

export const loggedSites = log.sites
  .filter((site) => !isNotice(site))
  .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);

// Heights are square roots, or a few outliers would not show beside a million other values.
function histogram({ bars, minimum, maximum }) {
  const tallest = Math.max(...bars);
  const chart = element(
    "span.histogram",
    bars.map((count) => {
      const bar = element("i");
      bar.style.height = count ? `max(2px, ${100 * Math.sqrt(count / tallest)}%)` : 0;
      return bar;
    }),
  );
  const label = `Histogram from ${minimum} to ${maximum}`;
  return having(chart, { role: "img", ariaLabel: label, title: label });
}

function argumentCells(site, index, explore) {
  const argument = site.arguments[index];
  if (!argument)
    return having(
      element(
        "td",
        button("no arguments", () => explore(site, index), ".link"),
      ),
      { colSpan: 9 },
    );
  const count = (number, name) =>
    element("td.number", number ? element(`b.${name}`, whole(number)) : element("span.none", "0"));
  return [
    element(
      "td.name",
      button(argument.name, () => explore(site, index), ".link"),
    ),
    element("td.type", argument.type),
    ["minimum", "mean", "maximum"].map((name) => element("td.number", argument[name] ?? "–")),
    count(argument.nans, "nan"),
    count(argument.infinities, "infinity"),
    count(argument.negatives, "negative"),
    element("td", argument.bars && histogram(argument)),
  ];
}

// A loss knows its line, but not which of a template's instances it was.
function missingAt(notices, site) {
  const own = notices.get(site.file ? siteName(site) : "") ?? [];
  notices.delete(siteName(site));
  const total = (kind) =>
    own.reduce((sum, notice) => sum + (notice.kind === kind ? Number(notice.records) : 0), 0);
  return [
    total("loss") > 0 && [", ", element("b.lost", `${whole(total("loss"))} lost`)],
    total("skipped") > 0 && `, ${whole(total("skipped"))} skipped`,
  ];
}

function siteRows(site, missing, explore) {
  const rows = Array.from({ length: site.arguments.length || 1 }, (_, index) =>
    having(element("tr", argumentCells(site, index, explore)), { site, argument: index }),
  );
  const heading = element(
    "th.site",
    element(
      "div",
      element("b", siteName(site)),
      " ",
      element("span.muted", site.function || (site.file && site.kernel)),
      " ",
      (site.level !== "info" || site.kind === "span") &&
        element(`span.tag.${site.level}`, site.kind === "span" ? "span" : site.level),
    ),
    element("code", site.format.replace(/\n$/, "")),
    element("div.muted", counted(site.records, "record"), missing),
    site.function === "gpulog_tensor" &&
      site.kind !== "print" &&
      element("div.muted", "This pools all tensors of that line."),
  );
  rows[0].prepend(having(heading, { rowSpan: rows.length, scope: "rowgroup" }));
  return element("tbody", rows);
}

export function markChosenRow(site, argument) {
  for (const row of document.querySelectorAll(".sites tbody tr"))
    row.ariaCurrent = String(row.site === site && row.argument === argument);
}

export function tableSection(explore) {
  const notices = groupBy(log.sites.filter(isNotice), siteName);
  const missing = new Map(loggedSites.map((site) => [site, missingAt(notices, site)]));
  const titles = ["minimum", "mean", "maximum", "NaN", "inf", "-inf"].map((title) =>
    element("th.number", title),
  );
  const head = element(
    "thead",
    element(
      "tr",
      ["site", "argument", "type"].map((title) => element("th", title)),
      titles,
      element("th", "histogram"),
    ),
  );
  const table = element("table");
  const show = (sites) =>
    fill(
      table,
      head,
      sites.map((site) => siteRows(site, missing.get(site), explore)),
    );
  // A long table starts with the sites that have a NaN, an infinity, a warning or an error.
  let rows = 0;
  const hasBad = (site) => site.arguments.some(isBad) || /warn|error/.test(site.level);
  const first = [...loggedSites]
    .sort((a, b) => hasBad(b) - hasBad(a))
    .filter((site) => {
      rows += Math.max(site.arguments.length, 2);
      return rows - site.arguments.length <= FIRST_ROWS;
    });
  const all = first.length === loggedSites.length;
  show(all ? loggedSites : first);
  const more = button(`Show ${log.leftOut ? "" : "all "}${whole(loggedSites.length)} sites`, () => {
    show(loggedSites);
    more.remove();
  });
  return element(
    "section.sites",
    element("h2", "Sites"),
    element("div.card.scrolls", table),
    !all && more,
    log.leftOut > 0 &&
      note(
        `${counted(log.siteCount - loggedSites.length, "more site")}, with ${counted(log.leftOut, "record")}, did not fit on the page. Choose sites with --site.`,
      ),
  );
}
