// The table of the open tab: a heading sorts, a box filters, and a row leads to its details.
/* global byId, data, element, button, titled, refill, onKeys, format, shortener, withoutFolder,
   keptDrawn, prepareCanvas, state, sought, processes, SELECTION_KEYS, selection, Figure, INEXACT,
   isMeasure, sections, sectionNamed, innerTablesOf, cellText, textOfRow, addressOf, currentItem,
   visit, openTab */
/* exported startTable */
'use strict';

const FIRST_ROWS = 100;
const WIDE_LEAST = 28; // A column with more letters shares the width that the others leave.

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
  const isDescending = sort.column === column ? !sort.isDescending : isMeasure(column.type);
  const made = element(
    'th',
    column.classes,
    button(
      '',
      () => state.go({ [keyOfTab('sort')]: (isDescending ? '-' : '') + column.key }),
      column.title,
    ),
  );
  if (sort.column === column)
    made.setAttribute('aria-sort', sort.isDescending ? 'descending' : 'ascending');
  return made;
}

function drawCell(row, column, largest) {
  const value = row.cells[column.key];
  const cell = element('td', column.classes, cellText(row, column));
  if (value instanceof Figure && !value.isExact(column.type))
    cell.title = value.bounds(column.type);
  else if (column.isWide) cell.title = cell.textContent;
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
  const { letterWidth } = prepareCanvas(element('canvas'), 1, 1);
  const widths = [...table.tHead.rows[0].cells].map(({ clientWidth }) => clientWidth);
  columns.forEach((column, at) => {
    if (
      !column.isWide ||
      !['path', 'command', 'file', 'object', 'name', 'function'].includes(column.key)
    )
      return;
    const letters = Math.floor((widths[at] - 17) / ((letterWidth * 12) / 11));
    const isCommand = column.key === 'command';
    const plain = isCommand ? withoutFolder : String;
    const shorten = shortener(
      rows.map((row) => plain(cellText(row, column))),
      isCommand ? ' ' : '/',
    );
    for (const { cells } of table.tBodies[0].rows) {
      if (cells[at].title.length > letters)
        cells[at].textContent = shorten(plain(cells[at].title), letters);
    }
  });
}

function notesOfTable(section, shown, found) {
  const { rows, columns, notes } = shown;
  const missing = section.total - section.rows.length;
  const isFiltered = Boolean(sought(keyOfTab('filter')));
  const isCut = (row) =>
    innerTablesOf(row).some((table) => table.rows.length < table.total) ||
    Object.values(row.cells).some(
      (cell) => cell && cell.stack >= 0 && data.stacks[cell.stack].slice(-1)[0],
    );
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

function drawTable() {
  const section = openSection();
  const shown = section.current();
  const filter = sought(keyOfTab('filter'));
  const found = shown.rows.filter(
    (row) => !filter || textOfRow(row, shown.columns).toLowerCase().includes(filter),
  );
  const saysNothing = ({ key }) =>
    section.rows.every(({ cells }) => cells[key] === null) ||
    (['pid', 'program'].includes(key) && processes.length === 1 && section.name !== 'processes');
  const columns = shown.columns
    .filter((column) => !column.isFolded && !saysNothing(column))
    .map((column) => {
      const isWide =
        !isMeasure(column.type) &&
        section.rows.some((row) => cellText(row, column).length > WIDE_LEAST);
      return { ...column, isWide, classes: isWide ? `${column.type} wide` : column.type };
    });
  const sort = sortOf(section, columns);
  const rows = sorted(found, sort).slice(0, state.get(keyOfTab('all')) ? Infinity : FIRST_ROWS);
  const largest = (column) =>
    column === sort.column && !data.diff
      ? found.reduce((most, { cells }) => Math.max(most, cells[column.key]), 0)
      : 0;
  const limits = columns.map(largest);
  drawnRows.clear();
  for (const row of rows) {
    drawnRows.set(
      element(
        'tr',
        '',
        ...columns.map((column, at) => drawCell(row, column, limits[at])),
        element('td', 'rest'),
      ),
      row.source,
    );
  }
  const table = element(
    'table',
    columns.some(({ isWide }) => isWide) ? '' : 'narrow',
    element(
      'thead',
      '',
      element('tr', '', ...columns.map((column) => heading(column, sort)), element('th', 'rest')),
    ),
    element('tbody', '', ...drawnRows.keys()),
  );
  byId('table-note').textContent = notesOfTable(section, shown, found).join(' ');
  markRows();
  refill(
    byId('sheet'),
    table,
    found.length > rows.length &&
      button(
        'more',
        () => state.go({ [keyOfTab('all')]: 1 }),
        `Show all ${format.count(found.length)}`,
      ),
  );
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

function startTable() {
  const sheet = byId('sheet');
  const onRow =
    (act) =>
      ({ target }) =>
        drawnRows.has(target.closest('tr')) && act(target.closest('tr'));
  const open = onRow((line) => visit(drawnRows.get(line)));
  const step = (neighbour) =>
    onRow((line) => {
      if (!line[neighbour]) return;
      line[neighbour].focus();
      state.adjust({ item: addressOf(drawnRows.get(line[neighbour])) });
    });
  const draw = keptDrawn(sheet, () => openSection() && drawTable());
  sheet.addEventListener('click', open);
  onKeys(sheet, { Enter: open, ArrowUp: step('previousSibling'), ArrowDown: step('nextSibling') });
  state.bind(byId('filter'), () => keyOfTab('filter'));
  state.watch(['tab'], () => sheet.scrollTo(0, 0));
  state.watch(
    [
      'tab',
      ...SELECTION_KEYS,
      ...sections.flatMap(({ name }) => [`sort.${name}`, `filter.${name}`, `all.${name}`]),
    ],
    draw,
  );
  state.watch(['item'], markRows);
}
