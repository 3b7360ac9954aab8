// The pieces that the panel of details is made of. Each gives an element, or false if it is empty.
/* global element, button, titled, joined, format, cutMiddle, withoutFolder, state, ANYONE,
   processes, shortCommand, ownerOf, processOf, lengthOf, labelOf, selecting, framesLeftOut,
   framesOfStack, cellText, barOfCall, visit */
/* exported block, remark, facts, actions, link, linkTo, ranking, barRanking, ownerRanking,
   stackList, innerRanking */
'use strict';

const LIST_MOST = 10;

const block = (title, ...children) =>
  children.some(Boolean) && element('div', 'block', title && element('h3', '', title), ...children);

const remark = (words) => words && element('p', 'quiet', words);

// Pairs of a name and a value, which may be an element. Those with no value are left out.
function facts(pairs) {
  const items = pairs
    .filter((pair) => pair && pair[1])
    .flatMap(([name, value]) => [element('dt', '', name), element('dd', '', value)]);
  return items.length > 0 && element('dl', 'facts', ...items);
}

// Pairs of a label and the changes of state that its button makes.
function actions(...pairs) {
  const toButton = ([label, changes]) => button('', () => state.go(changes), label);
  return pairs.some(Boolean) && element('div', 'buttons', ...pairs.filter(Boolean).map(toButton));
}

const link = (label, act) => button('link', act, label);
const linkTo = (who) => link(who.label, () => visit(who));

const andMore = (count) => count > 0 && element('li', 'quiet', `and ${format.count(count)} more`);

// `second` is a line below the label, and `act` what a click does. Either may be missing.
function entryItem({ figure, label, second, act }) {
  const words = element(
    'span',
    'words',
    cutMiddle(label, 200),
    second && element('small', '', second),
  );
  const parts = [element('span', 'figure', figure), words];
  const entry = act ? button('entry', act, ...parts) : element('div', 'entry', ...parts);
  return element('li', '', entry);
}

// Lists the first of some things. `toEntry` gives what entryItem() takes.
function ranking(things, toEntry, most = LIST_MOST, total = things.length) {
  const items = things.slice(0, most).map((thing) => entryItem(toEntry(thing)));
  return total > 0 && element('ol', 'ranking', ...items, andMore(total - items.length));
}

// It names each bar's thread, unless that is `known`.
function barRanking(some, known = null) {
  return ranking(some, (bar) => ({
    figure: bar.lasts ? format.time(lengthOf(bar)) : format.moment(bar.start, 1000),
    label: labelOf(bar),
    second: joined(', ', bar.track !== known && bar.track.label, bar.mark),
    act: () => visit(bar),
  }));
}

// From Breakdown.byOwner(). A click selects that thread or process.
function ownerRanking(owners, type) {
  const toEntry = ([owner, amount]) => {
    const who = ownerOf(owner);
    const figure = amount.short(type);
    if (!who) return { figure, label: owner === ANYONE ? '(not known)' : '(processes left out)' };
    const second = processes.length > 1 && shortCommand(withoutFolder(processOf(who).command), 36);
    return { figure, label: who.label, second, act: () => state.go(selecting(who)) };
  };
  return owners.length > 1 && ranking(owners, toEntry);
}

// A frame's place stands apart from its name, and without its folders.
function stackList(stack) {
  const items = framesOfStack(stack).map((frame) => {
    const [, name = frame, place] = /^(.*) \((?:[^()]*\/)?([^()]*)\)$/.exec(frame) || [];
    const where = place && element('small', '', ` ${place}`);
    return titled(element('li', '', cutMiddle(name, 90), where), frame);
  });
  return element('ol', 'frames', ...items, andMore(framesLeftOut(stack)));
}

function partEntry({ cells }) {
  const isCpu = cells.kind === 'cpu';
  const times = cells.count > 1 && `${format.count(cells.count)} ${isCpu ? 'samples' : 'times'}`;
  const held = cells.held_by && `held ${cells.held_ns ? '' : 'at first '}by ${cells.held_by}`;
  return {
    figure: format.time(cells.time_ns),
    label: joined(' ', isCpu && 'CPU in', cells.name, cells.object),
    second: joined(', ', times, cells.holding && `holding ${cells.holding}`, held),
  };
}

// A waiter, a call in a deadlock, or a scope that was open at a crash.
function threadEntry(row, columns) {
  const { cells, owner } = row;
  const said = (...keys) =>
    keys
      .flatMap((wanted) => columns.filter(({ key }) => key === wanted))
      .map((column) => cellText(row, column));
  const who = owner !== null && ownerOf(owner);
  const call = cells.call && barOfCall(row);
  const waits = cells.waits && `${said('waits')} ${Number(cells.waits) === 1 ? 'wait' : 'waits'}`;
  const held = cells.held_by && `held by ${cells.held_by}`;
  return {
    figure: joined(' ', ...said('wait_ns', 'start_ns')),
    label: joined(' ', ...said('thread', 'tid', 'name', 'label', 'call', 'object')),
    second: joined(', ', waits, held, cells.stack && `in ${cells.stack.line}`),
    act: who && (() => (call ? visit(call) : state.go(selecting(who)))),
  };
}

// All of a table within a row.
function innerRanking({ columns, rows, total }) {
  const toEntry = (row) => ('holding' in row.cells ? partEntry(row) : threadEntry(row, columns));
  return ranking(rows, toEntry, Infinity, total);
}
