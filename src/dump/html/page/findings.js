// The first screen: what went wrong.
import { commandLine, recordList, threadName } from "./inspector.js";
import { command, gpuName, HOST, log, placeName, sampleOf, siteName, siteWithId } from "./log.js";
import { button, counted, element, facts, note, whole } from "./text.js";

function finding(severity, title, ...children) {
  return element(`article.finding.${severity}`, element("h3", title), children);
}

function andMore({ count, items }, noun) {
  return count > items.length && note(`And ${counted(count - items.length, `more ${noun}`)}.`);
}

// A report's first line is its headline, and the rest is indented.
function reportFinding(severity, text) {
  const [headline, ...rest] = text.replace(/^gpulog: /, "").split("\n");
  const details = rest.map((line) => line.replace(/^ {2}/, "")).join("\n");
  return finding(
    severity,
    headline.replace(/^[a-z]+[ :]/, (word) => word[0].toUpperCase() + word.slice(1)),
    details && element("pre", details),
  );
}

// The first is shown, and the others are folded, since each rank may have said the same.
function reportFindings(severity, reports, noun) {
  const [first, ...others] = reports.items.map((text) => reportFinding(severity, text));
  if (others.length)
    first.append(
      element(
        "details",
        element("summary", counted(reports.count - 1, `more ${noun}`)),
        others,
        andMore(reports, noun),
      ),
    );
  return first;
}

function marksOf(record) {
  return record.marks.map(([name, value]) => `${name} ${value}`).join(", ");
}

function nonfiniteFinding(explore) {
  const { count, story, before, argument, isNan } = log.nonfinite;
  const first = story[before];
  const { block, thread } = sampleOf(first.sample);
  const site = siteWithId.get(first.site);
  const onGpu = first.device !== HOST;
  const placeOf = (record) => siteName({ ...record, kind: "" });
  const whenOf = (record) => marksOf(record) || (onGpu ? `launch ${record.launch}` : "");
  const title = [
    `First ${isNan ? "NaN" : "infinity"}`,
    site && [": ", element("code", site.arguments[argument].name)],
    whenOf(first) && ` at ${whenOf(first)}`,
  ];
  return finding(
    "bad",
    title,
    facts([
      ...first.marks,
      first.kernel ? ["kernel", first.kernel] : first.function && ["function", first.function],
      ["site", placeOf(first)],
      ["on", gpuName(first)],
      onGpu && ["launch", first.launch],
      onGpu && ["block", placeName(block, first.grid)],
      ["thread", onGpu ? placeName(thread, first.threads) : thread],
      ["records with NaN or infinity", whole(count)],
    ]),
    recordList(
      story.map((record, i) => [
        `${whenOf(record)}  ${placeOf(record)}`.trim(),
        sampleOf(record.sample).message,
        i === before,
      ]),
    ),
    element(
      "footer",
      site && button("Show where it spread", () => explore(site, argument), ".primary"),
      commandLine(command({ where: "nonfinite", head: "1", before: "5", after: "2" })),
    ),
  );
}

function lossFinding() {
  const count = `${log.uncountedLoss ? "At least " : ""}${counted(log.lost, "record was", "records were")} lost`;
  return finding(
    "warning",
    log.lost ? count : "Records were lost, and nobody could count them",
    element("pre", log.losses.items.map((text) => text.replace(/^gpulog: /, "")).join("\n")),
    andMore(log.losses, "notice"),
    note("The figures below leave them out, so an earlier NaN or a later record may be missing."),
  );
}

function errorFinding() {
  const rows = log.errors.items
    .slice(0, 4)
    .map((record) => [
      `${threadName(sampleOf(record.sample))}  ${siteName(record)}`,
      sampleOf(record.sample).message,
    ]);
  return finding(
    "bad",
    `${counted(log.errors.count, "record")} at the level error`,
    recordList(rows),
    commandLine(command({ level: "error" })),
  );
}

function damageFinding() {
  return finding(
    "warning",
    log.incomplete ? "The log is not whole" : "The log has stray bytes",
    element("pre", log.problems.replace(/^gpulog-dump: /gm, "").trim()),
    note("The page shows all that could be read."),
  );
}

function calmFinding() {
  const among = log.filters.length || "head" in log || "tail" in log;
  if (!log.records)
    return finding(
      "calm",
      among ? "No record passes the filters" : "The log has no records",
      note("There is no fault, hang or loss in it either."),
    );
  return finding(
    "good",
    `Nothing went wrong${among ? " in the chosen records" : " that the log tells of"}`,
    note("No fault, hang, lost record, error, NaN or infinity."),
  );
}

// `oddRank` is what ranks.js found, if anything. `explore` shows an argument.
export function findingsSection(oddRank, explore) {
  const found = [
    reportFindings("bad", log.failures, "report"),
    (log.incomplete || log.problems) && damageFinding(),
    log.losses.count > 0 && lossFinding(),
    log.nonfinite.count > 0 && nonfiniteFinding(explore),
    log.errors.count > 0 && errorFinding(),
    oddRank &&
      finding(
        "warning",
        [
          `${oddRank.source.name.replace(/^r/, "R")} stands out in `,
          element("code", oddRank.site.arguments[oddRank.argument].name),
          `: ${oddRank.reason}`,
        ],
        button("Compare them", () => explore(oddRank.site, oddRank.argument)),
      ),
    reportFindings("warning", log.warnings, "warning"),
  ].filter(Boolean);
  return element(
    "section.findings",
    element("h2", "What went wrong?"),
    found.length ? found : calmFinding(),
  );
}
