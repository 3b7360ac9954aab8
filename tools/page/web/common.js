// What every part of the page uses: the data, units and elements.
// Text from the trace reaches the page only as text nodes, titles and fillText, so it stays text.
/* exported byId, data, text, element, button, titled, refill, onKeys, remembered, inGroups,
   entryOf, joined, clamp, format */
'use strict';

const byId = (id) => document.getElementById(id);

// The page of a comparison has nothing of time.
const NONE = { seen: 0, kept: [] };
const data = {
  processes: [],
  tracks: [],
  gaps: [],
  graphs: [],
  notes: [],
  stacks: [],
  duration: 0,
  offset: 0,
  spans: NONE,
  instants: NONE,
  logLines: NONE,
  warnings: NONE,
  points: NONE,
  ...JSON.parse(byId('data').textContent),
};
const text = (index) => (index === null || index === undefined ? '' : data.texts[index]);

// Children that are false, null or '' are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function button(className, act, ...children) {
  const made = element('button', className, ...children);
  made.type = 'button';
  made.addEventListener('click', act);
  return made;
}

const titled = (made, title) => Object.assign(made, { title });

// Replaces what an element holds. If the focus was there, it goes to the same place in the new.
function refill(parent, ...children) {
  const stops = () => [...parent.querySelectorAll('button, [tabindex]')];
  const focused = stops().indexOf(document.activeElement);
  parent.replaceChildren(...children.filter(Boolean));
  if (focused >= 0) (stops()[focused] || stops().pop() || parent).focus({ preventScroll: true });
}

// `actions` has a function for each key, such as 'Enter' or 'Shift+ArrowLeft'. One that gives
// false leaves the key to the browser.
function onKeys(target, actions) {
  target.addEventListener('keydown', (event) => {
    const act = actions[(event.shiftKey && event.key.length > 1 ? 'Shift+' : '') + event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || act(event) === false) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

// Remembers the last result for as long as `signature` gives the same.
function remembered(signature, compute) {
  let last = null;
  return () => {
    const now = signature();
    if (!last || last.signature !== now) last = { signature: now, result: compute() };
    return last.result;
  };
}

function* inGroups(list, size, first = 0) {
  for (let i = first; i < list.length; i += size) yield list.slice(i, i + size);
}

// The entry of a Map, which `make` gives if there is none.
function entryOf(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

// Leaves out the words that are false, null or ''.
const joined = (separator, ...words) => words.filter(Boolean).join(separator);

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function scaled(value, step, units) {
  let unit = 0;
  for (; unit < units.length - 1 && value >= step - 0.5; unit++) value /= step;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

const format = {
  count: (value) => Math.round(value).toLocaleString('en-US'),
  bytes: (value) => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']),
  time: (value) => scaled(value, 1000, ['ns', '\u00b5s', 'ms', 's']),
  real: (value) =>
    String(
      typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value,
    ),
  id: String,
  share: (part) => `${(100 * part).toFixed(1)}%`,
  // A time of the page, as seconds into the trace, with the digits that tell `step` ns apart.
  moment(time, step = 1) {
    const digits = clamp(Math.ceil(9 - Math.log10(step) - 1e-9), 0, 9);
    return `${((time + data.offset) / 1e9).toFixed(digits)} s`;
  },
  change: (value, type) => (value < 0 ? '\u2212' : '+') + format[type](Math.abs(value)),
  some: (count, noun, plural = `${noun}s`) =>
    `${format.count(count)} ${count === 1 ? noun : plural}`,
};
