// The details of a call, a run or an event.
/* global data, element, joined, format, processes, lengthOf, longestFirst, isRun, fieldsOf,
   labelOf, barsAt, barOfPoint, FLOWS_SHOWN, flowsOf, selecting, rowsOf, BAR_TESTS, visit, ranging,
   block, remark, facts, actions, linkTo, ranking, barRanking, stackList, innerRanking */
/* exported barDetails */
'use strict';

const exactTime = (ns) =>
  ns < 1000 ? format.time(ns) : `${format.time(ns)} (${format.count(ns)} ns)`;

// The time of day, in UTC.
function clockAt(time) {
  const ns = Number(data.begin.slice(20, 29)) + time;
  const second = new Date(Date.parse(`${data.begin.slice(0, 19)}Z`) + 1000 * Math.floor(ns / 1e9));
  return `${second.toISOString().slice(11, 19)}.${String(ns % 1e9).padStart(9, '0')} UTC`;
}

// A wait for a lock names the thread that held it as the wait began.
function holderBlock(bar) {
  const [, tid] =
    (bar.category === 'lock' && fieldsOf(bar).find(([name]) => name === 'holder')) || [];
  const holder = bar.track.process.tracks.find(
    (track) => track.tid === Number(tid) && track.start <= bar.start && bar.start <= track.end,
  );
  return (
    holder &&
    block('Held at first by', linkTo(holder), barRanking(barsAt(holder, bar.start), holder))
  );
}

function pointEntry(point) {
  const bar = barOfPoint(point);
  const side = bar && point.isAsync && (point.time === bar.start ? 'begin of' : 'end of');
  return {
    figure: format.moment(point.time, 1000),
    label: bar ? joined(' ', side, labelOf(bar)) : '(left out)',
    second: point.track && point.track.label,
    act: bar && (() => visit(bar)),
  };
}

function flowBlocks(bar) {
  const all = flowsOf(bar);
  const toBlock = (points) => block(`Flow ${points[0].id}`, ranking(points, pointEntry, 30));
  const more = all.length > FLOWS_SHOWN && `These are only its first ${FLOWS_SHOWN} flows.`;
  return [...all.slice(0, FLOWS_SHOWN).map(toBlock), remark(more)];
}

// The bars within it and around it. An async run does not nest, so it has neither.
function nestingBlocks(bar) {
  if (bar.category === 'async') return [];
  const { track, start, end } = bar;
  const isAround = (other) => other !== bar && lengthOf(other) >= lengthOf(bar);
  const isInside = (other) =>
    other.start >= start && other.end <= end && lengthOf(other) < lengthOf(bar);
  const inside = track.bars.filter((other) => isInside(other) && other.category !== 'async');
  const around = barsAt(track, (start + end) / 2).filter(isAround);
  return [
    block('It holds', barRanking(inside.sort(longestFirst), track)),
    block('Within', barRanking(around.reverse(), track)),
  ];
}

function kindOf(bar) {
  if (bar.isLog) return `Log line: ${bar.mark}`;
  return bar.lasts && !isRun(bar) ? `Call: ${bar.category}` : bar.category;
}

function barDetails(bar) {
  const { track } = bar;
  const slow = isRun(bar) && rowsOf('slowest').find((row) => BAR_TESTS.slowest(row, bar));
  const hasLength = bar.lasts && bar.mark !== 'end may be lost';
  const isCut = data.isCut && bar.lasts && (bar.start <= 0 || bar.end >= data.duration);
  return [
    kindOf(bar),
    bar.name,
    bar.subject && element('p', 'subject', bar.subject),
    hasLength &&
      actions(
        ['Select its time', { ...ranging(bar), process: null, thread: null }],
        ['Its time and thread', { ...ranging(bar), ...selecting(track) }],
      ),
    facts([
      hasLength && ['Duration', exactTime(lengthOf(bar))],
      [bar.lasts ? 'Start' : 'At', format.moment(bar.start)],
      hasLength && [bar.mark ? 'Last seen' : 'End', format.moment(bar.end)],
      ['Clock', clockAt(bar.start)],
      ['Thread', linkTo(track)],
      processes.length > 1 && ['Process', linkTo(track.process)],
    ]),
    bar.mark === 'unfinished' && remark('It had not ended when the trace did.'),
    bar.lasts && !hasLength && remark('Its end is not in the trace, and may be in a gap.'),
    isCut && remark('This is only its part within --begin and --end.'),
    block('Fields', facts(fieldsOf(bar))),
    holderBlock(bar),
    slow && slow.cells.parts && block('Where its time went', innerRanking(slow.cells.parts.table)),
    ...flowBlocks(bar),
    ...nestingBlocks(bar),
    bar.stack !== null && block('Stack', stackList(bar.stack)),
  ];
}
