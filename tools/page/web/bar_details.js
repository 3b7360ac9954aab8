// The details of a call, a run or an event.
/* global data, element, format, processes, lengthOf, isRun, fieldsOf, labelOf, barsAt, barOfPoint,
   FLOWS_SHOWN, flowsOf, selecting, rowsOf, BAR_TESTS, visit, ranging, block, remark, facts,
   actions, linkTo, ranking, barRanking, stackList, innerRanking */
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

function flowBlocks(bar) {
  const all = flowsOf(bar);
  return [
    ...all.slice(0, FLOWS_SHOWN).map((points) =>
      block(
        `Flow ${points[0].id}`,
        ranking(
          points.slice(0, 30).map((point) => {
            const at = barOfPoint(point);
            const side =
              !at || !point.isAsync ? '' : point.time === at.start ? 'begin of ' : 'end of ';
            return [
              format.moment(point.time, 1000),
              at ? side + labelOf(at) : '(left out)',
              point.track && point.track.label,
              at && (() => visit(at)),
            ];
          }),
          30,
          points.length,
        ),
      ),
    ),
    all.length > FLOWS_SHOWN && remark(`These are only its first ${FLOWS_SHOWN} flows.`),
  ];
}

function barDetails(bar) {
  const { track } = bar;
  const slow = isRun(bar) && rowsOf('slowest').find((row) => BAR_TESTS.slowest(row, bar));
  const around =
    bar.category === 'async'
      ? []
      : barsAt(track, (bar.start + bar.end) / 2).filter(
        (other) => other !== bar && lengthOf(other) >= lengthOf(bar),
      );
  const inside =
    !isRun(bar) || bar.category === 'async'
      ? []
      : track.bars.filter(
        (other) =>
          other !== bar &&
            other.category !== 'async' &&
            other.start >= bar.start &&
            other.end <= bar.end &&
            !around.includes(other),
      );
  const isCut = data.isCut && bar.lasts && (bar.start <= 0 || bar.end >= data.duration);
  return [
    bar.isLog
      ? `Log line: ${bar.mark}`
      : bar.lasts && !isRun(bar)
        ? `Call: ${bar.category}`
        : bar.category,
    bar.name,
    bar.subject && element('p', 'subject', bar.subject),
    bar.lasts &&
      actions(
        ['Select its time', { ...ranging(bar), process: null, thread: null }],
        ['Its time and thread', { ...ranging(bar), ...selecting(track) }],
      ),
    facts([
      bar.lasts && ['Duration', exactTime(lengthOf(bar))],
      [bar.lasts ? 'Start' : 'At', format.moment(bar.start)],
      bar.lasts && [bar.mark ? 'Last seen' : 'End', format.moment(bar.end)],
      ['Clock', clockAt(bar.start)],
      ['Thread', linkTo(track)],
      processes.length > 1 && ['Process', linkTo(track.process)],
    ]),
    bar.mark === 'unfinished' && remark('It had not ended when the trace did.'),
    isCut && remark('This is only its part within --begin and --end.'),
    block('Fields', facts(fieldsOf(bar))),
    holderBlock(bar),
    slow && slow.cells.parts && block('Where its time went', innerRanking(slow.cells.parts.table)),
    ...flowBlocks(bar),
    block(
      'It holds',
      barRanking(
        inside.sort((a, b) => lengthOf(b) - lengthOf(a)),
        track,
      ),
    ),
    block('Within', barRanking(around.reverse(), track)),
    bar.stack !== null && block('Stack', stackList(bar.stack)),
  ];
}
