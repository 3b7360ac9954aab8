// Each table as the selection leaves it: { columns, rows, notes }. Such a row has the figures of
// the selection in its cells, and the row of the whole as its `source`.
/* global data, remembered, entryOf, format, ownerOf, selectionSignature, selection, Figure,
   allFrames, callersOf, WEIGHTS, weigh, isMeasure, sections, frameName, timesOfRun */
/* exported followedIn */
'use strict';

const LEFT_OUT_ROWS = -1;
const asItIs = (row) => ({ ...row, source: row });
const listed = (columns) => columns.map(({ title }) => title).join(', ');

// Breakdowns

// A lock's figures are the sum of its waiters'.
function sumRow(row, breakdown, sums) {
  const figures = breakdown.join(breakdown.nothing(), sums.get(row.index) || []);
  const cells = { ...row.cells };
  if (cells.waiters) {
    const { table } = cells.waiters;
    const rows = table.rows
      .map((waiter) => sumRow(waiter, breakdown, sums))
      .filter(({ isMet }) => isMet)
      .sort((a, b) => b.cells.wait_ns - a.cells.wait_ns);
    for (const waiter of rows) breakdown.join(figures, waiter.figures);
    const threads = [...new Set(rows.map((waiter) => waiter.cells.thread))];
    cells.waiters = {
      line: threads.join(', '),
      table: { ...table, rows, total: rows.length + table.total - table.rows.length },
    };
  }
  breakdown.keys.forEach((key, i) => {
    if (cells[key] !== null) cells[key] = figures[i];
  });
  return { ...row, source: row, cells, figures, isMet: figures.some(({ high }) => high) };
}

function noteOfLeftOut(section, sums) {
  const figures = sums.get(LEFT_OUT_ROWS) || [];
  const amounts = section.columns.flatMap(({ key, title, type }) => {
    const figure = figures[section.breakdown.keys.indexOf(key)];
    return figure && figure.high ? [`${title} ${figure.short(type)}`] : [];
  });
  return amounts.length > 0 && `The rows that are left out have ${amounts.join(', ')}.`;
}

function withColumns(section, keys, rows, notes) {
  const isKnown = ({ key, type }) => (isMeasure(type) ? keys.includes(key) : key !== 'last_error');
  const unknown = section.columns.filter(
    (column) => !isKnown(column) && section.rows.some(({ cells }) => cells[column.key] !== null),
  );
  return {
    columns: section.columns.filter(isKnown),
    rows,
    notes: [...notes, unknown.length > 0 && `Known only with no selection: ${listed(unknown)}.`],
  };
}

function byBreakdown(section, chosen) {
  const sums = section.breakdown.sum(chosen);
  const notes = [noteOfLeftOut(section, sums)];
  if (chosen.isAll) return { columns: section.columns, rows: section.rows.map(asItIs), notes };
  return withColumns(
    section,
    section.breakdown.keys,
    section.rows.map((row) => sumRow(row, section.breakdown, sums)).filter(({ isMet }) => isMet),
    notes,
  );
}

// CPU time by function, from the flame graph

function sumFunctions() {
  const { self, total } = weigh(WEIGHTS.find(({ key }) => key === 'cpu'));
  const sums = new Map();
  let unseen = 0;
  for (const frame of allFrames.slice(1).filter(({ index }) => total[index].high)) {
    const callers = callersOf(frame).slice(0, -1);
    const program = callers.length ? callers.pop().name : '';
    for (const key of [`${program}\n${frame.name}`, `\n${frame.name}`].slice(program ? 0 : 1)) {
      const sum = entryOf(sums, key, () => [new Figure(), new Figure()]);
      sum[0].add(self[frame.index]);
      if (!callers.some(({ name }) => name === frame.name)) sum[1].add(total[frame.index]);
    }
    if (frame.standsIn) unseen += self[frame.index].high;
  }
  return { sums, unseen };
}

function byFrames(section) {
  const { sums, unseen } = sumFunctions();
  const keyOf = (row) => `${row.cells.program || ''}\n${frameName(row)}`;
  const hasNamesake = new Map(); // In another module. The flame graph has one sum for them.
  for (const row of section.rows) hasNamesake.set(keyOf(row), hasNamesake.has(keyOf(row)));
  const toRow = (row) => {
    const widen = ({ low, value, high }) =>
      new Figure(hasNamesake.get(keyOf(row)) ? 0 : low, value, high + unseen);
    const [own, total] = sums.get(keyOf(row)).map(widen);
    return { ...row, source: row, cells: { ...row.cells, self_ns: own, total_ns: total } };
  };
  const rows = section.rows.filter((row) => sums.has(keyOf(row))).map(toRow);
  return withColumns(section, ['self_ns', 'total_ns'], rows, [
    'Functions that only start a thread are left out.',
    unseen > 0 && `So is ${format.time(unseen)} in the flame graph's smaller frames.`,
  ]);
}

// Rows that are picked by their owner and time, and keep their figures

const lifeOf = ({ owner }) => ownerOf(owner) || { start: 0, end: data.duration };
const AT_END = 'This is the state at the end, whatever the range.';

// For each: whether a row is in a selection, and what to say under a range and under a thread.
const PICKERS = {
  processes: [
    (row, chosen) => chosen.touches(lifeOf(row)),
    'These lived in the range. Their figures are for all of their time.',
  ],
  threads: [
    (row, chosen) => chosen.ofProcess().holds(row.owner) && chosen.touches(lifeOf(row)),
    'These lived in the range. Their figures are for all of their time.',
  ],
  deadlocks: [(row, chosen) => chosen.ofProcess().holds(row.owner), AT_END],
  blocked: [(row, chosen) => chosen.holds(row.owner), AT_END],
  descriptors: [
    (row, chosen) => chosen.ofProcess().holds(row.owner),
    AT_END,
    'These are of the whole process.',
  ],
  slowest: [
    (row, chosen) => chosen.holds(row.owner) && chosen.touches(timesOfRun(row)),
    null,
    null,
    'Of each scope\'s slowest runs of all, these are in the selection.',
  ],
  messages: [(row, chosen) => chosen.hasBar(row.bar)],
};

function byOwners(section, chosen) {
  const [picks, ofRange, ofThread, ofAny] = PICKERS[section.name];
  return {
    columns: section.columns,
    rows: section.rows.filter((row) => picks(row, chosen)).map(asItIs),
    notes: [chosen.range && ofRange, chosen.track && ofThread, !chosen.isAll && ofAny],
  };
}

// The part of the selection that a section's breakdown can follow.
const followedIn = (section) => (section.name === 'leaks' ? selection().ofProcess() : selection());

function follow(section) {
  const chosen = selection();
  if (section.breakdown) {
    const shown = byBreakdown(section, followedIn(section));
    const isWider = followedIn(section) !== chosen && (chosen.track || chosen.range);
    return {
      ...shown,
      notes: [isWider && 'Leaks are known by process, but not by thread or time.', ...shown.notes],
    };
  }
  if (!data.diff && PICKERS[section.name]) return byOwners(section, chosen);
  if (!chosen.isAll && section.name === 'cpu') return byFrames(section);
  return {
    columns: section.columns,
    rows: section.rows.map(asItIs),
    notes: [
      !chosen.isAll && 'This table does not follow the selection: its figures are for everything.',
    ],
  };
}

for (const section of sections)
  section.current = remembered(selectionSignature, () => follow(section));
