// Draws the values over time: CPU, memory and counters.
/* global data, clamp, format, colour, drawLabel, view, GRAPH_LINE, graphs */
/* exported SLOT_NS, formatGraph, highestIn, valueAt, drawGraph */
'use strict';

const SLOT_NS = (data.duration + 1) / data.slots;
const CPU_WINDOW_NS = 40e6; // Samples come a few milliseconds apart, so less would only show them.

const formatGraph = ({ type }, value) =>
  type === 'cores'
    ? `${value.toFixed(2)} cores`
    : format[type === 'resident' ? 'bytes' : type](value);

// Turns the CPU time of each slot into the mean number of busy cores around it.
function coresOf(times) {
  const reach = Math.ceil(CPU_WINDOW_NS / SLOT_NS / 2);
  const sums = [0];
  for (const time of times) sums.push(sums[sums.length - 1] + time);
  return times.map((_, slot) => {
    const first = clamp(slot - reach, 0, times.length - 2 * reach - 1);
    const end = Math.min(times.length, first + 2 * reach + 1);
    return (sums[end] - sums[first]) / ((end - first) * SLOT_NS);
  });
}

for (const graph of graphs) {
  if (graph.type === 'cores') graph.values = coresOf(graph.values);
  const known = graph.values.filter((value) => value !== null);
  Object.assign(graph, { low: Math.min(0, ...known), high: Math.max(...known) });
}

// The highest value between two times, or null.
function highestIn(graph, from, to) {
  const values = graph.values
    .slice(Math.max(0, Math.floor(from / SLOT_NS)), Math.max(0, Math.floor(to / SLOT_NS) + 1))
    .filter((value) => value !== null);
  return values.length ? Math.max(...values) : null;
}

const valueAt = (graph, x) => highestIn(graph, view.timeAt(x), view.timeAt(x + 1));

function drawGraph(pen, graph, top) {
  const { low, high } = graph;
  const y = (value) =>
    top + GRAPH_LINE - 3 - ((value - low) / (high - low || 1)) * (GRAPH_LINE - 6);
  let before = null;
  for (let x = view.gutter; x < view.width; x++) {
    const value = valueAt(graph, x);
    if (value === null) continue;
    const now = y(value);
    if (before === null) before = now;
    pen.fillStyle = colour('wash');
    pen.fillRect(x, now, 1, y(low) - now);
    pen.fillStyle = colour('accent');
    pen.fillRect(x, Math.min(now, before), 1, Math.abs(now - before) + 1);
    before = now;
  }
  drawLabel(pen, graph.name, 4, top + 9, view.gutter - 10);
  if (high >= low)
    drawLabel(pen, `up to ${formatGraph(graph, high)}`, 4, top + 21, view.gutter - 10, 'quiet');
}
