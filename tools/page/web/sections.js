// The tables as data. A row's cells go by their columns' keys: a number, a string or null; a stack
// as { line, stack }; and a table within the row as { line, table }.
/* global data, text, inGroups, format, bars, Figure, Breakdown */
/* exported isMeasure, sections, sectionNamed, rowsOf, innerTablesOf, frameName, timesOfRun,
   framesLeftOut, framesOfStack, cellText, textOfRow */
'use strict';

const isMeasure = (type) =>
  ['count', 'bytes', 'time', 'real', 'amount', 'change', 'percent'].includes(type);
const toColumn = ([key, title, type, isFolded]) => ({ key, title, type, isFolded });

const TAB_TITLES = {
  blocked: 'Blocked',
  files: 'Files',
  peers: 'Peers',
  clients: 'Clients',
  failures: 'Failures',
  descriptors: 'Left open',
  mappings: 'Mappings',
  locks: 'Locks',
  idle: 'Idle',
  scopes: 'Scopes',
  slowest: 'Slowest',
  logs: 'Logs',
};

// Only the first table within a section's rows comes with its columns.
function readTable({ total, first, owners, columns, rows }, section, isInner) {
  const key = isInner ? 'innerColumns' : 'columns';
  section[key] = section[key] || columns.map(toColumn);
  const readCell = (value, type) => {
    if (value === null || !['text', 'stack', 'table'].includes(type)) return value;
    if (type === 'text') return text(value);
    return {
      line: text(value[0]),
      [type]: type === 'stack' ? value[1] : readTable(value[1], section, true),
    };
  };
  return {
    total,
    columns: section[key],
    rows: rows.map((values, i) => ({
      kind: 'row',
      section,
      index: first + i,
      owner: owners ? owners[i] : null,
      callers: [],
      cells: Object.fromEntries(
        section[key].map((column, at) => [column.key, readCell(values[at], column.type)]),
      ),
    })),
  };
}

function readSection({ name, title, table, breakdown, callers = [], lacksCallers }) {
  const section = { name, title, lacksCallers, breakdown: breakdown && new Breakdown(breakdown) };
  Object.assign(section, readTable(table, section, false));
  for (const [row, caller] of inGroups(callers, 2)) section.rows[row].callers.push(text(caller));
  return section;
}

function madeSection(name, title, total, columns, rows) {
  const section = { name, title, total, columns: columns.map(toColumn) };
  section.rows = rows.map((row, index) => ({
    kind: 'row',
    section,
    index,
    owner: null,
    callers: [],
    ...row,
  }));
  return section;
}

// Each row has its own unit, which the types `amount` and `change` use.
function readChanges({ name, title, changes, total }) {
  return madeSection(
    name,
    title,
    total,
    [
      ['gate', 'gate', 'text'],
      ['old', 'old', 'amount'],
      ['new', 'new', 'amount'],
      ['change', 'change', 'change'],
      ['percent', '%', 'percent'],
      ['figure', 'figure', 'text'],
      ['noise', 'least change that counts', 'amount', true],
      ['within', 'of', 'text'],
      ['name', 'name', 'text'],
    ],
    changes.map(([before, after, noise, fails, unit, figure, within, rowName]) => ({
      unit,
      cells: {
        gate: fails ? 'fails' : null,
        old: before,
        new: after,
        change: after - before,
        percent: before ? (after - before) / before : Infinity,
        figure: text(figure),
        noise,
        within: text(within) || null,
        name: text(rowName),
      },
    })),
  );
}

function messageSection() {
  return madeSection(
    'messages',
    'Messages',
    data.logLines.seen + data.warnings.seen,
    [
      ['at', 'at', 'moment'],
      ['level', 'level', 'text'],
      ['thread', 'thread', 'text'],
      ['message', 'message', 'text'],
    ],
    bars
      .filter((bar) => bar.isLog)
      .sort((a, b) => a.start - b.start)
      .map((bar) => ({
        bar,
        owner: bar.track.index,
        cells: { at: bar.start, level: bar.mark, thread: bar.track.label, message: bar.subject },
      })),
  );
}

const sections = data.diff
  ? data.sections.map(readChanges)
  : [...data.sections.map(readSection), messageSection()].filter(({ rows }) => rows.length);
for (const section of sections) section.tabTitle = TAB_TITLES[section.name] || section.title;

const sectionNamed = (name) => sections.find((section) => section.name === name);
const rowsOf = (name) => (sectionNamed(name) || { rows: [] }).rows;
const innerTablesOf = (row) =>
  Object.values(row.cells)
    .map((cell) => cell && cell.table)
    .filter(Boolean);

// What a row is called in the flame graph.
const frameName = ({ cells }) => (cells.function || cells.name).replace(/ \(in ctftrace\)$/, '');

// When a row of `slowest` ran.
function timesOfRun({ cells }) {
  const start = cells.start_ns === null ? 0 : cells.start_ns - data.offset;
  return { start, end: start + cells.duration_ns };
}

const framesLeftOut = (stack) => data.stacks[stack].slice(-1)[0];
const framesOfStack = (stack) => data.stacks[stack].slice(0, -1).map(text);

function cellText(row, { key, type }) {
  const cell = row.cells[key];
  if (cell === null) return '';
  if (cell instanceof Figure) return cell.short(type);
  switch (type) {
  case 'text':
    return cell;
  case 'stack':
  case 'table':
    return cell.line;
  case 'moment':
    return format.moment(cell, 1000);
  case 'amount':
    return format[row.unit](cell);
  case 'change':
    return format.change(cell, row.unit);
  case 'percent':
    return cell === Infinity ? 'new' : format.change(cell, 'share');
  default:
    return format[type](cell);
  }
}

// All that a filter searches: what the row shows, and its stacks, callers and inner rows too.
function textOfRow(row, columns) {
  return [
    ...row.callers,
    ...columns.flatMap((column) => {
      const { stack, table } = row.cells[column.key] || {};
      return [
        cellText(row, column),
        ...(stack === undefined ? [] : framesOfStack(stack)),
        ...(table ? table.rows.map((inner) => textOfRow(inner, table.columns)) : []),
      ];
    }),
  ].join('\n');
}
