// What every part of the page uses: the data, units, elements, canvases and the tooltip.
// Text from the trace reaches the page only through textContent and fillText, so it stays text.
/* exported data, text, byId, element, format, colour, prepareCanvas, drawLabel, showTip, hideTip,
   onRedraw */
'use strict';

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const text = (index) => (index === null ? '' : data.texts[index]);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function scaled(value, step, units) {
  let unit = 0;
  for (; unit < units.length - 1 && Math.abs(value) >= step - 0.5; unit++) value /= step;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

const format = {
  count: (value) => value.toLocaleString('en-US'),
  bytes: (value) => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']),
  time: (value) => scaled(value, 1000, ['ns', '\u00b5s', 'ms', 's']),
  real: (value) => String(
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value),
  id: String,
  share: (part, whole) => `${(100 * part / whole).toFixed(1)}%`,
};

const colours = new Map();
function colour(name) {
  if (!colours.has(name)) {
    colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  }
  return colours.get(name);
}

// Calls `draw` now, and whenever the window's size or its colours change.
function onRedraw(draw) {
  window.addEventListener('resize', draw);
  window.matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
    colours.clear();
    draw();
  });
  draw();
}

// Sizes and clears a canvas, and returns a context that draws in CSS pixels.
function prepareCanvas(canvas, width, height) {
  const ratio = window.devicePixelRatio || 1;
  canvas.width = width * ratio;
  canvas.height = height * ratio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext('2d');
  pen.scale(ratio, ratio);
  pen.font = '11px ui-monospace, Menlo, Consolas, monospace';
  pen.textBaseline = 'middle';
  pen.letterWidth = pen.measureText('m').width;
  return pen;
}

// Draws as much of a label as fits in `room` pixels.
function drawLabel(pen, label, x, y, room, shade = 'ink') {
  const letters = Math.floor(room / pen.letterWidth);
  if (letters < 3) return;
  pen.fillStyle = colour(shade);
  pen.fillText(label.length > letters ? `${label.slice(0, letters - 1)}\u2026` : label, x, y, room);
}

function showTip(event, title, ...lines) {
  const tip = byId('tip');
  tip.replaceChildren(element('b', '', title),
    ...lines.filter(Boolean).map((line) => element('div', '', line)));
  tip.hidden = false;
  tip.style.left = '0';
  const below = event.clientY + 16 + tip.offsetHeight < window.innerHeight;
  const left = Math.min(event.clientX + 12, window.innerWidth - tip.offsetWidth - 20);
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${below ? event.clientY + 16 : event.clientY - tip.offsetHeight - 8}px`;
}

function hideTip() {
  byId('tip').hidden = true;
}
