// The tabs below the timeline. What hangs comes first, then the flame graph and the tables.
/* global byId, data, element, button, onKeys, state, WEIGHTS, sections, sectionNamed, writeNotes */
/* exported openTab, startTabs */
'use strict';

const isOfHangs = ({ name }) => name === 'deadlocks' || name === 'blocked';
const TABS = [
  ...sections.filter(isOfHangs),
  ...(WEIGHTS.length ? [{ name: 'flame', tabTitle: 'Flame graph' }] : []),
  ...sections.filter((section) => !isOfHangs(section)),
  { name: 'notes', tabTitle: 'Notes' },
];

// Most programs end with some thread in a call, and that alone is no trouble.
function openTab() {
  return (
    TABS.find(({ name }) => name === state.get('tab')) ||
    TABS.find((tab) => data.hangs || !isOfHangs(tab))
  ).name;
}

function startTabs() {
  const noteCount = writeNotes();
  const buttons = TABS.map((tab) => {
    const made = button(
      data.hangs && isOfHangs(tab) ? 'warning' : '',
      () => state.go({ tab: tab.name }),
      tab.tabTitle,
      tab.name === 'notes' && noteCount > 0 && element('small', '', ` ${noteCount}`),
    );
    made.setAttribute('role', 'tab');
    return Object.assign(made, { id: `tab-${tab.name}` });
  });
  const step =
    (by) =>
      ({ target }) => {
        const at = (buttons.indexOf(target) + by + TABS.length) % TABS.length;
        buttons[at].focus();
        state.adjust({ tab: TABS[at].name });
      };
  byId('tabs').append(...buttons);
  onKeys(byId('tabs'), { ArrowLeft: step(-1), ArrowRight: step(1) });
  state.watch(['tab'], () => {
    const open = openTab();
    buttons.forEach((each, i) => {
      each.setAttribute('aria-selected', TABS[i].name === open);
      each.tabIndex = TABS[i].name === open ? 0 : -1;
    });
    for (const id of ['flame', 'match', 'matched']) byId(id).hidden = open !== 'flame';
    for (const id of ['table', 'filter']) byId(id).hidden = !sectionNamed(open);
    byId('notes').hidden = open !== 'notes';
  });
}
