// Who ran and what they did: processes, their threads as tracks, bars on those, and flows.
/* global data, text, entryOf, shortener, withoutFolder */
/* exported ANYONE, LEFT_OUT, processes, shortCommand, tracks, ownerOf, processOf, bars, lengthOf,
   longestFirst, isRun, fieldsOf, fieldsInLine, labelOf, barsAt, barOfPoint, FLOWS_SHOWN, flowsOf,
   firstEndingAfter */
'use strict';

// Owners below 0, as in owners.h.
const ANYONE = -1;
const LEFT_OUT = -2;
const FIRST_PROCESS = -3;

const processes = data.processes.map((process, index) => ({
  ...process,
  kind: 'process',
  index,
  name: text(process.name),
  command: text(process.command),
  label: `${text(process.name)} ${process.pid}`,
  tracks: [],
}));

const shortCommand = shortener(
  processes.map(({ command }) => withoutFolder(command)),
  ' ',
);

const tracks = data.tracks.map((track, index) => ({
  ...track,
  kind: 'thread',
  index,
  process: processes[track.process],
  name: text(track.name),
  label: track.tid < 0 ? text(track.name) : `${text(track.name)} ${track.tid}`,
  bars: [],
}));
for (const track of tracks) track.process.tracks.push(track);

// The track or process of an owner's number, or null.
const ownerOf = (owner) => (owner >= 0 ? tracks[owner] : processes[FIRST_PROCESS - owner]) || null;
const processOf = (who) => who.process || who;

const bars = ['spans', 'instants', 'logLines', 'warnings'].flatMap((list) =>
  data[list].kept.map(
    ([track, start, duration, category, name, subject, fields, stack = null, mark]) => ({
      kind: 'bar',
      list,
      track: tracks[track],
      start,
      end: start + duration,
      lasts: list === 'spans',
      isLog: list === 'logLines' || list === 'warnings',
      category: data.categories[category],
      name: text(name),
      subject: text(subject),
      fields: text(fields),
      stack,
      mark: text(mark),
    }),
  ),
);
bars.forEach((bar, index) => bar.track.bars.push(Object.assign(bar, { index })));

const lengthOf = ({ start, end }) => end - start;
const longestFirst = (a, b) => lengthOf(b) - lengthOf(a) || a.start - b.start;
const isRun = (bar) => bar.lasts && ['scope', 'function', 'async'].includes(bar.category);

// Pairs of a name and a value. A text that was cut or left out may lack the name.
const fieldsOf = (bar) =>
  (bar.fields ? bar.fields.split('\n') : []).map((line) =>
    line.includes('\t') ? line.split('\t') : ['', line],
  );
const fieldsInLine = (bar) => bar.fields.replace(/\t/g, '=').replace(/\n/g, ' ');

function labelOf(bar) {
  if (bar.isLog) return bar.subject;
  const saysMore = isRun(bar) || !bar.lasts;
  return [bar.name, bar.subject, saysMore && fieldsInLine(bar)].filter(Boolean).join(' ');
}

// The calls and runs that a thread was in at a time, from the outermost.
const barsAt = (track, time) =>
  track.bars
    .filter((bar) => bar.lasts && bar.category !== 'async' && bar.start <= time && time <= bar.end)
    .sort(longestFirst);

// Each flow is its points in the order of time.
const flows = new Map();
for (const [flow, owner, time, id, isAsync] of data.points.kept) {
  entryOf(flows, flow, () => []).push({ flow, track: tracks[owner] || null, time, id, isAsync });
}
for (const points of flows.values()) points.sort((a, b) => a.time - b.time);

// A point belongs to its async run, or else to its own mark, or to the innermost run around it.
function barOfPoint(point) {
  const hasIt = (bar) =>
    bar.subject === `id ${point.id}` &&
    bar.start <= point.time &&
    point.time <= bar.end &&
    bar.lasts === Boolean(point.isAsync);
  if (point.bar === undefined) {
    const own = point.track ? point.track.bars : [];
    point.bar =
      (point.isAsync ? bars : own).find(hasIt) ||
      (point.track && !point.isAsync && barsAt(point.track, point.time).filter(isRun).pop()) ||
      null;
  }
  return point.bar;
}

const FLOWS_SHOWN = 20;

// The flows that have a point in a bar, or in a run within it; at most one more than FLOWS_SHOWN.
function flowsOf(bar) {
  const isAsync = bar.category === 'async' && bar.subject;
  const isIn = (point) =>
    bar.start <= point.time &&
    point.time <= bar.end &&
    (isAsync ? point.isAsync && bar.subject === `id ${point.id}` : point.track === bar.track);
  bar.flows =
    bar.flows ||
    (bar.lasts && !isRun(bar)
      ? []
      : [...flows.values()].filter((points) => points.some(isIn)).slice(0, FLOWS_SHOWN + 1));
  return bar.flows;
}

// The index of the first bar of a row that ends at or after `time`.
function firstEndingAfter(row, time) {
  let low = 0;
  for (let high = row.length; low < high;) {
    const middle = (low + high) >> 1;
    if (row[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
