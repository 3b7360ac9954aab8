// Puts the page together, and has the keys that work anywhere in it.
/* global byId, data, onKeys, state, processes, SELECTION_KEYS, NO_SELECTION, drawSelection,
   WEIGHTS, currentItem, startTabs, startTimeline, startFlame, startTable, startDetails,
   writeReportHeader, writeDiffHeader */
'use strict';

let cameFrom = null;

function toggleDetails() {
  const isThere = byId('details').contains(document.activeElement);
  if (!isThere) cameFrom = document.activeElement;
  (isThere && cameFrom ? cameFrom : byId('details')).focus();
}

function listenToPage() {
  const unlessTyping =
    (act) =>
      ({ target }) =>
        target.tagName !== 'INPUT' && act();
  onKeys(document, {
    '/': unlessTyping(() => byId('find').focus()),
    'd': unlessTyping(toggleDetails),
    'Escape': unlessTyping(() => state.go(currentItem() ? { item: null } : NO_SELECTION)),
  });
}

if (data.diff) writeDiffHeader();
else writeReportHeader();
state.watch(SELECTION_KEYS, drawSelection);
startTabs();
if (processes.length) startTimeline();
if (WEIGHTS.length) startFlame();
startTable();
startDetails();
listenToPage();
state.tell();
