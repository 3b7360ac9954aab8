// The ranked tables: a heading sorts, a box filters, and a row unfolds to its stacks and waiters.
/* global text, element, format */
/* exported Table */
'use strict';

const FIRST_ROWS = 10;
const WIDE_TITLES = ['path', 'command', 'name'];

const isMeasure = (type) => ['count', 'bytes', 'time', 'real'].includes(type);
const hasDetails = (type) => type === 'stack' || type === 'table';

function cellText(value, type) {
  if (value === null) return '';
  if (hasDetails(type)) return text(value[0]);
  return type === 'text' ? text(value) : format[type](value);
}

function compareCells(a, b, type) {
  if (isMeasure(type) || type === 'id') return (Number(a) || 0) - (Number(b) || 0);
  return cellText(a, type).localeCompare(cellText(b, type));
}

class Table {
  constructor({ columns, rows, total }) {
    this.allColumns = columns.map(([title, type, folded], index) => ({
      title,
      type,
      folded,
      index,
      classes: hasDetails(type) || WIDE_TITLES.includes(title) ? `${type} wide` : type,
    })).filter(({ index }) => rows.some((row) => row[index] !== null));
    this.columns = this.allColumns.filter(({ folded }) => !folded);
    this.rows = rows;
    this.total = total;
    this.limit = FIRST_ROWS;
    this.sought = '';
    this.body = element('tbody');
    this.count = element('span', 'quiet');
    this.more = element('button', 'more');
    this.more.addEventListener('click', () => {
      this.limit = this.limit === FIRST_ROWS ? Infinity : FIRST_ROWS;
      this.draw();
    });
    const headings = this.columns.map((column) => this.heading(column));
    const head = element('thead', '', element('tr', '', ...headings));
    this.sheet = element('div', 'sheet', element('table', '', head, this.body));
    const falls = ({ index, type }) => isMeasure(type) &&
      rows.every((row, i) => !i || row[index] <= rows[i - 1][index]);
    this.sortBy(this.columns.find(falls) || this.columns[0]);
  }

  // The table with its title and its controls.
  section(name, title) {
    const filter = element('input');
    Object.assign(filter, { type: 'search', placeholder: 'Filter' });
    filter.setAttribute('aria-label', `Filter ${title}`);
    filter.addEventListener('input', () => {
      this.sought = filter.value.trim().toLowerCase();
      this.draw();
    });
    const bar = element('div', 'bar', element('h2', '', title), this.count, filter);
    return Object.assign(element('section', '', bar, this.sheet, this.more), { id: name });
  }

  heading(column) {
    column.heading = element('th', column.classes, element('button', '', column.title));
    column.heading.addEventListener('click', () => this.sortBy(column));
    return column.heading;
  }

  sortBy(column) {
    const { index, type } = column;
    this.descending = column === this.sorted ? !this.descending : isMeasure(type);
    if (this.sorted) this.sorted.heading.removeAttribute('aria-sort');
    this.sorted = column;
    column.heading.setAttribute('aria-sort', this.descending ? 'descending' : 'ascending');
    this.rows.sort((a, b) => compareCells(a[index], b[index], type) * (this.descending ? -1 : 1));
    this.draw();
  }

  draw() {
    const rows = this.rows.filter((row) => !this.sought || this.columns.some(
      ({ index, type }) => cellText(row[index], type).toLowerCase().includes(this.sought)));
    const largest = Math.max(...rows.map((row) => Number(row[this.sorted.index]) || 0));
    this.body.replaceChildren(
      ...rows.slice(0, this.limit).map((row) => this.drawRow(row, largest)));
    this.count.textContent = this.rows.length < this.total
      ? `the leading ${format.count(this.rows.length)} of ${format.count(this.total)}`
      : format.count(this.total);
    this.more.hidden = rows.length <= FIRST_ROWS;
    this.more.textContent =
      this.limit === FIRST_ROWS ? `Show all ${format.count(rows.length)}` : 'Show fewer';
  }

  drawRow(row, largest) {
    const line = element('tr', 'row', ...this.columns.map((column) => {
      const value = row[column.index];
      const cell = element('td', column.classes, cellText(value, column.type));
      if (isMeasure(column.type)) {
        cell.title = value;
        cell.classList.toggle('zero', value === 0);
        cell.classList.toggle('ranked', column === this.sorted && value > 0);
        cell.style.setProperty('--share', format.share(value, largest || 1));
      }
      return cell;
    }));
    line.tabIndex = 0;
    line.addEventListener('click', () => this.toggle(line, row));
    line.addEventListener('keydown', (event) => event.key === 'Enter' && this.toggle(line, row));
    return line;
  }

  toggle(line, row) {
    const unfolded = line.getAttribute('aria-expanded') === 'true';
    line.setAttribute('aria-expanded', !unfolded);
    if (unfolded) {
      line.nextSibling.remove();
      return;
    }
    const cell = element('td');
    cell.colSpan = this.columns.length;
    for (const { title, type, index, classes } of this.allColumns) {
      const value = row[index];
      if (value === null || classes === type) continue;
      const lines = type === 'stack' ? value[1] : [value];
      cell.append(element('h3', '', title), type === 'table' ? new Table(value[1]).sheet
        : element('ol', 'frames', ...lines.map((each) => element('li', '', text(each)))));
    }
    line.after(element('tr', 'details', cell));
  }
}
