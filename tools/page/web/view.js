// The stretch of time that the timeline shows, and where on the screen each time is.
/* global byId, data, clamp, format, state, asTimes */
/* exported WHOLE, view */
'use strict';

const WHOLE = [0, Math.max(data.duration, 1)];
const NARROWEST_NS = 100;

const view = {
  from: 0,
  to: 1,
  gutter: 0, // The width of the names.
  width: 0,

  measure() {
    [this.from, this.to] = state.times('view') || WHOLE;
    this.width = byId('scroller').clientWidth;
    this.gutter = Math.round(clamp(this.width * 0.2, 110, 190));
    this.step = (this.to - this.from) / Math.max(1, this.width - this.gutter); // Of one pixel.
  },

  x(time) {
    return this.gutter + (time - this.from) / this.step;
  },

  timeAt(x) {
    return this.from + (x - this.gutter) * this.step;
  },

  // These give changes of state.

  showing(from, to) {
    const length = clamp(Math.round(to - from), NARROWEST_NS, WHOLE[1]);
    const start = clamp(Math.round((from + to - length) / 2), 0, WHOLE[1] - length);
    return { view: length < WHOLE[1] ? asTimes(start, start + length) : null };
  },

  // An instant gets a little of the time around it.
  fitting({ start, end }) {
    const margin = (end - start) / 8 || Math.min(this.to - this.from, WHOLE[1] / 100) / 2;
    return this.showing(start - margin, end + margin);
  },

  // It moves only if none of that is in view.
  reaching({ start, end }) {
    const half = (this.to - this.from) / 2;
    return end >= this.from && start <= this.to ? {} : this.showing(start - half, start + half);
  },

  zoomed(factor, about = (this.from + this.to) / 2) {
    return this.showing(about - (about - this.from) * factor, about + (this.to - about) * factor);
  },

  moved(share) {
    const by = (this.to - this.from) * share;
    return this.showing(this.from + by, this.to + by);
  },

  // Pairs of a time and its label, far enough apart for the labels.
  ticks(letterWidth) {
    const room = (step) => (format.moment(this.to, step).length + 4) * letterWidth;
    let step = 1;
    for (let i = 0; step / this.step < room(step); i++) step *= [2, 2.5, 2][i % 3];
    const ticks = [];
    for (
      let at = Math.ceil((this.from + data.offset) / step) * step - data.offset;
      at <= this.to;
      at += step
    ) {
      ticks.push([at, format.moment(at, step)]);
    }
    return ticks;
  },
};
