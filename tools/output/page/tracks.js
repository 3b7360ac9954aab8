// The timeline's model: threads in the order of the process tree, and their spans by depth.
/* global data, text */
/* exported buildTracks, firstEndingAfter */
'use strict';

const DEPTH_MAX = 32;
const UNFOLDED_MAX = 8; // With more threads than this, they start as one row each.

function toSpan([, start, duration, category, name, subject]) {
  return {
    start,
    end: start + duration,
    category: data.categories[category],
    name: text(name),
    subject: text(subject),
  };
}

// Puts each span in the row below those that are still open at its middle. The middle, because a
// duration and a time stamp come from different readings of the clock.
function stackSpans(spans) {
  const rows = [];
  const open = [];
  spans.sort((a, b) => a.start - b.start || b.end - a.end);
  for (const span of spans) {
    while (open.length && open[open.length - 1].end <= (span.start + span.end) / 2) open.pop();
    if (open.length < DEPTH_MAX) (rows[open.length] = rows[open.length] || []).push(span);
    open.push(span);
  }
  return rows;
}

// Async runs need not nest, so each takes the first row that is free at its start.
function packSpans(spans) {
  const rows = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const free = rows.find((row) => row[row.length - 1].end <= span.start);
    if (free) free.push(span);
    else if (rows.length < DEPTH_MAX) rows.push([span]);
  }
  return rows;
}

// Children follow their parent, and each process's main thread leads its others.
function inTreeOrder(tracks) {
  const processes = new Map();
  for (const track of [...tracks].sort((a, b) => a.process - b.process || a.start - b.start)) {
    if (!processes.has(track.process)) processes.set(track.process, { tracks: [], children: [] });
    processes.get(track.process).tracks[track.tid === track.pid ? 'unshift' : 'push'](track);
  }
  const roots = [];
  const byPid = new Map();
  for (const process of processes.values()) {
    const parent = byPid.get(process.tracks[0].parent);
    (parent ? parent.children : roots).push(process);
    byPid.set(process.tracks[0].pid, process);
  }
  const visit = (depth) => (process) => {
    process.tracks.forEach((track, i) => {
      Object.assign(track, { depth: depth + (i > 0), leads: !i });
    });
    return process.tracks.concat(process.children.flatMap(visit(depth + 1)));
  };
  return roots.flatMap(visit(0));
}

function buildTracks() {
  const tracks = data.tracks.map((track) => Object.assign({}, track, {
    name: text(track.name), command: text(track.command), spans: [], instants: [],
  }));
  for (const span of data.spans) tracks[span[0]].spans.push(toSpan(span));
  for (const instant of data.instants) tracks[instant[0]].instants.push(toSpan(instant));
  for (const track of tracks) {
    track.rows = stackSpans(track.spans.filter((span) => span.category !== 'async'))
      .concat(packSpans(track.spans.filter((span) => span.category === 'async')));
    track.instants.sort((a, b) => a.start - b.start);
    // The folded row shows where the thread was held up: calls, but not the scopes around them.
    track.calls = stackSpans(track.spans.filter(
      (span) => !['scope', 'function', 'async'].includes(span.category)))[0] || [];
    track.unfolded = tracks.length <= UNFOLDED_MAX;
  }
  return inTreeOrder(tracks);
}

// The index of the first span of a row that ends at or after `time`.
function firstEndingAfter(row, time) {
  let low = 0;
  for (let high = row.length; low < high;) {
    const middle = (low + high) >> 1;
    if (row[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
