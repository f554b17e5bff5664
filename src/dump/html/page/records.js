// A list of records that can be searched.
import { commandLine, recordList } from "./inspector.js";
import { command, log } from "./log.js";
import { button, chooser, counted, element, fill, having, note, whole } from "./text.js";

const LEVELS = ["trace", "debug", "info", "warn", "error"];
const FIRST_RECORDS = 20;

const listed = [...new Map(log.listed.map((row) => [row[0], row])).values()]
  .sort((a, b) => a[0] - b[0])
  .map(([, level, place, message]) => ({ level, place, message }));

function searchCommand(text, level) {
  const grep = text && `'${text.replaceAll("'", "'\\''")}'`;
  const how = grep && { "ignore-case": true, "fixed-strings": true };
  return command({ level: level > 0 && LEVELS[level], grep, ...how, prefix: true });
}

export function recordsSection() {
  const results = element("div");
  const search = having(element("input"), {
    type: "search",
    placeholder: "Search messages and places",
    ariaLabel: "Search the records",
  });
  let least = 0;
  const show = (most = FIRST_RECORDS) => {
    const text = search.value.trim();
    const words = text.toLowerCase();
    const found = listed.filter(
      ({ level, place, message }) =>
        LEVELS.indexOf(level) >= least && `${place} ${message}`.toLowerCase().includes(words),
    );
    const rows = found.slice(0, most).map(({ level, place, message }) => {
      const tag = level !== "info" && [element(`span.tag.${level}`, level), " "];
      return [place, [tag, message]];
    });
    fill(
      results,
      recordList(rows),
      found.length > most &&
        button(`Show more (${whole(found.length - most)} left)`, () => show(most * 5)),
      note(
        (text || least > 0) && `${counted(found.length, "record matches", "records match")}. `,
        listed.length < log.records &&
          `The page holds ${whole(listed.length)} of ${counted(log.records, "record")}: the first, the last, and the first errors, warnings and NaNs. This ${text ? "searches" : "prints"} all messages:`,
      ),
      listed.length < log.records && commandLine(searchCommand(text, least)),
    );
  };
  search.oninput = () => show();
  const levels = LEVELS.map((name, i) => [i, i ? `${name} and above` : "all"]);
  const choose = (level) => {
    least = level;
    show();
  };
  show();
  return element(
    "section.listing",
    element("h2", "Records"),
    element(
      "div.card",
      element("div.controls", search, chooser("Level", levels, 0, choose)),
      results,
    ),
  );
}
