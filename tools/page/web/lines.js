// The lines of the timeline: graphs, then processes and threads in the order of the process tree,
// and below each unfolded thread its bars by depth.
/* global data, text, remembered, entryOf, state, processes, tracks, isRun */
/* exported LINE, GRAPH_LINE, DEPTH_MAX, byStart, graphs, isUnfolded, unfolding, lines, lineOf */
'use strict';

const LINE = 17;
const GRAPH_LINE = 30;
const DEPTH_MAX = 64;
const UNFOLDED_MAX = 8; // With more threads than this, they start as one line each.

const byStart = (a, b) => a.start - b.start || b.end - a.end;

// Puts each span in the row below those that are still open at its middle. The middle, because a
// duration and a time stamp come from different readings of the clock.
function stackSpans(spans) {
  const rows = [];
  const open = [];
  for (const span of spans.sort(byStart)) {
    while (open.length && open[open.length - 1].end <= (span.start + span.end) / 2) open.pop();
    if (open.length < DEPTH_MAX) (rows[open.length] = rows[open.length] || []).push(span);
    open.push(span);
  }
  return rows;
}

// Async runs need not nest, so each takes the first row that is free at its start.
function packSpans(spans) {
  const rows = [];
  for (const span of spans.sort(byStart)) {
    const free = rows.find((row) => row[row.length - 1].end <= span.start);
    if (free) free.push(span);
    else if (rows.length < DEPTH_MAX) rows.push([span]);
  }
  return rows;
}

function arrangeBars(track) {
  const where = (test) => track.bars.filter(test).sort(byStart);
  const named = (name, rows) =>
    rows.filter((row) => row.length).map((row, i) => ({ name: i ? '' : name, bars: row }));
  track.rows = [
    ...named('', stackSpans(where((bar) => bar.lasts && bar.category !== 'async'))),
    ...named('async', packSpans(where((bar) => bar.category === 'async'))),
    ...named('events', [where((bar) => !bar.lasts && !bar.isLog)]),
    ...named('log', [where((bar) => bar.isLog)]),
  ];
  for (const row of track.rows) for (const bar of row.bars) bar.row = row;
  // A thread's own line shows where it was held up: calls, but not the scopes around them.
  track.calls = stackSpans(where((bar) => bar.lasts && !isRun(bar)))[0] || [];
  track.instants = where((bar) => !bar.lasts);
}
tracks.forEach(arrangeBars);

// A process with one thread is one line, and the threads of the only process need no heading.
function linesOfProcess(process, depth) {
  const own = [...process.tracks].sort(
    (a, b) => (b.tid === process.pid) - (a.tid === process.pid) || a.tid - b.tid,
  );
  if (own.length === 1 && processes.length > 1) return [{ who: process, track: own[0], depth }];
  const heading =
    own.length && processes.length === 1 ? [] : [{ who: process, track: null, depth }];
  return [
    ...heading,
    ...own.map((track) => ({ who: track, track, depth: depth + heading.length })),
  ];
}

function inTreeOrder() {
  const latest = new Map();
  const children = new Map([[undefined, []]]);
  for (const process of processes) {
    entryOf(children, latest.get(process.parentPid), () => []).push(process);
    latest.set(process.pid, process);
  }
  const visit = (depth) => (process) => [
    ...linesOfProcess(process, depth),
    ...(children.get(process) || []).flatMap(visit(depth + 1)),
  ];
  return children.get(undefined).flatMap(visit(0));
}

const graphs = data.graphs.map((graph, index) => ({
  ...graph,
  kind: 'graph',
  index,
  name: text(graph.name),
}));
const namedLines = inTreeOrder();

// The state lists the threads that are not as they start.
const flipped = remembered(
  () => state.get('flip'),
  () => new Set(state.get('flip').split('.').filter(Boolean)),
);
const isUnfolded = (track) => tracks.length <= UNFOLDED_MAX !== flipped().has(String(track.index));

// The changes of state that fold or unfold threads.
function unfolding(wanted, ...some) {
  const flips = new Set(flipped());
  for (const track of new Set(some)) {
    if (isUnfolded(track) !== wanted && !flips.delete(String(track.index))) flips.add(track.index);
  }
  return { flip: [...flips].join('.') };
}

// Each has its `top` and `height`, and a `graph`; or `who` it names; or a `row` of a `track`.
const lines = remembered(
  () => state.get('flip'),
  () => {
    const graphLines = (isResident) =>
      graphs.filter(({ type }) => (type === 'resident') === isResident).map((graph) => ({ graph }));
    const rowLines = ({ track, depth }) =>
      track && isUnfolded(track) ? track.rows.map((row) => ({ track, row, depth })) : [];
    let top = 0;
    return [
      ...graphLines(false),
      ...namedLines.flatMap((line) => [line, ...rowLines(line)]),
      ...graphLines(true),
    ].map((line) => {
      const height = line.graph ? GRAPH_LINE : LINE;
      top += height;
      return { ...line, top: top - height, height };
    });
  },
);

// The line that shows a bar, a track, a process or a graph; or undefined.
function lineOf(item) {
  const find = (test) => lines().find(test);
  if (item.kind === 'bar')
    return (item.row && find(({ row }) => row === item.row)) || lineOf(item.track);
  return (
    find(({ graph, who, track }) => [graph, who, track].includes(item)) ||
    find(({ track }) => track && track.process === item)
  );
}
