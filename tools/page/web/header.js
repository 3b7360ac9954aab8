// The top of the page: what it covers, its totals, and what must be read first.
/* global byId, data, text, element, titled, refill, joined, format, cutMiddle, state, NO_SELECTION,
   EVERYTHING, rowsOf, barOfCall, visiting, link */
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
  const toTotal = ([name, value]) =>
    element('div', '', element('dt', '', name), element('dd', '', value));
  document.title = `${title} - ctftrace`;
  titled(byId('title'), title).textContent = cutMiddle(title, 160);
  refill(byId('recorded'), ...words.filter(Boolean).flatMap((each, i) => [i && ' \u00b7 ', each]));
  refill(byId('totals'), ...totals.filter(Boolean).map(toTotal));
}

// `show` leads to more, if there is any.
function addAlert(className, title, words, show) {
  const heading = element('b', '', `${title} `);
  byId('alerts').append(element('p', className, heading, words, ' ', show && link('Show', show)));
}

const showTab = (tab) => () => state.go({ tab });

// A report

function alertOfRows(tab, rows, title, describe) {
  for (const row of rows.slice(0, ALERTS_MOST)) {
    const show = () => state.go({ ...NO_SELECTION, tab, ...visiting(row, EVERYTHING) });
    addAlert('trouble', title, describe(row.cells), show);
  }
  const more = rows.length - ALERTS_MOST;
  if (more > 0) addAlert('trouble', title, `and ${format.count(more)} more.`, showTab(tab));
}

function describeCall({ thread, tid, call, object, wait_ns: time, held_by: holder }) {
  const what = joined(' on ', call, object);
  const held = holder ? `, held by ${holder}` : '';
  return `${thread} ${tid} has been in ${what} for ${format.time(time)}${held}.`;
}

function writeReportAlerts() {
  const isStuck = (row) =>
    row.cells.wait_ns >= STUCK_NS && (barOfCall(row) || {}).category !== 'idle';
  const deadlocks = rowsOf('deadlocks');
  const stuck = deadlocks.length ? [] : rowsOf('blocked').filter(isStuck);
  const crashed = rowsOf('processes').filter(({ cells }) => cells.crashed_in || cells.open_scopes);
  alertOfRows('deadlocks', deadlocks, 'Deadlock:', ({ cycle }) => `${cycle}.`);
  alertOfRows('blocked', stuck, 'Blocked:', describeCall);
  alertOfRows('processes', crashed, 'Crash:', ({ pid, status }) => `process ${pid}, ${status}.`);
  const [doubt, ...others] = data.notes.filter(({ inexact }) => inexact);
  const more = others.length > 0 && `And ${format.some(others.length, 'more such note')}.`;
  if (doubt) addAlert('', 'Inexact:', joined(' ', doubt.text, more), more && showTab('notes'));
}

function reportTotals() {
  const bytes = (value) => (value === null ? 'unknown' : format.bytes(value));
  const how = data.estimated ? ', estimated' : '';
  const whole = data.wholeFor
    ? ['With no event missing', `the last ${format.time(data.wholeFor)}`]
    : ['Events missing', 'up to its end'];
  const heap = [
    [`Allocations${how}`, format.count(data.allocations)],
    [`Peak heap${how}`, bytes(data.peak)],
    [`Never freed${how}`, bytes(data.leaked)],
  ];
  return [
    ['Covers', format.time(data.duration)],
    data.wholeFor !== data.duration && whole,
    ['Processes', format.count(data.processesSeen)],
    ['Events', format.count(data.events)],
    ...(data.allocations ? heap : []),
  ];
}

function writeReportHeader() {
  const bold = (words) => words && element('b', '', words);
  const at = (time) => format.moment(time, data.duration / 1000 || 1);
  const part = data.isCut && `Only from ${at(0)} to ${at(data.duration)} of the trace`;
  const words = [bold(causeOf(data)), dayAndTime(data.begin), bold(part)];
  writeHeading(text(data.title), words, reportTotals());
  writeReportAlerts();
}

// A comparison

function writeDiffAlerts({ over, limit, gate, compared, changes, unsure, not_compared: refused }) {
  const fail = (why) => addAlert('trouble', 'The gate fails:', why);
  if (over) fail(`${format.some(over, 'figure')} grew by more than ${format.real(limit)}%.`);
  if (gate === 'unknown') fail('a figure could not be compared.');
  if (!compared) addAlert('', 'Nothing', 'could be compared.');
  else if (!changes) addAlert('', 'No change', 'is large enough to count, of what was compared.');
  for (const [figure, [before, after, noise, , type]] of Object.entries(unsure)) {
    const [from, to, least] = [before, after, noise].map(format[type]);
    const went = `the sum of ${figure} went from ${from} to ${to}`;
    addAlert('', 'Not sure:', `${went}, but with so few samples a change counts from ${least}.`);
  }
  const count = new Set(refused.map(({ figure }) => figure)).size;
  const which = `${format.some(count, 'figure')}, in some rows or in all.`;
  if (count) addAlert('', 'Not compared:', which, showTab('notes'));
}

function writeDiffHeader() {
  const { diff } = data;
  const side = (name) =>
    joined(', ', `${name}: ${dayAndTime(diff[name].begin)}`, causeOf(diff[name]));
  const totals = [
    ['Old', format.time(diff.old.duration_ns)],
    ['New', format.time(diff.new.duration_ns)],
    ['Changes', format.count(diff.changes)],
    diff.gate && ['Gate', diff.gate === 'passed' ? 'passed' : 'failed'],
  ];
  writeHeading(`${diff.old.path} \u2192 ${diff.new.path}`, ['old', 'new'].map(side), totals);
  writeDiffAlerts(diff);
}
