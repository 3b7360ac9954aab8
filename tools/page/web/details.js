// The panel of details: all that the page knows of the item, and where to go from there.
// Each function here gives the item's kind, its title, and then the panel's blocks.
/* global byId, data, element, button, refill, format, state, SELECTION_KEYS, selection, WHOLE,
   currentItem, visiting, block, remark, facts, actions, SLOT_NS, formatGraph, highestIn,
   barDetails, whoDetails, rowDetails, frameDetails */
/* exported startDetails */
'use strict';

function graphDetails(graph) {
  const highest = ([from, to]) => {
    const value = highestIn(graph, from, to);
    return value === null ? '' : formatGraph(graph, value);
  };
  return [
    'Graph',
    graph.name,
    actions(['Go to its peak', visiting(graph)]),
    facts([
      ['Highest', highest(WHOLE)],
      selection().range && ['In the range', highest(selection().range)],
    ]),
    remark(`It has one value for each ${format.time(SLOT_NS)}, and is for all threads.`),
  ];
}

const MOUSE = [
  ['Drag', 'Select a range'],
  ['Name', 'Select a thread or process'],
  ['Double-click', 'Fit a bar'],
  ['Ctrl+wheel', 'Zoom'],
  ['Shift+wheel', 'Move'],
];
const KEYS = [
  ['Tab', 'Next part of the page'],
  ['\u2190 \u2191 \u2192 \u2193', 'Move among names, bars, frames and rows'],
  ['Enter', 'Select, zoom, or find the next'],
  ['d', 'Go to the details, and back'],
  ['Esc', 'Close them; then clear the selection'],
];
const TIMELINE_KEYS = [
  ['/', 'Find in the timeline'],
  ['\u2190 \u2192 on a name', 'Fold and unfold'],
  ['+ \u2212 0', 'Zoom in, out, and to all'],
  ['Shift+\u2190 \u2192', 'Move in time'],
  ['r', 'Select the time in view'],
];

function helpDetails() {
  const keys = data.diff ? KEYS : [...KEYS, ...TIMELINE_KEYS];
  const command = element('p', 'subject', `ctftrace report ${selection().flags()} DIR`);
  const wider = selection().track && remark('That covers the whole process.');
  return [
    'Details',
    '',
    remark(`Click ${data.diff ? '' : 'a bar, a name, '}a frame or a row to read it here.`),
    !selection().isAll && block('For every column of this selection', command, wider),
    !data.diff && block('Mouse', facts(MOUSE)),
    block('Keys', facts(keys.map(([key, does]) => [element('kbd', '', key), does]))),
  ];
}

const DETAILS = {
  bar: barDetails,
  thread: whoDetails,
  process: whoDetails,
  row: rowDetails,
  frame: frameDetails,
  graph: graphDetails,
};

function startDetails() {
  const panel = byId('details');
  state.watch(['item', 'weight', 'widths', ...SELECTION_KEYS], () => {
    const item = currentItem();
    const [kind, title, ...rest] = item ? DETAILS[item.kind](item) : helpDetails();
    const close = item && button('close', () => state.go({ item: null }), '\u00d7');
    if (close) close.setAttribute('aria-label', 'Close the details');
    panel.classList.toggle('help', !item);
    const top = element('div', 'bar', element('h3', '', kind), close);
    refill(panel, top, title && element('h2', '', title), ...rest);
  });
  state.watch(['item'], () => panel.scrollTo(0, 0));
}
