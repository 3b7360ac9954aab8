// The timeline's search. A bar matches if each word is in its name, subject, fields or mark.
/* global byId, data, onKeys, remembered, format, state, sought, bars, fieldsInLine, SELECTION_KEYS,
   selection, byStart, currentItem, itemBars, visit */
/* exported standingOut, startSearch */
'use strict';

// A word that ends in a number, such as id=12, does not match the start of a longer number.
function wordPattern(word) {
  return new RegExp(word.replace(/[^\w]/g, '\\$&') + (/=.*\d$/.test(word) ? '(?!\\d)' : ''));
}

// Those in the selection, in the order of time.
const foundBars = remembered(
  () => state.signature('find', ...SELECTION_KEYS),
  () => {
    const patterns = sought('find').split(/\s+/).map(wordPattern);
    return !sought('find')
      ? []
      : bars
        .filter((bar) => {
          bar.words =
              bar.words ||
              `${bar.name} ${bar.subject} ${fieldsInLine(bar)} ${bar.mark}`.toLowerCase();
          return patterns.every((pattern) => pattern.test(bar.words)) && selection().hasBar(bar);
        })
        .sort(byStart);
  },
);

// A test for the bars that are to stand out: those found, or those of a row; or null.
const standingOut = remembered(
  () => state.signature('find', 'item', ...SELECTION_KEYS),
  () => {
    const some = new Set(sought('find') ? foundBars() : itemBars());
    return sought('find') || some.size > 1 ? (bar) => some.has(bar) : null;
  },
);

function findNext(by) {
  const found = foundBars();
  const at = found.indexOf(currentItem());
  if (found.length)
    visit(found[((by < 0 ? Math.max(at, 0) : at) + by + found.length) % found.length]);
}

function startSearch() {
  const isWhole =
    bars.length ===
    ['spans', 'instants', 'logLines', 'warnings'].reduce((sum, list) => sum + data[list].seen, 0);
  state.bind(byId('find'), 'find');
  onKeys(byId('find'), { 'Enter': () => findNext(1), 'Shift+Enter': () => findNext(-1) });
  state.watch(['find', 'item', ...SELECTION_KEYS], () => {
    const found = foundBars();
    const at = found.indexOf(currentItem());
    const count = !found.length
      ? 'no match'
      : at < 0
        ? format.some(found.length, 'match', 'matches')
        : `${format.count(at + 1)} of ${format.count(found.length)}`;
    byId('found').textContent =
      sought('find') &&
      count +
        (selection().isAll ? '' : ' in the selection') +
        (isWhole ? '' : ', of the bars kept');
  });
}
