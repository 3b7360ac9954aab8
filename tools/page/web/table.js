// The table of the open tab: a heading sorts, a box filters, and a row leads to its details.
/* global byId, data, element, button, titled, refill, onKeys, joined, format, shortener,
   withoutFolder, keptDrawn, prepareCanvas, state, sought, processes, SELECTION_KEYS, selection,
   Figure, INEXACT, isMeasure, sections, sectionNamed, innerTablesOf, framesLeftOut, cellText,
   textOfRow, addressOf, currentItem, visit, openTab */
/* exported startTable */
'use strict';

const FIRST_ROWS = 100;
const WIDE_LEAST = 28; // A column with more letters shares the width that the others leave.

const SHORTENED = ['path', 'command', 'file', 'object', 'name', 'function'];

const openSection = () => sectionNamed(openTab());
const keyOfTab = (what) => `${what}.${openTab()}`;

function rankOf(row, column) {
  const cell = row.cells[column.key];
  if (isMeasure(column.type) || ['id', 'moment'].includes(column.type)) {
    return cell === null ? -Infinity : Number(cell);
  }
  return cellText(row, column);
}

// The column that the state names; or else the first by which the whole table falls.
function sortOf(section, columns) {
  const [, minus, key] = /^(-?)(.*)$/s.exec(state.get(keyOfTab('sort')));
  const named = columns.find((column) => column.key === key);
  const falls = (column) =>
    isMeasure(column.type) &&
    !data.diff &&
    section.rows.every(
      (row, i) => !i || rankOf(row, column) <= rankOf(section.rows[i - 1], column),
    );
  return named
    ? { column: named, isDescending: Boolean(minus) }
    : { column: columns.find(falls), isDescending: true };
}

function sorted(rows, { column, isDescending }) {
  if (!column) return rows;
  const order = (a, b) => (typeof a === 'string' ? a.localeCompare(b) : (a > b) - (a < b));
  return rows
    .map((row) => [rankOf(row, column), row])
    .sort(([a], [b]) => (isDescending ? order(b, a) : order(a, b)))
    .map(([, row]) => row);
}

function heading(column, sort) {
  const isSorted = sort.column === column;
  const sign = (isSorted ? !sort.isDescending : isMeasure(column.type)) ? '-' : '';
  const sortBy = () => state.go({ [keyOfTab('sort')]: sign + column.key });
  const made = element('th', column.classes, button('', sortBy, column.title));
  if (isSorted) made.setAttribute('aria-sort', sort.isDescending ? 'descending' : 'ascending');
  return made;
}

function drawCell(row, column, largest) {
  const value = row.cells[column.key];
  const cell = element('td', column.classes, cellText(row, column));
  if (value instanceof Figure && !value.isExact(column.type))
    cell.title = value.bounds(column.type);
  else if (column.isWide || column.isBrief) cell.title = cell.textContent;
  if (isMeasure(column.type) && value === null) {
    titled(cell, 'Not known').append('\u2013');
    cell.classList.add('zero');
  } else if (isMeasure(column.type)) {
    cell.classList.toggle('zero', Number(value) === 0);
    cell.classList.toggle('ranked', largest > 0 && value > 0);
    cell.style.setProperty('--share', format.share(value / largest));
  }
  if (['change', 'percent'].includes(column.type))
    cell.classList.add(value > 0 ? 'grew' : 'shrank');
  if (['level', 'gate'].includes(column.key))
    cell.classList.toggle('warning', ['error', 'warning', 'fails'].includes(value));
  return cell;
}

// Paths and commands keep the parts that differ. The style sheet cuts the end off anything else.
function shortenCells(table, columns, rows) {
  // A table's font is a pixel larger than a canvas's, and its cells have padding.
  const letterWidth = (prepareCanvas(element('canvas'), 1, 1).letterWidth * 12) / 11;
  const widths = [...table.tHead.rows[0].cells].map(({ clientWidth }) => clientWidth - 17);
  columns.forEach((column, at) => {
    if (!column.isWide || !SHORTENED.includes(column.key)) return;
    const letters = Math.floor(widths[at] / letterWidth);
    const [plain, separator] = column.key === 'command' ? [withoutFolder, ' '] : [String, '/'];
    const texts = rows.map((row) => plain(cellText(row, column)));
    const shorten = shortener(texts, separator);
    for (const cell of [...table.tBodies[0].rows].map(({ cells }) => cells[at])) {
      if (cell.title.length > letters) cell.textContent = shorten(plain(cell.title), letters);
    }
  });
}

