// The first screen: what went wrong.
import { commandLine, recordList, threadName } from "./inspector.js";
import {
  command,
  gpuName,
  HOST,
  log,
  placeName,
  recordFilters,
  sampleOf,
  siteName,
  siteWithId,
} from "./log.js";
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

function storyFinding({ count, story, before, argument, isNan }, condition, explore) {
  const first = story[before];
  const { block, thread } = sampleOf(first.sample);
  const site = siteWithId.get(first.site);
  const onGpu = first.device !== HOST;
  const when = marksOf(first) ? ` at ${marksOf(first)}` : onGpu && ` in launch ${first.launch}`;
  const name = site && [": ", element("code", site.arguments[argument].name)];
  const place = facts([
    ...first.marks,
    first.kernel ? ["kernel", first.kernel] : first.function && ["function", first.function],
    ["site", first.file ? siteName(first) : "printf"],
    ["on", gpuName(first)],
    onGpu && ["launch", first.launch],
    onGpu && ["block", placeName(block, first.grid)],
    ["thread", onGpu ? placeName(thread, first.threads) : thread],
    [condition === "nan" ? "records with NaN" : "records with NaN or infinity", whole(count)],
  ]);
  const rows = story.map((record, i) => [
    [
      marksOf(record),
      onGpu && `launch ${record.launch}`,
      record.file && record.kernel,
      siteName(record),
    ],
    sampleOf(record.sample).message,
    i === before,
  ]);
  const filters = {
    rank: recordFilters(first).rank,
    where: condition,
    head: 1,
    before: 5,
    after: 2,
  };
  const spread = site && button("Show where it spread", () => explore(site, argument), ".primary");
  return finding(
    "bad",
    [`First ${isNan ? "NaN" : "infinity"}`, name, when],
    place,
    recordList(rows),
    story.some((record) => record.launch !== first.launch) &&
      note(
        `Those are this thread's records in several launches. The command prints only those of launch ${first.launch}.`,
      ),
    element("footer", spread, commandLine(command(filters))),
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

function listOf(records) {
  return recordList(
    records.map((record) => {
      const sample = sampleOf(record.sample);
      return [[threadName(sample), marksOf(record), siteName(record)], sample.message];
    }),
  );
}

function failureFinding() {
  const made = reportFindings("bad", log.failures, "report");
  const last = [...log.lastRecords.items].reverse();
  if (last.length && !log.hang) made.append(note("The last records before it:"), listOf(last));
  return made;
}

function errorFinding() {
  const title = `${counted(log.errors.count, "record")} at the level error`;
  const all = commandLine(command({ level: "error" }));
  return finding("bad", title, listOf(log.errors.items.slice(0, 4)), all);
}

function damageFinding() {
  return finding(
    "warning",
    log.incomplete ? "The log is not whole" : "The log has stray bytes",
    element("pre", log.problems.replace(/^gpulog-dump: /gm, "").trim()),
    note("The page shows all that could be read."),
  );
}

function rankFinding({ source, site, argument, reason }, explore) {
  const name = element("code", site.arguments[argument].name);
  const title = [`${source.name.replace(/^r/, "R")} stands out in `, name, `: ${reason}`];
  const made = finding(
    "warning",
    title,
    button("Compare", () => explore(site, argument)),
  );
  made.classList.add("brief");
  return made;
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
    log.failures.count > 0 && failureFinding(),
    (log.incomplete || log.problems) && damageFinding(),
    log.losses.count > 0 && lossFinding(),
    log.nonfinite.count > 0 && storyFinding(log.nonfinite, "nonfinite", explore),
    log.nan.count > 0 && !log.nonfinite.isNan && storyFinding(log.nan, "nan", explore),
    log.errors.count > 0 && errorFinding(),
    oddRank && rankFinding(oddRank, explore),
    reportFindings("warning", log.warnings, "warning"),
  ].filter(Boolean);
  return element(
    "section.findings",
    element("h2", "What went wrong?"),
    found.length ? found : calmFinding(),
  );
}
