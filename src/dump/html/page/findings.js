// The first screen: what went wrong. findings/wording.c has chosen the words and their order.
import { commandLine, recordList } from "./inspector.js";
import { log, siteWithId } from "./log.js";
import { button, element, facts, note } from "./text.js";

// Each finding's parts, with runs of facts or of records gathered into one.
function findingsInLog() {
  const found = [];
  for (const [name, ...texts] of log.findings) {
    const kind = name === "culprit" ? "record" : name;
    if (kind === "headline") found.push([]);
    const parts = found.at(-1);
    if (parts.at(-1)?.kind !== kind) parts.push({ kind, items: [] });
    parts.at(-1).items.push([...texts, name === "culprit"]);
  }
  return found;
}

// The sites and arguments that findings are about, the gravest first.
export const valuesAtFault = log.findings
  .filter(([name, site]) => name === "value" && siteWithId.has(Number(site)))
  .map(([, site, argument]) => [siteWithId.get(Number(site)), Number(argument)]);

function findingOf([headline, ...parts], explore) {
  const [[title, severity]] = headline.items;
  const draw = {
    fact: facts,
    record: recordList,
    details: ([[text]]) => element("pre", text),
    note: (items) => note(items.map(([text]) => text).join(" ")),
    similar: (items) =>
      items.map(([first, rest]) =>
        element("details", element("summary", first), element("pre", rest)),
      ),
    value: ([[id, argument]]) => {
      const site = siteWithId.get(Number(id));
      const show = () => explore(site, Number(argument));
      const isBad = severity === "bad";
      return site && button(isBad ? "Show where it spread" : "Show", show, isBad ? ".primary" : "");
    },
    command: ([[text]]) => commandLine(text),
  };
  const drawn = (inFooter) =>
    parts
      .filter(({ kind }) => inFooter === (kind === "value" || kind === "command"))
      .map(({ kind, items }) => draw[kind](items));
  return element(
    `article.finding.${severity}`,
    element("h3", title),
    drawn(false),
    element("footer", drawn(true)),
  );
}

function rankFinding({ source, site, argument, reason }, explore) {
  const name = element("code", site.arguments[argument].name);
  return element(
    "article.finding.warning.brief",
    element("h3", `${source.name.replace(/^r/, "R")} stands out in `, name, `: ${reason}`),
    button("Compare", () => explore(site, argument)),
  );
}

// `oddRank` is what ranks.js found, if anything. `explore` shows an argument.
export function findingsSection(oddRank, explore) {
  return element(
    "section.findings",
    element("h2", "What went wrong?"),
    findingsInLog().map((parts) => findingOf(parts, explore)),
    oddRank && rankFinding(oddRank, explore),
  );
}
