// Elements and words. Text from a log only ever becomes a text node, never markup.

// Control characters, and those that change the direction of the text around them.
const UNPRINTABLE = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

function printable(text) {
  return String(text).replace(UNPRINTABLE, (character) => {
    const code = character.codePointAt(0);
    return code < 256
      ? `\\x${code.toString(16).padStart(2, "0")}`
      : `\\u${code.toString(16).padStart(4, "0")}`;
  });
}

// Children may be nested in arrays. False, null and undefined stand for nothing.
export function fill(parent, ...children) {
  const nodes = children.flat(Infinity).filter((child) => child || child === 0);
  parent.replaceChildren(
    ...nodes.map((child) => (child instanceof Node ? child : printable(child))),
  );
  return parent;
}

// element("p.note", ...children), with the tag's classes after dots.
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  return fill(made, children);
}

export function having(made, properties) {
  return Object.assign(made, properties);
}

export function button(label, onclick, classes = "") {
  return having(element(`button${classes}`, label), { type: "button", onclick });
}

// Options are [value, label]. The name lets the control keep the focus when it is made anew.
export function chooser(label, options, chosen, choose) {
  const select = element(
    "select",
    options.map(([, text]) => element("option", text)),
  );
  select.name = label;
  select.selectedIndex = options.findIndex(([value]) => value === chosen);
  if (select.selectedIndex < 0)
    select.append(having(element("option", "choose…"), { selected: true, disabled: true }));
  select.onchange = () => {
    const section = select.closest("section");
    choose(options[select.selectedIndex][0]);
    section.querySelector(`select[name="${label}"]`)?.focus();
  };
  return element("label.chooser", element("span", label), select);
}

export function facts(pairs) {
  const rows = pairs.filter(Boolean);
  return element(
    "dl.facts",
    rows.map(([name, value]) => element("div", element("dt", name), element("dd", value))),
  );
}

export function figure(title, ...children) {
  return element("figure", element("figcaption", title), children);
}

export function note(...children) {
  return element("p.note", children);
}

export function whole(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(number, noun, plural = `${noun}s`) {
  return `${whole(number)} ${Number(number) === 1 ? noun : plural}`;
}

export function numeral(number, digits = 7) {
  const size = Math.abs(number);
  if (Number.isInteger(number) && size < (digits < 7 ? 1e6 : 2 ** 53)) return String(number);
  const rounded = Number(number.toPrecision(digits));
  if (size >= 1e-4 && size < 1e6) return String(rounded);
  return number.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
}

export function duration(nanoseconds, digits = 4) {
  const units = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ];
  const [size, unit] = units.find(([least]) => Math.abs(nanoseconds) >= least) ?? [1, "ns"];
  return `${numeral(nanoseconds / size, digits)} ${unit}`;
}

export function span([first, last], dash = "–") {
  return first === last ? String(first) : `${first}${dash}${last}`;
}

// "block 3" or "blocks 4–7".
export function named(noun, range, plural = `${noun}s`) {
  return `${range[0] === range[1] ? noun : plural} ${span(range)}`;
}
