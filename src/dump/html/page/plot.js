// A canvas of items that can be pointed at, clicked and walked with the keyboard, and its axes.
import { colour } from "./scale.js";
import { element, facts, fill, having } from "./text.js";

const tooltip = having(element("div.tooltip"), { role: "status", hidden: true });
document.body.append(tooltip);
addEventListener(
  "scroll",
  () => document.activeElement.redraw || having(tooltip, { hidden: true }),
);

const REACH = 6; // pixels around an item that still count as it
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function centreOf({ x, y, width, height }) {
  return [x + width / 2, y + height / 2];
}

function nearest(items, distanceOf, limit = Infinity) {
  let [best, least] = [undefined, limit];
  for (const item of items) {
    const distance = distanceOf(item);
    if (distance <= least && distance < Infinity) [best, least] = [item, distance];
  }
  return best;
}

// Of items that overlap, the one that was drawn last.
function itemAt(items, x, y) {
  const gap = (at, start, size) => Math.max(start - at, at - start - size, 0);
  return nearest(
    items,
    (item) => Math.hypot(gap(x, item.x, item.width), gap(y, item.y, item.height)),
    REACH,
  );
}

function itemAfter(items, from, event) {
  const [x, y] = centreOf(from);
  if (event.key === "Home" || event.key === "End") {
    const sign = event.key === "Home" ? 1 : -1;
    return nearest(items, (item) => sign * item.x + 1e4 * Math.abs(centreOf(item)[1] - y));
  }
  if (event.key.toLowerCase() === "n") {
    const bad = items.filter((item) => item.bad).sort((a, b) => a.x - b.x || a.y - b.y);
    return bad[(bad.indexOf(from) + 1) % bad.length];
  }
  if (!DIRECTIONS[event.key]) return undefined;
  const [right, down] = DIRECTIONS[event.key];
  const distanceOf = (item) => {
    const [dx, dy] = [centreOf(item)[0] - x, centreOf(item)[1] - y];
    const ahead = dx * right + dy * down;
    return ahead > 1e-6 ? ahead + (right ? 1e3 : 4) * Math.abs(dx * down + dy * right) : Infinity;
  };
  return nearest(items, distanceOf) ?? from;
}

