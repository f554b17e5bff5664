// What pointing and clicking give: a cell's figures, sample records, and the command for the rest.
import { gpuName, HOST, sampleOf } from "./log.js";
import { button, element, facts, fill, having, note, numeral, whole } from "./text.js";

const MOST_SAMPLES = 8;

export function tallyRows(cell, type) {
  const spell =
    type === "pointer" ? (value) => `0x${BigInt(Math.round(value)).toString(16)}` : numeral;
  const values =
    cell.minimum === cell.maximum
      ? [["value", spell(cell.minimum)]]
      : ["minimum", "mean", "maximum"].map((name) => [name, spell(cell[name])]);
  return [
    ...(cell.finite ? values : []),
    cell.nans > 0 && ["NaN", whole(cell.nans)],
    cell.infinities > 0 && ["inf", whole(cell.infinities)],
    cell.negatives > 0 && ["-inf", whole(cell.negatives)],
    ["records", whole(cell.records)],
  ];
}

export function commandLine(text) {
  const code = element("code", text);
  // The clipboard's own interface is closed to a notebook's frames.
  const copy = button("Copy", () => {
    getSelection().selectAllChildren(code);
    fill(copy, document.execCommand("copy") ? "Copied" : "Selected");
  });
  return element("div.command", code, copy);
}

function threadName(record) {
  if (record.device === HOST) return `${gpuName(record)} thread ${record.thread}`;
  return `${gpuName(record)} launch ${record.launch} block ${record.block} thread ${record.thread}`;
}

// Rows are [a place, a message, whether it is the one that matters].
export function recordList(rows) {
  const lines = rows.map(([place, message, stressed]) =>
    element(
      stressed ? "tr.stressed" : "tr",
      element("th", element("span", place)),
      element("td", message),
    ),
  );
  return element("table.records", element("tbody", lines));
}

export function inspector() {
  const panel = having(element("div.inspector"), { hidden: true, ariaLive: "polite" });
  panel.show = ({ title, rows }, samples, command, remark = "To print all its records:") => {
    const records = samples.slice(0, MOST_SAMPLES).map(sampleOf);
    fill(
      having(panel, { hidden: false }),
      element(
        "header",
        element("h4", title),
        button("Close", () => having(panel, { hidden: true })),
      ),
      facts(rows),
      records.length > 0 &&
        recordList(records.map((record) => [threadName(record), record.message])),
      note(
        records.length
          ? `Those are samples. ${remark}`
          : "The page keeps no record of this cell. To print what the log has:",
      ),
      commandLine(command),
    );
    if (panel.getBoundingClientRect().top > innerHeight - 100)
      panel.scrollIntoView({ block: "nearest" });
  };
  return panel;
}
