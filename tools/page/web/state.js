// All that the user has chosen. It lives in the address, so that a reload, the back button and a
// shared link give the same view. Anyone may have written the address, so each reader checks it.
/* global data */
/* exported state, asTimes, sought */
'use strict';

// Browsers refuse to change the address much more often than this.
const ADDRESS_DELAY_MS = 100;

class State {
  constructor() {
    this.values = new URLSearchParams(location.hash.slice(1));
    this.watchers = [];
    this.timer = null;
    window.addEventListener('popstate', () => {
      this.stopTimer();
      this.values = new URLSearchParams(location.hash.slice(1));
      this.tell();
    });
  }

  get(key) {
    return this.values.get(key) || '';
  }

  // The member of `list` that a key numbers, or null.
  among(key, list) {
    return (/^\d+$/.test(this.get(key)) && list[Number(this.get(key))]) || null;
  }

  // Two times of the page, the earlier first; or null.
  times(key) {
    const [, from, to] = (/^(\d{1,18})-(\d{1,18})$/.exec(this.get(key)) || []).map(Number);
    return from < to && from < data.duration ? [from, Math.min(to, data.duration)] : null;
  }

  // It changes whenever the value of one of the keys does.
  signature(...keys) {
    return JSON.stringify(keys.map((key) => this.get(key)));
  }

  // A step that the back button undoes. null and '' remove a key.
  go(changes) {
    if (this.timer) this.write('replaceState');
    if (!this.change(changes)) return;
    this.write('pushState');
    this.tell();
  }

  // One of many small changes, as from the wheel or from typing.
  adjust(changes) {
    if (!this.change(changes)) return;
    this.timer = this.timer || setTimeout(() => this.write('replaceState'), ADDRESS_DELAY_MS);
    this.tell();
  }

  // Calls `draw` at the next tell(), and then after each change of one of `keys`; of any, if null.
  watch(keys, draw) {
    this.watchers.push({ keys, draw, seen: null });
  }

  // Ties a box of text to a key, which may be a function that gives one.
  bind(input, key) {
    const name = typeof key === 'function' ? key : () => key;
    input.addEventListener('input', () => this.adjust({ [name()]: input.value }));
    this.watch(null, () => {
      if (input.value !== this.get(name())) input.value = this.get(name());
    });
  }

  tell() {
    for (const watcher of this.watchers) {
      const now = watcher.keys ? this.signature(...watcher.keys) : String(this.values);
      if (now === watcher.seen) continue;
      watcher.seen = now;
      watcher.draw();
    }
  }

  change(changes) {
    const before = String(this.values);
    for (const [key, value] of Object.entries(changes)) {
      if (value === null || value === '') this.values.delete(key);
      else this.values.set(key, value);
    }
    return String(this.values) !== before;
  }

  stopTimer() {
    clearTimeout(this.timer);
    this.timer = null;
  }

  write(method) {
    this.stopTimer();
    history[method](null, '', `#${this.values}`);
  }
}

const state = new State();
const asTimes = (from, to) => `${Math.max(0, Math.floor(from))}-${Math.max(1, Math.ceil(to))}`;
const sought = (key) => state.get(key).trim().toLowerCase();
