// The pieces that the panel of details is made of. Each gives an element, or false if it is empty.
/* global data, element, button, titled, format, cutMiddle, withoutFolder, state, ANYONE, processes,
   shortCommand, ownerOf, processOf, lengthOf, labelOf, selecting, framesOfStack, cellText,
   barOfCall, visit */
/* exported block, remark, facts, actions, link, linkTo, ranking, barRanking, ownerRanking,
   stackList, innerRanking */
'use strict';

const LIST_MOST = 10;

const block = (title, ...children) =>
  children.some(Boolean) && element('div', 'block', title && element('h3', '', title), ...children);

const remark = (words) => words && element('p', 'quiet', words);

// Pairs of a name and a value, which may be an element. Those with no value are left out.
function facts(pairs) {
  const known = pairs.filter((pair) => pair && pair[1]);
  return (
    known.length > 0 &&
    element(
      'dl',
      'facts',
      ...known.flatMap(([name, value]) => [element('dt', '', name), element('dd', '', value)]),
    )
  );
}

// Pairs of a label and the changes of state that its button makes.
function actions(...pairs) {
  return (
    pairs.some(Boolean) &&
    element(
      'div',
      'buttons',
      ...pairs
        .filter(Boolean)
        .map(([label, changes]) => button('', () => state.go(changes), label)),
    )
  );
}

const link = (label, act) => button('link', act, label);
const linkTo = (who) => link(who.label, () => visit(who));

// Each entry is [figure, label, second line, what a click does]. The last two may be missing.
function ranking(entries, most = LIST_MOST, total = entries.length) {
  const items = entries.slice(0, most).map(([figure, label, second, act]) => {
    const words = [
      element('span', 'figure', figure),
      element('span', 'words', cutMiddle(label, 200), second && element('small', '', second)),
    ];
    return element(
      'li',
      '',
      act ? button('entry', act, ...words) : element('div', 'entry', ...words),
    );
  });
  return (
    total > 0 &&
    element(
      'ol',
      'ranking',
      ...items,
      total > items.length &&
        element('li', 'quiet', `and ${format.count(total - items.length)} more`),
    )
  );
}

// It names each bar's thread, unless that is `known`.
function barRanking(some, known = null) {
  return ranking(
    some
      .slice(0, LIST_MOST)
      .map((bar) => [
        bar.lasts ? format.time(lengthOf(bar)) : format.moment(bar.start, 1000),
        labelOf(bar),
        [bar.track !== known && bar.track.label, bar.mark].filter(Boolean).join(', '),
        () => visit(bar),
      ]),
    LIST_MOST,
    some.length,
  );
}

// From Breakdown.byOwner(). A click selects that thread or process.
function ownerRanking(owners, type) {
  return (
    owners.length > 1 &&
    ranking(
      owners.map(([owner, figure]) => {
        const who = ownerOf(owner);
        return [
          figure.short(type),
          who ? who.label : owner === ANYONE ? '(not known)' : '(processes that are left out)',
          who && processes.length > 1 && shortCommand(withoutFolder(processOf(who).command), 36),
          who && (() => state.go(selecting(who))),
        ];
      }),
    )
  );
}

// A frame's place stands apart from its name, and without its folders.
function stackList(stack) {
  const more = data.stacks[stack].slice(-1)[0];
  return element(
    'ol',
    'frames',
    ...framesOfStack(stack).map((frame) => {
      const [, name = frame, place] = /^(.*) \((?:[^()]*\/)?([^()]*)\)$/.exec(frame) || [];
      return titled(
        element('li', '', cutMiddle(name, 90), place && element('small', '', ` ${place}`)),
        frame,
      );
    }),
    more > 0 && element('li', 'quiet', `and ${format.count(more)} more`),
  );
}

function partEntry({ cells }) {
  const what =
    cells.kind === 'cpu'
      ? `CPU in ${cells.name}`
      : [cells.name, cells.object].filter(Boolean).join(' ');
  return [
    format.time(cells.time_ns),
    what,
    [
      cells.count > 1 &&
        `${format.count(cells.count)} ${cells.kind === 'cpu' ? 'samples' : 'times'}`,
      cells.holding && `holding ${cells.holding}`,
      cells.held_by && `held ${cells.held_ns === null ? 'at first ' : ''}by ${cells.held_by}`,
    ]
      .filter(Boolean)
      .join(', '),
  ];
}

// A table within a row: its first figure and its texts. A click goes to the row's thread.
function innerRanking({ columns, rows, total }) {
  const entry = (row) => {
    const said = (keys) =>
      keys
        .flatMap((wanted) => columns.filter(({ key }) => key === wanted))
        .map((column) => cellText(row, column))
        .filter(Boolean)
        .join(' ');
    const { cells, owner } = row;
    const who = owner !== null && ownerOf(owner);
    const blockedCall = cells.call && barOfCall(row);
    return [
      said(['wait_ns', 'start_ns']),
      said(['thread', 'tid', 'name', 'label', 'call', 'object']),
      [
        cells.waits && `${said(['waits'])} ${Number(cells.waits) === 1 ? 'wait' : 'waits'}`,
        cells.held_by && `held by ${cells.held_by}`,
        cells.stack && `in ${cells.stack.line}`,
      ]
        .filter(Boolean)
        .join(', '),
      who && (() => (blockedCall ? visit(blockedCall) : state.go(selecting(who)))),
    ];
  };
  return ranking(
    rows.map((row) => ('holding' in row.cells ? partEntry(row) : entry(row))),
    Infinity,
    total,
  );
}
