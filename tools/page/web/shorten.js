// Shortens a long command or path to the parts that tell it from the others of its list.
/* exported ELLIPSIS, cutMiddle, shortener, withoutFolder */
'use strict';

const ELLIPSIS = '\u2026';

function cutMiddle(whole, letters) {
  const head = Math.max(0, Math.floor((letters - 1) / 2));
  return whole.length <= letters
    ? whole
    : whole.slice(0, head) + ELLIPSIS + whole.slice(whole.length - Math.max(0, letters - 1 - head));
}

// Returns a function that fits one of `texts` into so many letters. `separator` is ' ' for commands
// and '/' for paths. The first part stays. Of the others the commonest go first, then the earliest.
function shortener(texts, separator) {
  const counts = new Map();
  for (const part of [...new Set(texts)].flatMap((each) => [...new Set(each.split(separator))])) {
    counts.set(part, (counts.get(part) || 0) + 1);
  }
  return (whole, letters) => {
    const parts = whole.split(separator);
    const order = [...parts.keys()]
      .slice(1)
      .sort((a, b) => counts.get(parts[b]) - counts.get(parts[a]) || a - b)
      .slice(0, -1);
    const gone = new Set();
    let length = whole.length;
    for (const i of order) {
      if (length <= letters) break;
      length += 2 * (1 - gone.has(i - 1) - gone.has(i + 1)) - parts[i].length - 1;
      gone.add(i);
    }
    const shown = parts.flatMap((part, i) =>
      !gone.has(i) ? [part] : gone.has(i - 1) ? [] : [ELLIPSIS],
    );
    return cutMiddle(shown.join(separator), letters);
  };
}

const withoutFolder = (command) => command.replace(/^\/\S*\//, '');