function frame(box, item) {
  box.hidden = !item;
  if (!item) return;
  const { x, y, width, height } = item;
  Object.assign(box.style, {
    left: `${x}px`,
    top: `${y}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
}

function showTooltip(canvas, item, { title, rows }) {
  fill(having(tooltip, { hidden: false }), element("strong", title), facts(rows));
  const { left, top } = canvas.getBoundingClientRect();
  const { offsetWidth, offsetHeight } = tooltip;
  const after = left + item.x + Math.min(item.width, 60) + 12;
  const x = after + offsetWidth < innerWidth - 20 ? after : left + item.x - offsetWidth - 12;
  const y = Math.min(top + centreOf(item)[1] + 12, innerHeight - offsetHeight - 8);
  Object.assign(tooltip.style, { left: `${Math.max(x, 4)}px`, top: `${Math.max(y, 4)}px` });
}

// `draw` takes a context and a width, and returns items: rectangles with a cell, the bad ones last.
// `describe` gives a cell's title and rows, `pick` takes a clicked one, and `isChosen` marks one.
export function plot({ label, heightFor, draw, describe, pick, isChosen = () => false }) {
  const canvas = having(element("canvas"), { tabIndex: 0, role: "application", items: [] });
  canvas.ariaLabel = `${label}. Arrow keys move, N goes to the next NaN or infinity, Enter shows records.`;
  const [cursor, chosen] = ["cursor", "chosen"].map((name) =>
    having(element(`div.${name}`), { hidden: true }),
  );
  let [current, picked] = [undefined, undefined];
  const point = (item) => {
    current = item;
    frame(cursor, item);
    if (item) showTooltip(canvas, item, describe(item.cell));
    else tooltip.hidden = true;
  };
  const choose = () => {
    if (!current) return;
    picked = current.cell;
    frame(chosen, current);
    pick(picked);
  };
  const chosenItem = () => {
    const found = canvas.items.filter(({ cell }) => (picked ? cell === picked : isChosen(cell)));
    return found.length === 1 ? found[0] : undefined;
  };
  canvas.redraw = (width) => {
    const height = Math.ceil(heightFor(width));
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${colour("font")}`;
    canvas.items = draw(context, width, height);
    frame(chosen, chosenItem());
  };
  canvas.onpointermove = (event) => point(itemAt(canvas.items, event.offsetX, event.offsetY));
  canvas.onclick = (event) => {
    canvas.onpointermove(event);
    choose();
  };
  canvas.onpointerleave = canvas.onblur = () => point(undefined);
  const start = () => chosenItem() ?? nearest(canvas.items, (item) => item.x + item.y);
  // By the next frame the focus may have moved on.
  canvas.onfocus = () =>
    requestAnimationFrame(() => current || document.activeElement !== canvas || point(start()));
  canvas.onkeydown = (event) => {
    const from = current ?? start();
    if (!from || event.ctrlKey || event.altKey || event.metaKey) return;
    if (event.key === "Escape") return point(undefined);
    const picks = event.key === "Enter" || event.key === " ";
    const next = picks ? from : itemAfter(canvas.items, from, event);
    if (!next) return;
    event.preventDefault();
    point(next);
    if (picks) choose();
  };
  return element("div.plot", canvas, chosen, cursor);
}

// Draws the plots that are new or have a new width, or all of them.
export function drawPlots(all = false) {
  const canvases = [...document.querySelectorAll(".plot > canvas")];
  const widths = canvases.map((canvas) => canvas.parentElement.clientWidth);
  canvases.forEach((canvas, i) => {
    if (widths[i] && (all || canvas.style.width !== `${widths[i]}px`)) canvas.redraw(widths[i]);
  });
}

export const MARGIN = { left: 72, right: 12, top: 8, bottom: 42 };

export function areaOf(width, height, margin = MARGIN) {
  return {
    x: margin.left,
    y: margin.top,
    width: width - margin.left - margin.right,
    height: height - margin.top - margin.bottom,
  };
}

function write(context, text, x, y, textAlign, most) {
  Object.assign(context, { textAlign, textBaseline: "middle", fillStyle: colour("muted") });
  context.fillText(text, x, y, most);
}

// Ticks are [fraction of the area from its left or top, text].
export function drawAxes(context, area, { xTicks, yTicks, xTitle, yTitle }) {
  const bottom = area.y + area.height;
  const right = context.canvas.width / devicePixelRatio;
  for (const [at, text] of xTicks) {
    const x = area.x + at * area.width;
    write(
      context,
      text,
      Math.min(x, right - context.measureText(text).width / 2),
      bottom + 14,
      "center",
    );
    context.fillRect(Math.round(x) - 0.5, bottom + 1, 1, 4);
  }
  for (const [at, text] of yTicks)
    write(context, text, area.x - 7, area.y + at * area.height, "right", area.x - 22);
  write(context, xTitle, area.x + area.width / 2, bottom + 33, "center");
  context.save();
  context.rotate(-Math.PI / 2);
  write(
    context,
    yTitle,
    -Math.max(area.y + area.height / 2, context.measureText(yTitle).width / 2),
    8,
    "center",
    bottom + 30,
  );
  context.restore();
}

// Labels for every so many of `count` rows or columns, as `pixels` allow.
export function spacedTicks(count, labelOf, pixels, sideways, strides = [1, 2, 5]) {
  const longest = Math.max(labelOf(0).length, labelOf(count - 1).length);
  const least = (count * (sideways ? longest * 7.5 + 14 : 18)) / Math.max(pixels, 1);
  const base = strides.length > 1 ? 10 : 2;
  const power = base ** Math.max(Math.floor(Math.log(least) / Math.log(base)), 0);
  const stride = power * ([...strides, base].find((factor) => factor * power >= least) ?? base);
  const round = Array.from({ length: Math.min(stride, count) }, (_, i) => i).find(
    (i) => labelOf(i) % stride === 0,
  );
  const ticks = [];
  for (let i = round ?? 0; i < count; i += stride) ticks.push([(i + 0.5) / count, labelOf(i)]);
  return ticks;
}
