// The details of a row, and of the threads and processes that have one.
/* global element, joined, format, LEFT_OUT, ownerOf, processOf, lengthOf, longestFirst, selection,
   isSelected, toggling, Figure, weightOfSection, sectionNamed, rowsOf, frameName, cellText,
   followedIn, barTestOf, itemBars, currentMark, visit, ranging, block, remark, facts, actions,
   linkTo, ranking, barRanking, ownerRanking, stackList, innerRanking, barDetails */
/* exported whoDetails, rowDetails */
'use strict';

// `skipped` are the keys that are said elsewhere.
function rowBlocks(row, columns, skipped) {
  const pairs = [];
  const lists = [];
  const titles = {
    parts: 'Where its time went',
    stack: row.callers.length ? 'Heaviest stack' : 'Stack',
  };
  for (const column of columns) {
    const { key, title, type } = column;
    const cell = row.cells[key];
    if (cell === null || skipped.includes(key)) continue;
    if (type === 'stack') lists.push(block(titles[key] || title, stackList(cell.stack)));
    else if (type === 'table') lists.push(block(titles[key] || title, innerRanking(cell.table)));
    else pairs.push([title, cell instanceof Figure ? cell.bounds(type) : cellText(row, column)]);
  }
  return [facts(pairs), ...lists];
}

function whoDetails(who) {
  const process = processOf(who);
  const row = rowsOf(who === process ? 'processes' : 'threads').find(
    ({ owner }) => ownerOf(owner) === who,
  );
  const own = (who.tracks || [who])
    .flatMap((track) => track.bars)
    .filter((bar) => bar.lasts && selection().touches(bar))
    .sort(longestFirst);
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

// The first of these that a row has is its title.
const TITLE_KEYS = 'cycle call command path peer host function message name thread'.split(' ');

// A scope's runs may all be too short for the timeline. The table of the slowest has some.
function slowestRanking({ cells: { name, group } }) {
  const rows = sectionNamed('slowest') && !group ? sectionNamed('slowest').current().rows : [];
  const runs = rows.filter(({ cells }) => cells.name === name);
  return ranking(runs, ({ cells, source }) => ({
    figure: format.time(cells.duration_ns),
    label: joined(' ', name, cells.label),
    second: cells.thread,
    act: () => visit(source),
  }));
}

function barsBlock(row) {
  const isScope = row.section.name === 'scopes';
  const some = itemBars();
  const title = some.length && some[0].lasts ? 'Longest calls' : 'On the timeline';
  const list = barRanking(some) || (isScope && slowestRanking(row));
  return block(isScope ? 'Slowest runs' : title, list || remark('None of them is there.'));
}

function ownersBlock({ section, index }) {
  const { title, type } = section.columns.find(({ key }) => key === section.breakdown.keys[0]);
  const owners = section.breakdown.byOwner(followedIn(section), (subject) => subject === index);
  const whose = section.name === 'leaks' ? 'process' : 'thread';
  return block(`${title}, by ${whose}`, ownerRanking(owners, type));
}

function rowDetails(source) {
  const { section, cells } = source;
  const mark = currentMark();
  if (mark && ['processes', 'threads'].includes(section.name)) return whoDetails(mark);
  if (itemBars().length && ['slowest', 'messages'].includes(section.name)) return barDetails(mark);
  const { rows, columns, notes } = section.current();
  const row = rows.find((each) => each.source === source);
  const titleKey = TITLE_KEYS.find((key) => cells[key]);
  const weight = cells.name !== '(all)' && weightOfSection(section);
  const inFlame = weight && {
    tab: 'flame',
    weight: weight.key,
    zoom: null,
    match: frameName(source),
  };
  return [
    section.title,
    cells[titleKey] || '',
    inFlame && actions(['Show in the flame graph', inFlame]),
    ...(row ? rowBlocks(row, columns, [titleKey]) : [remark('None of it is in the selection.')]),
    source.owner === LEFT_OUT && remark('Its process is left out of the timeline.'),
    row && !selection().isAll && remark(joined(' ', ...notes)),
    barTestOf(source) && section.name !== 'deadlocks' && barsBlock(source),
    section.breakdown && !cells.waiters && ownersBlock(source),
  ];
}
