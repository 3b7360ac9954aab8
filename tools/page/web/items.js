// The item is the one thing whose details are shown: a bar, thread, process, graph, frame or row.
// This finds it from the address, and says where on the timeline it leads.
/* global data, remembered, state, asTimes, ANYONE, processes, tracks, ownerOf, bars, longestFirst,
   isRun, fieldsOf, SELECTION_KEYS, selection, selecting, allFrames, WEIGHTS, sections, timesOfRun,
   view, graphs, unfolding */
/* exported addressOf, currentItem, barOfCall, BAR_TESTS, barTestOf, itemBars, currentMark,
   visiting, visit, ranging */
'use strict';

const ITEM_LISTS = new Map([
  ['bar', bars],
  ['thread', tracks],
  ['process', processes],
  ['graph', graphs],
  ['frame', WEIGHTS.length ? allFrames : []],
  ...sections.map(({ name, rows }) => [`row.${name}`, rows]),
]);

const addressOf = (item) =>
  `${item.kind}.${item.section ? `${item.section.name}.` : ''}${item.index}`;

const currentItem = remembered(
  () => state.get('item'),
  () => {
    const [, list, index] = /^(.*)\.(\d+)$/.exec(state.get('item')) || [];
    return (ITEM_LISTS.get(list) || [])[Number(index)] || null;
  },
);

const isOfWaiter = ({ owner, cells: { stack } }, bar) =>
  [ANYONE, bar.track.index].includes(owner) && (!stack || stack.stack === bar.stack);

// A wait with no address is known by its call.
const isWaitOf =
  (category) =>
    ({ cells }, bar) =>
      bar.category === category &&
    (bar.subject || bar.name) === cells.name &&
    bar.track.process.pid === cells.pid &&
    (Boolean(bar.mark) || cells.waiters.table.rows.some((waiter) => isOfWaiter(waiter, bar)));
const isBlockedIn = ({ owner, cells }, bar) =>
  bar.track.index === owner && bar.mark === 'unfinished' && bar.name === cells.call;
const barOfCall = (row) =>
  row.owner >= 0 && tracks[row.owner].bars.find((bar) => isBlockedIn(row, bar));
const isInGroup = ({ group }, bar) =>
  !group ||
  fieldsOf(bar).some(
    ([name, value]) => name === data.groupedBy && [group, JSON.stringify(group)].includes(value),
  );
const isOnFile = (path, bar) => ['file', 'socket'].includes(bar.category) && bar.subject === path;

// Whether a bar is one of those that a row sums up.
const BAR_TESTS = {
  deadlocks: (row, bar) => row.cells.threads.table.rows.some((call) => isBlockedIn(call, bar)),
  blocked: isBlockedIn,
  files: ({ cells }, bar) => isOnFile(cells.path, bar),
  peers: ({ cells }, bar) => isOnFile(cells.peer, bar),
  descriptors: ({ cells, owner }, bar) =>
    isOnFile(cells.path, bar) && bar.track.process === ownerOf(owner),
  failures: ({ cells }, bar) =>
    bar.subject === cells.path && bar.fields.includes(`error\t${cells.error}`),
  locks: isWaitOf('lock'),
  idle: isWaitOf('idle'),
  scopes: ({ cells }, bar) => isRun(bar) && bar.name === cells.name && isInGroup(cells, bar),
  slowest: (row, bar) =>
    bar.track.index === row.owner &&
    isRun(bar) &&
    bar.name === row.cells.name &&
    bar.start === Math.max(0, timesOfRun(row).start),
  logs: ({ cells }, bar) => bar.isLog && bar.fields.endsWith(`source\t${cells.file}:${cells.line}`),
  // A libc call's bar has no provider in its name.
  events: ({ cells }, bar) =>
    [bar.name, `${bar.name}_begin`, `${bar.name}_end`].includes(cells.name) ||
    (cells.name.startsWith('libc_') && !isRun(bar) && cells.name.endsWith(`:${bar.name}`)),
  messages: (row, bar) => bar === row.bar,
};

const barTestOf = (item) =>
  item && item.kind === 'row' && !data.diff && BAR_TESTS[item.section.name];

// Those of a row that are in the selection: the longest first, or else the earliest.
function barsOfRow(row, chosen = selection()) {
  const test = barTestOf(row);
  return !test ? [] : bars.filter((bar) => test(row, bar) && chosen.hasBar(bar)).sort(longestFirst);
}

const itemBars = remembered(
  () => state.signature('item', ...SELECTION_KEYS),
  () => barsOfRow(currentItem()),
);

const graphOfRow = ({ section, cells }) =>
  section.name === 'counters' &&
  graphs.find(({ type, name }) => type === 'real' && name === cells.name);

// What the timeline marks for an item, or null.
function markOf(item, itsBars) {
  if (!item || item.kind === 'frame') return null;
  return item.kind !== 'row'
    ? item
    : itsBars[0] || graphOfRow(item) || ownerOf(item.owner === null ? ANYONE : item.owner);
}

const currentMark = () => markOf(currentItem(), itemBars());

// A twentieth of the time, around a graph's highest value.
function aroundPeak({ values }) {
  const at =
    (values.indexOf(Math.max(...values.filter((value) => value !== null))) + 0.5) / data.slots;
  return { start: (at - 0.02) * data.duration, end: (at + 0.02) * data.duration };
}

// The changes of state that make something the item, and bring it into view.
function visiting(item, chosen = selection()) {
  const mark = markOf(item, barsOfRow(item, chosen));
  const name = item.section && item.section.name;
  const times =
    name === 'slowest' ? timesOfRun(item) : mark && mark.kind === 'graph' ? aroundPeak(mark) : mark;
  return {
    item: addressOf(item),
    ...(times && view.fitting(times)),
    ...(mark && mark.kind === 'bar' && unfolding(true, mark.track)),
    ...(mark && ['processes', 'threads'].includes(name) && selecting(mark)),
  };
}

const visit = (item) => state.go(visiting(item));

// The changes of state that select the time of a bar or a life, and fit it.
const ranging = (times) => ({ range: asTimes(times.start, times.end), ...view.fitting(times) });
