// Puts the page together.
/* global data, text, byId, element, format, Timeline, FlameGraph, Table */
/* exported timeline, flameGraph */
'use strict';

function writeHeader() {
  document.title = `${text(data.title)} - ctftrace`;
  byId('title').textContent = byId('title').title = text(data.title);
  const moment = (time) => time.slice(0, 23).replace('T', ' ');
  const bytes = (value) => (value === null ? 'unknown' : format.bytes(value));
  const covers = [`ctftrace report, ${moment(data.begin)} to ${moment(data.end)} UTC`];
  if (data.whole_since !== data.begin) {
    covers.push(data.whole_since ? `whole since ${moment(data.whole_since)}` : 'with gaps');
  }
  if (data.snapshots) {
    covers.push(`snapshot on ${data.snapshot_cause}`);
  }
  byId('recorded').textContent = covers.join(', ');
  const totals = [['Duration', format.time(data.duration)],
    ['Processes', format.count(data.processes)], ['Events', format.count(data.events)]];
  if (data.allocations) {
    const how = data.estimated ? ', estimated' : '';
    totals.push([`Allocations${how}`, format.count(data.allocations)],
      [`Peak heap${how}`, bytes(data.peak)], [`Never freed${how}`, bytes(data.leaked)]);
  }
  for (const [name, value] of totals) {
    byId('totals').append(element('div', '', element('dt', '', name), element('dd', '', value)));
  }
}

function writeNotes() {
  for (const note of data.notes) {
    const place = byId(note.inexact ? 'doubts' : 'notes');
    place.hidden = false;
    place.append(element('p', '', note.inexact ? element('b', '', 'Inexact: ') : '', note.text));
  }
}

function writeContents() {
  for (const section of document.querySelectorAll('section:not([hidden])')) {
    const link = element('a', '', section.querySelector('h2').textContent);
    link.href = `#${section.id}`;
    byId('contents').append(link);
  }
}

writeHeader();
writeNotes();
byId('tables').append(
  ...data.sections.map(({ name, title, table }) => new Table(table).section(name, title)));
byId('timeline').hidden = !data.tracks.length;
byId('flame').hidden = !FlameGraph.weights().length;
writeContents();
const flameGraph = byId('flame').hidden ? null : new FlameGraph();
const timeline = byId('timeline').hidden ? null : new Timeline();
