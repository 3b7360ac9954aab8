// The report's notes, and all that the page leaves out to stay small.
/* global byId, data, text, element, refill, entryOf, format, processes, tracks, bars, SMALLER,
   sections, framesLeftOut, DEPTH_MAX, graphs, block, remark */
/* exported omissionsOfTimeline, writeNotes */
'use strict';

// "50,000 of 81,234 calls", or false if none is missing.
const someOf = (kept, seen, what) =>
  kept < seen && `${format.count(kept)} of ${format.count(seen)} ${what}`;

function omissionsOfTimeline() {
  const latest = (list, what) => {
    const part = someOf(data[list].kept.length, data[list].seen, what);
    return part && `It has the latest ${part}.`;
  };
  const threads = someOf(tracks.length, data.tracksSeen, 'threads');
  const spans = someOf(data.spans.kept.length, data.spans.seen, 'calls and runs');
  const some = someOf(processes.length, data.processesSeen, 'processes');
  const longer = `all that took over ${format.time(data.longestDropped || 0)}`;
  const tooDeep = bars.filter(({ row }) => !row).length;
  return [
    threads && `It has the busiest ${threads}; the others count only for their process.`,
    some && `It has ${some}.`,
    spans && `It has ${spans}${data.longestDropped ? `: ${longer}` : ''}.`,
    latest('instants', 'events'),
    latest('warnings', 'errors and warnings'),
    latest('logLines', 'other log lines'),
    latest('points', 'points of flows'),
    tooDeep > 0 &&
      `${format.some(tooDeep, 'bar')} below row ${DEPTH_MAX} can be found, but not seen.`,
  ]
    .filter(Boolean)
    .map((words, i) => (i ? words : words.replace(/^It /, 'The timeline ')));
}

function omissions() {
  const graphsOf = (type, seen, what) => {
    const part = someOf(graphs.filter((graph) => graph.type === type).length, seen, what);
    return part && `There are graphs of ${part}.`;
  };
  const cutStacks = [...data.stacks.keys()].filter(framesLeftOut).length;
  return [
    ...omissionsOfTimeline(),
    graphsOf('real', data.countersSeen, 'counters'),
    graphsOf('resident', data.residentSizesSeen, 'resident sizes, the largest'),
    data.frames.leftOut > 0 &&
      `The flame graphs sum up ${format.some(data.frames.leftOut, 'frame')} as ${SMALLER}.`,
    ...sections.map(
      ({ title, rows, total }) =>
        rows.length < total && `The table "${title}" has ${someOf(rows.length, total, 'rows')}.`,
    ),
    cutStacks > 0 && `The outer frames of ${format.some(cutStacks, 'stack')} are left out.`,
    data.textsCut > 0 && `The middle of ${format.some(data.textsCut, 'long text')} is left out.`,
    data.textsLeftOut > 0 && `${format.some(data.textsLeftOut, 'text')} read "${text(0)}".`,
  ].filter(Boolean);
}

// One line names all the figures that were refused for one reason.
function refusals() {
  const groups = new Map();
  for (const { figure, side, reason, rows, name } of data.diff.not_compared) {
    const which = rows ? ` of ${name}${rows > 1 ? ` and ${format.count(rows - 1)} more` : ''}` : '';
    entryOf(groups, `${which} (${side}: ${reason})`, () => []).push(figure);
  }
  return [...groups].map(([why, figures]) => figures.join(', ') + why);
}

// Returns how many there are.
function writeNotes() {
  const list = (title, words) =>
    block(
      title,
      words.length > 0 && element('ul', '', ...words.map((each) => element('li', '', each))),
    );
  const noted = (isInexact) =>
    data.notes.filter(({ inexact }) => inexact === isInexact).map((note) => note.text);
  const leftOut = omissions();
  refill(
    byId('notes'),
    list('Inexact', noted(true)),
    list('Notes', noted(false)),
    data.diff && list('Not compared', refusals()),
    block(
      'Left out of this page',
      leftOut.length ? list('', leftOut) : remark('Nothing.'),
      leftOut.length > 0 &&
        remark('For more detail, make a page of less, with --begin, --end or -p.'),
    ),
  );
  return byId('notes').querySelectorAll('li').length;
}
