// The details of a row, and of the threads and processes that have one.
/* global element, format, ownerOf, processOf, lengthOf, selection, isSelected, toggling, Figure,
   weightOfSection, sectionNamed, rowsOf, cellText, followedIn, barTestOf, itemBars, currentMark,
   visit, ranging, block, remark, facts, actions, linkTo, ranking, barRanking, ownerRanking,
   stackList, innerRanking, barDetails */
/* exported whoDetails, rowDetails */
'use strict';

// `skipped` are the keys that are said elsewhere.
function rowBlocks(row, columns, skipped = []) {
  const filled = columns.filter(({ key }) => row.cells[key] !== null && !skipped.includes(key));
  const isList = ({ type }) => type === 'stack' || type === 'table';
  const value = (column) =>
    row.cells[column.key] instanceof Figure
      ? row.cells[column.key].bounds(column.type)
      : cellText(row, column);
  const titles = {
    parts: 'Where its time went',
    stack: row.callers.length ? 'Heaviest stack' : 'Stack',
  };
  return [
    facts(
      filled.filter((column) => !isList(column)).map((column) => [column.title, value(column)]),
    ),
    ...filled
      .filter(isList)
      .map(({ key, title, type }) =>
        block(
          titles[key] || title,
          type === 'stack' ? stackList(row.cells[key].stack) : innerRanking(row.cells[key].table),
        ),
      ),
  ];
}

function whoDetails(who) {
  const process = processOf(who);
  const row = rowsOf(who === process ? 'processes' : 'threads').find(
    ({ owner }) => ownerOf(owner) === who,
  );
  const own = (who.tracks || [who])
    .flatMap((track) => track.bars)
    .filter((bar) => bar.lasts && selection().touches(bar))
    .sort((a, b) => lengthOf(b) - lengthOf(a));
  return [
    who.kind,
    who.label,
    element('p', 'subject', process.command),
    actions(
      [`${isSelected(who) ? 'Unselect' : 'Select'} this ${who.kind}`, toggling(who)],
      lengthOf(who) > 0 && ['Select its time', ranging(who)],
    ),
    facts([
      ['From', format.moment(who.start)],
      ['Until', format.moment(who.end)],
      who !== process && ['Process', linkTo(process)],
    ]),
    row &&
      block(
        'In all of its time',
        ...rowBlocks(row, row.section.columns, ['command', 'pid', 'tid', 'thread', 'start_ns']),
      ),
    block('Longest calls and runs', barRanking(own, who)),
  ];
}

const TITLE_KEYS = [
  'cycle',
  'call',
  'command',
  'path',
  'peer',
  'host',
  'function',
  'message',
  'name',
  'thread',
];

// A scope's runs may all be too short for the timeline. The table of the slowest has some.
function barsBlock(row) {
  const isScope = row.section.name === 'scopes';
  const some = itemBars();
  const slowest =
    isScope && !some.length && !row.cells.group && sectionNamed('slowest')
      ? sectionNamed('slowest')
        .current()
        .rows.filter(({ cells }) => cells.name === row.cells.name)
      : [];
  return block(
    isScope ? 'Slowest runs' : some.length && !some[0].lasts ? 'On the timeline' : 'Longest calls',
    barRanking(some),
    ranking(
      slowest.map(({ cells, source }) => [
        format.time(cells.duration_ns),
        [cells.name, cells.label].filter(Boolean).join(' '),
        cells.thread,
        () => visit(source),
      ]),
    ),
    !some.length &&
      !slowest.length &&
      barTestOf(row) &&
      remark('The timeline has none of them here.'),
  );
}

function rowDetails(source) {
  const { section } = source;
  const mark = currentMark();
  if (mark && ['processes', 'threads'].includes(section.name)) return whoDetails(mark);
  if (mark && mark.kind === 'bar' && ['slowest', 'messages'].includes(section.name))
    return barDetails(mark);
  const { rows, columns } = section.current();
  const row = rows.find((each) => each.source === source);
  const titleKey = TITLE_KEYS.find((key) => source.cells[key]);
  const weight = weightOfSection(section);
  const name = source.cells.function || source.cells.name;
  const { breakdown } = section;
  const first = breakdown && section.columns.find(({ key }) => key === breakdown.keys[0]);
  return [
    section.title,
    source.cells[titleKey] || '',
    weight &&
      name !== '(all)' &&
      actions([
        'Show in the flame graph',
        { tab: 'flame', weight: weight.key, zoom: null, match: name },
      ]),
    ...(row ? rowBlocks(row, columns, [titleKey]) : [remark('None of it is in the selection.')]),
    section.name !== 'deadlocks' && barsBlock(source),
    breakdown &&
      !source.cells.waiters &&
      block(
        `${first.title}, by ${section.name === 'leaks' ? 'process' : 'thread'}`,
        ownerRanking(
          breakdown.byOwner(followedIn(section), (subject) => subject === source.index),
          first.type,
        ),
      ),
  ];
}
