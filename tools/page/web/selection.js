// The selection that the timeline, flame graphs and tables share: a process or a thread, and a
// range of time. Any of them may be null.
/* global byId, data, element, button, titled, refill, remembered, format, state, ANYONE, processes,
   tracks, ownerOf, processOf */
/* exported SELECTION_KEYS, NO_SELECTION, Selected, EVERYTHING, selectionSignature, selection,
   isSelected, selecting, toggling, drawSelection */
'use strict';

const SELECTION_KEYS = ['process', 'thread', 'range'];
const NO_SELECTION = { process: null, thread: null, range: null };

class Selected {
  constructor(process, track, range) {
    Object.assign(this, { process, track, range, isAll: !process && !range });
  }

  // Whether it has a track or a process.
  has(who) {
    return this.track && who.kind === 'thread'
      ? who === this.track
      : !this.process || processOf(who) === this.process;
  }

  // The same for an owner's number: true, false, or null if that is not known.
  holds(owner) {
    if (!this.process) return true;
    const who = ownerOf(owner);
    return owner === ANYONE
      ? null
      : Boolean(who) && (this.track ? who === this.track : this.has(who));
  }

  touches({ start, end }) {
    return !this.range || (end >= this.range[0] && start <= this.range[1]);
  }

  hasBar(bar) {
    return this.has(bar.track) && this.touches(bar);
  }

  // For figures that are known only by process.
  ofProcess() {
    return new Selected(this.process, null, null);
  }

  hasGaps() {
    return data.gaps.some(
      ([owner, start, end]) =>
        this.ofProcess().holds(owner) !== false && this.touches({ start: start + 1, end: end - 1 }),
    );
  }

  // The flags that make a whole report of it.
  flags() {
    const at = (time) => `+${format.moment(time).replace(' ', '')}`;
    return [
      this.process && `-p ${this.process.pid}`,
      this.range && `--begin ${at(this.range[0])} --end ${at(this.range[1])}`,
    ]
      .filter(Boolean)
      .join(' ');
  }
}

const EVERYTHING = new Selected(null, null, null);
const selectionSignature = () => state.signature(...SELECTION_KEYS);

const selection = remembered(selectionSignature, () => {
  const track = state.among('thread', tracks);
  return new Selected(
    track ? track.process : state.among('process', processes),
    track,
    state.times('range'),
  );
});

const isSelected = (who) => who === (selection().track || selection().process);

// The changes of state that select a track or a process.
const selecting = (who) => ({ process: null, thread: null, [who.kind]: who.index });
const toggling = (who) => (isSelected(who) ? { process: null, thread: null } : selecting(who));

function chip(label, changes) {
  return titled(
    button('chip', () => state.go(changes), label),
    'Remove from the selection',
  );
}

function drawSelection() {
  const { process, track, range, isAll } = selection();
  const step = range && (range[1] - range[0]) / 100;
  refill(
    byId('selection'),
    element('h2', '', data.diff ? 'Changes' : isAll ? 'Figures' : 'Figures of'),
    isAll &&
      !data.diff &&
      element('span', 'quiet', 'of everything. Click a name or drag on the timeline to select.'),
    process && chip(`process ${process.label}`, { process: null, thread: null }),
    track && chip(`thread ${track.label}`, selecting(process)),
    range &&
      chip(
        `${format.moment(range[0], step)} to ${format.moment(range[1], step)}` +
          ` (${format.time(range[1] - range[0])})`,
        { range: null },
      ),
    selection().hasGaps() &&
      element('span', 'warning', 'Events are missing here, so sums are too low.'),
  );
}
