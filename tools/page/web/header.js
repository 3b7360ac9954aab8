// The top of the page: what it covers, its totals, and what must be read first.
/* global byId, data, text, element, titled, refill, format, cutMiddle, state, NO_SELECTION, rowsOf,
   barOfCall, visiting, link */
/* exported writeReportHeader, writeDiffHeader */
'use strict';

const ALERTS_MOST = 3; // Of each kind.
const STUCK_NS = 1e9; // As in blocked_shows_trouble().

const dayAndTime = (time) => `${time.slice(0, 23).replace('T', ' ')} UTC`;

function causeOf({ snapshots, snapshot_cause: cause }) {
  return snapshots > 1
    ? `${snapshots} snapshots, the last on ${cause}`
    : snapshots > 0 && `Snapshot on ${cause}`;
}

function writeHeading(title, words, totals) {
  document.title = `${title} - ctftrace`;
  titled(byId('title'), title).textContent = cutMiddle(title, 160);
  refill(
    byId('recorded'),
    ...words.filter(Boolean).flatMap((each, i) => [i > 0 && ' \u00b7 ', each]),
  );
  byId('totals').append(
    ...totals
      .filter(Boolean)
      .map(([name, value]) =>
        element('div', '', element('dt', '', name), element('dd', '', value)),
      ),
  );
}

function addAlert(className, title, words, changes) {
  byId('alerts').append(
    element(
      'p',
      className,
      element('b', '', `${title} `),
      words,
      ' ',
      changes && link('Show', () => state.go(changes())),
    ),
  );
}

// Each leads to its row.
function alertOfRows(name, rows, title, describe) {
  for (const row of rows.slice(0, ALERTS_MOST)) {
    addAlert('trouble', title, describe(row.cells), () => ({
      ...NO_SELECTION,
      tab: name,
      ...visiting(row),
    }));
  }
  if (rows.length > ALERTS_MOST) {
    addAlert('trouble', title, `and ${format.count(rows.length - ALERTS_MOST)} more.`, () => ({
      tab: name,
    }));
  }
}

function writeReportHeader() {
  const bytes = (value) => (value === null ? 'unknown' : format.bytes(value));
  const how = data.estimated ? ', estimated' : '';
  const [from, to] = [0, data.duration].map((time) =>
    format.moment(time, data.duration / 1000 || 1),
  );
  writeHeading(
    text(data.title),
    [
      causeOf(data) && element('b', '', causeOf(data)),
      dayAndTime(data.begin),
      data.isCut && element('b', '', `Only from ${from} to ${to} of the trace`),
    ],
    [
      ['Covers', format.time(data.duration)],
      data.wholeFor !== data.duration && [
        'With no event missing',
        data.wholeFor ? `the last ${format.time(data.wholeFor)}` : 'not to its end',
      ],
      ['Processes', format.count(data.processesSeen)],
      ['Events', format.count(data.events)],
      ...(data.allocations
        ? [
          [`Allocations${how}`, format.count(data.allocations)],
          [`Peak heap${how}`, bytes(data.peak)],
          [`Never freed${how}`, bytes(data.leaked)],
        ]
        : []),
    ],
  );
  alertOfRows('deadlocks', rowsOf('deadlocks'), 'Deadlock:', (cells) => `${cells.cycle}.`);
  if (data.hangs && !rowsOf('deadlocks').length) {
    const stuck = rowsOf('blocked').filter(
      (row) => row.cells.wait_ns >= STUCK_NS && (barOfCall(row) || {}).category !== 'idle',
    );
    alertOfRows(
      'blocked',
      stuck,
      'Blocked:',
      (cells) =>
        `${cells.thread} ${cells.tid} has been in ${cells.call}` +
        `${cells.object ? ` on ${cells.object}` : ''} for ${format.time(cells.wait_ns)}` +
        `${cells.held_by ? `, held by ${cells.held_by}` : ''}.`,
    );
  }
  alertOfRows(
    'processes',
    rowsOf('processes').filter(({ cells }) => cells.crashed_in),
    'Crash:',
    (cells) => `process ${cells.pid} ended by ${cells.status}.`,
  );
  const [doubt, ...more] = data.notes.filter(({ inexact }) => inexact);
  if (doubt && !more.length) addAlert('', 'Inexact:', doubt.text);
  if (more.length)
    addAlert(
      '',
      'Inexact:',
      `${doubt.text} And ${format.some(more.length, 'more such note')}.`,
      () => ({ tab: 'notes' }),
    );
}

function writeDiffHeader() {
  const { diff } = data;
  const side = (name) =>
    [`${name}: ${dayAndTime(diff[name].begin)}`, causeOf(diff[name])].filter(Boolean).join(', ');
  writeHeading(
    `${diff.old.path} \u2192 ${diff.new.path}`,
    [side('old'), side('new')],
    [
      ['Old', format.time(diff.old.duration_ns)],
      ['New', format.time(diff.new.duration_ns)],
      ['Changes', format.count(diff.changes)],
      diff.gate && ['Gate', diff.gate === 'passed' ? 'passed' : 'failed'],
    ],
  );
  if (diff.over)
    addAlert(
      'trouble',
      'The gate fails:',
      `${format.some(diff.over, 'figure')} grew by more than ${format.real(diff.limit)}%.`,
    );
  if (diff.gate === 'unknown')
    addAlert('trouble', 'The gate fails:', 'a figure could not be compared.');
  if (!diff.changes) addAlert('', 'No change', 'is large enough to count, of what was compared.');
  for (const [before, after, noise, , type, figure] of diff.unsure) {
    addAlert(
      '',
      'Not sure:',
      `the sum of ${text(figure)} went from ${format[type](before)} to ` +
        `${format[type](after)}, but with so few samples a change counts from ` +
        `${format[type](noise)}.`,
    );
  }
  if (diff.not_compared.length) {
    const count = new Set(diff.not_compared.map(({ figure }) => figure)).size;
    addAlert(
      '',
      'Not compared:',
      `${format.some(count, 'figure')}, in some rows or in all.`,
      () => ({ tab: 'notes' }),
    );
  }
}