function notesOfTable(section, shown, found) {
  const { rows, columns, notes } = shown;
  const missing = section.total - section.rows.length;
  const isFiltered = Boolean(sought(keyOfTab('filter')));
  const isCut = (row) =>
    innerTablesOf(row).some((table) => table.rows.length < table.total) ||
    Object.values(row.cells).some((cell) => cell && cell.stack >= 0 && framesLeftOut(cell.stack));
  const unsearched = [
    missing > 0 && 'the rows that are left out',
    section.lacksCallers && 'some callers',
    section.rows.some(isCut) && 'the ends of the longest lists and stacks',
  ].filter(Boolean);
  const matches = found.length ? format.some(found.length, 'match', 'matches') : 'No match';
  const where = selection().isAll ? '' : ' in the selection';
  return [
    !isFiltered
      ? `${section.title}: ${format.some(rows.length, 'row')}.`
      : `${matches} among ${format.some(rows.length, 'row')}${where}.`,
    missing > 0 &&
      `The page leaves out ${format.count(missing)} of all ${format.count(section.total)}.`,
    isFiltered && unsearched.length > 0 && `Not searched: ${unsearched.join('; ')}.`,
    ...notes,
    found.some(({ cells }) =>
      columns.some(({ key, type }) => cells[key] instanceof Figure && !cells[key].isExact(type)),
    ) && INEXACT,
  ].filter(Boolean);
}

const drawnRows = new Map(); // From each element to its row.

// Without those that say nothing, and with their style.
function visibleColumns({ name, rows }, columns) {
  const isOfOneProcess = processes.length === 1 && name !== 'processes';
  const saysSomething = ({ key, isFolded }) =>
    !isFolded &&
    rows.some(({ cells }) => cells[key] !== null) &&
    !(isOfOneProcess && ['pid', 'program'].includes(key));
  return columns.filter(saysSomething).map((column) => {
    const isLong = (row) => cellText(row, column).length > WIDE_LEAST;
    const isBrief = column.key === 'last_error'; // The path beside it needs the room.
    const isWide = !isBrief && !isMeasure(column.type) && rows.some(isLong);
    const classes = joined(' ', column.type, isWide && 'wide', isBrief && 'brief');
    return { ...column, isWide, isBrief, classes };
  });
}

// A last, empty column takes the width that no other needs.
function makeTable(columns, rows, sort) {
  const ranked = !data.diff && sort.column;
  const largest = ranked && rows.reduce((most, row) => Math.max(most, row.cells[ranked.key]), 0);
  drawnRows.clear();
  for (const row of rows) {
    const cells = columns.map((column) => drawCell(row, column, column === ranked ? largest : 0));
    drawnRows.set(element('tr', '', ...cells, element('td', 'rest')), row.source);
  }
  markRows();
  const headings = columns.map((column) => heading(column, sort));
  const head = element('thead', '', element('tr', '', ...headings, element('th', 'rest')));
  const body = element('tbody', '', ...drawnRows.keys());
  return element('table', columns.some(({ isWide }) => isWide) ? '' : 'narrow', head, body);
}

function drawTable() {
  const section = openSection();
  const shown = section.current();
  const filter = sought(keyOfTab('filter'));
  const passes = (row) => !filter || textOfRow(row, shown.columns).toLowerCase().includes(filter);
  const found = shown.rows.filter(passes);
  const columns = visibleColumns(section, shown.columns);
  const sort = sortOf(section, columns);
  const rows = sorted(found, sort).slice(0, state.get(keyOfTab('all')) ? Infinity : FIRST_ROWS);
  const table = makeTable(columns, rows, sort);
  const showAll = () => state.go({ [keyOfTab('all')]: 1 });
  const more = button('more', showAll, `Show all ${format.count(found.length)}`);
  byId('table-note').textContent = notesOfTable(section, shown, found).join(' ');
  refill(byId('sheet'), table, found.length > rows.length && more);
  shortenCells(table, columns, section.rows);
}

// The item's row, or else the first, is the one that the Tab key stops at.
function markRows() {
  const hasItem = [...drawnRows.values()].includes(currentItem());
  [...drawnRows].forEach(([line, row], i) => {
    line.setAttribute('aria-selected', row === currentItem());
    line.tabIndex = (hasItem ? row === currentItem() : !i) ? 0 : -1;
  });
}

// The first two act on the row that an event is in, and give false if there is none.

function openRow(event) {
  const row = drawnRows.get(event.target.closest('tr'));
  return Boolean(row) && visit(row);
}

function stepFromRow({ target }, neighbour) {
  const next = drawnRows.has(target) && target[neighbour];
  if (!next) return false;
  next.focus();
  return state.adjust({ item: addressOf(drawnRows.get(next)) });
}

function startTable() {
  const sheet = byId('sheet');
  const draw = keptDrawn(sheet, () => openSection() && drawTable());
  const keys = sections.flatMap(({ name }) => [`sort.${name}`, `filter.${name}`, `all.${name}`]);
  sheet.addEventListener('click', openRow);
  onKeys(sheet, {
    Enter: openRow,
    ArrowUp: (event) => stepFromRow(event, 'previousSibling'),
    ArrowDown: (event) => stepFromRow(event, 'nextSibling'),
  });
  state.bind(byId('filter'), () => keyOfTab('filter'));
  state.watch(['tab'], () => sheet.scrollTo(0, 0));
  state.watch(['tab', ...keys, ...SELECTION_KEYS], draw);
  state.watch(['item'], markRows);
}
