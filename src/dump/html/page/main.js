// Puts the page together.
import { explorerSection, showArgument } from "./explorer.js";
import { findingsSection, valuesAtFault } from "./findings.js";
import { log, rankRange } from "./log.js";
import { magnitudesSection } from "./magnitudes.js";
import { drawPlots } from "./plot.js";
import { findOddRank } from "./ranks.js";
import { recordsSection } from "./records.js";
import { loggedSites, tableSection } from "./table.js";
import { button, counted, duration, element, named, note } from "./text.js";
import { spanSheets, timelineSection } from "./timeline.js";
import { warpsSection } from "./warps.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setDark(dark) {
  document.documentElement.classList.toggle("dark", dark);
  drawPlots(true);
}

function pageHeader(title) {
  const began = new Date(Number(log.earliest) / 1e6).toISOString().replace(/T(.*)\..*/, " $1 UTC");
  const limits = ["head", "tail"].filter((name) => name in log).map((name) => [name, log[name]]);
  const filters = [...log.filters, ...limits]
    .map(([name, value]) => `--${name} ${value}`.trim())
    .join(" ");
  const summary = [
    counted(log.records, "record"),
    log.records > 0 && counted(log.siteCount, "site"),
    rankRange[0] < rankRange[1] && named("rank", rankRange),
    log.skipped > 0 && `${counted(log.skipped, "record")} skipped`,
    log.records > 1 && duration(Number(BigInt(log.latest) - BigInt(log.earliest))),
    log.records > 0 && began,
  ];
  return element(
    "header.top",
    element(
      "div",
      element("h1", element("span", "gpulog "), title),
      note(
        summary.filter(Boolean).join(" · "),
        filters && [" · chosen by ", element("code", filters)],
      ),
    ),
    button("Light / dark", () => setDark(!document.documentElement.classList.contains("dark"))),
  );
}

function explore(site, argument) {
  showArgument(site, argument);
  explorerSection.scrollIntoView();
  explorerSection.querySelector("select")?.focus({ preventScroll: true });
}

// The gravest finding's argument, the odd rank's, or else a float that varies.
function firstArgument(oddRank) {
  if (valuesAtFault.length) return valuesAtFault[0];
  if (oddRank) return [oddRank.site, oddRank.argument];
  const worthOf = ([own, index]) => {
    const { type, minimum, maximum } = own.arguments[index];
    return 2 * (minimum !== maximum) + /float|double/.test(type);
  };
  const all = loggedSites.flatMap((own) => own.arguments.map((_, index) => [own, index]));
  return all.sort((a, b) => worthOf(b) - worthOf(a))[0] ?? [loggedSites[0], 0];
}

function showPage() {
  const others = log.fileCount > 1 ? ` and ${counted(log.fileCount - 1, "more file")}` : "";
  const title = (log.title === "-" ? "standard input" : log.title) + others;
  const oddRank = findOddRank();
  document.title = `${title} · gpulog`;
  setDark(prefersDark.matches);
  const warps = log.warps.length > 0 && warpsSection();
  const records = log.records > 0 && recordsSection();
  const isShort = log.records <= 50;
  // After a hang this map is the answer. After a fault or a cut it is only a hint.
  const sections = [
    findingsSection(oddRank, explore),
    log.hang > 0 && warps,
    log.tensors.rows.length > 0 && magnitudesSection(),
    isShort && records,
    loggedSites.length > 0 && [
      tableSection(explore),
      spanSheets.length > 0 && timelineSection(),
      explorerSection,
    ],
    !log.hang && warps,
    !isShort && records,
  ];
  const keys = note(
    "Keys: Tab reaches each chart, the arrows, Home and End move in it, N goes to the next NaN or infinity, and Enter shows records.",
  );
  document.body.append(element("main", pageHeader(title), sections, log.records > 0 && keys));
  if (loggedSites.length) showArgument(...firstArgument(oddRank));
  drawPlots();
  prefersDark.onchange = () => setDark(prefersDark.matches);
  addEventListener("resize", () => drawPlots());
  performance.mark("drawn");
}

showPage();
