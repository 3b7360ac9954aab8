// The timeline: the heap, counters and threads on one axis of time, which zooms and moves.
/* global data, text, byId, element, format, colour, prepareCanvas, drawLabel, showTip, hideTip,
   onRedraw, buildTracks, firstEndingAfter */
/* exported Timeline */
'use strict';

const GUTTER = 190;
const AXIS = 20;
const GRAPH = 56;
const ROW = 18;
const NARROWEST_NS = 200;

class Timeline {
  constructor() {
    this.tracks = buildTracks();
    this.first = Math.min(0, ...this.tracks.map((track) => track.start));
    this.last = Math.max(data.duration, this.first + NARROWEST_NS);
    this.from = this.first;
    this.to = this.last;
    this.slotTime = (data.duration + 1) / data.slots;
    this.explain();
    this.listen();
    onRedraw(() => this.layOut());
  }

  explain() {
    const seen = new Set([...data.spans, ...data.instants].map((span) => data.categories[span[3]]));
    const states = data.tracks.some((track) => track.sampled) ? ['alive', 'running'] : ['alive'];
    for (const name of [...states, ...data.categories.filter((category) => seen.has(category))]) {
      const swatch = element('i');
      swatch.style.background = `var(--${name})`;
      byId('legend').append(element('span', '', swatch, name));
    }
    const limits = [['longest', 'calls and scopes', data.spans, data.spansSeen],
      ['latest', 'other events', data.instants, data.instantsSeen],
      ['busiest', 'threads', data.tracks, data.tracksSeen]];
    for (const [which, what, shown, total] of limits) {
      if (shown.length < total) {
        byId('timeline-help').append(
          ` Shown: the ${which} ${format.count(shown.length)} of ${format.count(total)} ${what}.`);
      }
    }
  }

  // Geometry

  x(time) {
    return GUTTER + (time - this.from) / (this.to - this.from) * (this.width - GUTTER);
  }

  timeAt(x) {
    return this.from + (x - GUTTER) / (this.width - GUTTER) * (this.to - this.from);
  }

  layOut() {
    let top = 0;
    for (const track of this.tracks) {
      track.top = top;
      track.height = ROW * (1 + (track.unfolded ? track.rows.length : 0));
      top += track.height;
    }
    byId('extent').style.height = `${top}px`;
    this.width = Math.max(GUTTER + 50, byId('scroller').clientWidth);
    this.draw();
  }

  show(from, to) {
    const span = Math.min(Math.max(to - from, NARROWEST_NS), this.last - this.first);
    this.from = Math.min(Math.max((from + to - span) / 2, this.first), this.last - span);
    this.to = this.from + span;
    this.draw();
  }

  zoom(factor, centre = (this.from + this.to) / 2) {
    this.show(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
  }

  move(share) {
    const shift = share * (this.to - this.from);
    this.show(this.from + shift, this.to + shift);
  }

  // Round times since the trace began, as [time, label].
  ticks() {
    const rough = (this.to - this.from) * 110 / (this.width - GUTTER);
    const power = Math.max(1, 10 ** Math.floor(Math.log10(rough)));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
    const [unit, name] = [[1e9, 's'], [1e6, 'ms'], [1e3, '\u00b5s'], [1, 'ns']]
      .find(([size]) => size <= Math.max(1, this.to + data.offset));
    const decimals = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
    const ticks = [];
    for (let at = Math.ceil((this.from + data.offset) / step) * step; at <= this.to + data.offset;
      at += step) {
      ticks.push([at - data.offset, `${(at / unit + 0).toFixed(decimals)} ${name}`]);
    }
    return ticks;
  }

  // Drawing

  draw() {
    byId('range').textContent = `${format.time(this.to - this.from)} in view`;
    const height = AXIS + GRAPH * data.series.length;
    const pen = prepareCanvas(byId('graphs'), this.width, height);
    this.drawGrid(pen, height);
    for (const [time, label] of this.ticks()) {
      if (this.x(time) + 4 + label.length * pen.letterWidth < this.width) {
        drawLabel(pen, label, this.x(time) + 4, AXIS / 2, 200, 'quiet');
      }
    }
    data.series.forEach((series, i) => this.drawSeries(pen, series, AXIS + GRAPH * i));
    this.drawTracks();
  }

  drawGrid(pen, height) {
    pen.fillStyle = colour('line');
    for (const [time] of this.ticks()) pen.fillRect(Math.round(this.x(time)), 0, 1, height);
  }

  // The highest value under a pixel, or null.
  valueAt(series, x) {
    const first = Math.max(0, Math.floor(this.timeAt(x) / this.slotTime));
    const last = Math.floor(this.timeAt(x + 1) / this.slotTime);
    const values = series.values.slice(first, Math.max(0, last + 1)).filter((v) => v !== null);
    return values.length ? Math.max(...values) : null;
  }

  drawSeries(pen, series, top) {
    const known = series.values.filter((value) => value !== null);
    const low = Math.min(0, ...known);
    const high = Math.max(low, ...known);
    const y = (value) => top + GRAPH - 6 - (value - low) / (high - low || 1) * (GRAPH - 10);
    let before = null;
    for (let x = GUTTER; x < this.width; x++) {
      const value = this.valueAt(series, x);
      if (value === null) continue;
      const now = y(value);
      if (before === null) before = now;
      pen.fillStyle = colour('wash');
      pen.fillRect(x, now, 1, y(low) - now);
      pen.fillStyle = colour('accent');
      pen.fillRect(x, Math.min(now, before), 1, Math.abs(now - before) + 1);
      before = now;
    }
    const middle = top + GRAPH / 2;
    drawLabel(pen, text(series.name), 0, middle - 8, GUTTER - 8);
    drawLabel(pen, `up to ${format[series.type](high)}`, 0, middle + 7, GUTTER - 8, 'quiet');
  }

  drawTracks() {
    const { scrollTop, clientHeight } = byId('scroller');
    const pen = prepareCanvas(byId('drawing'), this.width, clientHeight);
    const visible = this.tracks.filter(
      (track) => track.top + track.height > scrollTop && track.top < scrollTop + clientHeight);
    pen.fillStyle = colour('stripe');
    for (const track of visible.filter((each) => this.tracks.indexOf(each) % 2)) {
      pen.fillRect(0, track.top - scrollTop, this.width, track.height);
    }
    this.drawGrid(pen, clientHeight);
    for (const track of visible) {
      const top = track.top - scrollTop;
      this.drawName(pen, track, top + ROW / 2);
      this.drawLife(pen, track, top);
      if (!track.unfolded) continue;
      track.rows.forEach((row, i) => this.drawRow(pen, row, top + ROW * (i + 1), true));
    }
  }

  drawName(pen, track, y) {
    const x = Math.min(track.depth, 6) * 9;
    const id = track.tid < 0 ? '' : String(track.tid);
    const idX = GUTTER - 8 - id.length * pen.letterWidth;
    pen.fillStyle = colour('quiet');
    if (track.rows.length) pen.fillText(track.unfolded ? '\u25be' : '\u25b8', x, y);
    pen.fillText(id, idX, y);
    drawLabel(pen, track.name, x + 11, y, idX - x - 14);
  }

  // Fills the part of a stretch of time that is in view, and returns its left edge and width.
  fill(pen, start, end, top, height) {
    if (end < this.from || start > this.to) return [0, 0];
    const left = Math.max(GUTTER, this.x(start));
    const width = Math.min(this.width, this.x(end)) - left;
    pen.fillRect(left, top, Math.max(width, 0.6), height);
    return [left, Math.max(width, 0.6)];
  }

  drawLife(pen, track, top) {
    pen.fillStyle = colour('alive');
    const [left, width] = this.fill(pen, track.start, track.end, top + 1, ROW - 2);
    if (!width) return;
    this.drawRow(pen, track.calls, top, false);
    pen.fillStyle = colour('running');
    for (const { index, 0: run } of track.sampled.matchAll(/b+/g)) {
      const start = (track.firstSlot + index) * this.slotTime;
      this.fill(pen, start, start + run.length * this.slotTime, top + 1, ROW - 2);
    }
    pen.fillStyle = colour('activity');
    [...track.activity].forEach((letter, i) => {
      const start = (track.firstSlot + i) * this.slotTime;
      pen.globalAlpha = Math.min(1, (letter.charCodeAt(0) - 97) / 9);
      if (letter === 'a') return;
      this.fill(pen, Math.max(start, track.start), Math.min(start + this.slotTime, track.end),
        top + ROW - 3, 2);
    });
    pen.globalAlpha = 1;
    const command = track.command.replace(/^\/\S*\//, '');
    if (track.leads) this.drawCommand(pen, command, left, width, top + ROW / 2);
    pen.fillStyle = colour('event');
    for (const instant of track.instants) {
      if (instant.start >= this.from) pen.fillRect(this.x(instant.start) - 1, top + 1, 2, 5);
    }
  }

  // In the bar if it fits there, and else on the side with more room.
  drawCommand(pen, command, left, width, y) {
    const wanted = Math.min(command.length, 70) * pen.letterWidth + 1;
    const after = this.width - left - width - 6;
    const before = left - GUTTER - 6;
    if (width - 8 >= Math.min(wanted, Math.max(before, after))) {
      drawLabel(pen, command, left + 4, y, width - 8);
    } else if (after >= Math.min(wanted, before)) {
      drawLabel(pen, command, left + width + 5, y, Math.min(wanted, after), 'quiet');
    } else {
      const room = Math.min(wanted, before);
      drawLabel(pen, command, left - 5 - room, y, room, 'quiet');
    }
  }

  // Spans far below a pixel are faint in a thread's own row, lest they seem to fill its time.
  drawRow(pen, row, top, labelled) {
    let drawnTo = -1;
    for (let i = firstEndingAfter(row, this.from); i < row.length && row[i].start <= this.to; i++) {
      const span = row[i];
      const right = this.x(span.end);
      if (labelled && right < drawnTo) continue;
      pen.fillStyle = colour(span.category);
      pen.globalAlpha = labelled ? 1 : Math.min(1, (right - this.x(span.start)) / 0.6);
      const [left, width] = this.fill(pen, span.start, span.end, top + 1, ROW - 2);
      pen.globalAlpha = 1;
      drawnTo = left + width;
      if (labelled && width > 6) {
        pen.clearRect(left + width - 0.5, top + 1, 0.5, ROW - 2);
        drawLabel(pen, `${span.name} ${span.subject}`.trim(), left + 3, top + ROW / 2, width - 6);
      }
    }
  }

  // Pointing

  pointerX(event) {
    return event.clientX - byId('tracks').getBoundingClientRect().left;
  }

  spanAt(row, x) {
    return [0, 2].map((slack) => {
      const span = row[firstEndingAfter(row, this.timeAt(x - slack))];
      return span && span.start <= this.timeAt(x + slack) ? span : null;
    }).find(Boolean);
  }

  // The track and the span under the pointer; either may be missing.
  pick(event) {
    const y = event.offsetY + byId('scroller').scrollTop;
    const track = this.tracks.find((each) => y >= each.top && y < each.top + each.height);
    if (!track || event.offsetX < GUTTER) return { track };
    const row = Math.floor((y - track.top) / ROW);
    const rows = row ? [track.rows[row - 1]] : [track.instants, track.calls];
    return { track, span: rows.map((each) => this.spanAt(each, event.offsetX)).find(Boolean) };
  }

  hoverTracks(event) {
    const { track, span } = this.pick(event);
    const at = (time) => `at ${format.time(Math.max(0, time + data.offset))}`;
    const lasting = ({ start, end }) =>
      (end > start ? `${format.time(end - start)}, ` : '') + at(start);
    byId('drawing').style.cursor = event.offsetX < GUTTER ? 'pointer' : 'crosshair';
    if (span) {
      showTip(event, span.name, span.subject, lasting(span), `${track.name} ${track.tid}`);
    } else if (track) {
      showTip(event, track.command, `${track.name}: thread ${track.tid} of process ${track.pid}`,
        lasting(track), `${format.count(track.events)} events`);
    } else {
      hideTip();
    }
  }

  hoverGraphs(event) {
    const series = data.series[Math.floor((event.offsetY - AXIS) / GRAPH)];
    const value = series && event.offsetX >= GUTTER ? this.valueAt(series, event.offsetX) : null;
    if (value === null) {
      hideTip();
      return;
    }
    showTip(event, `${text(series.name)}: ${format[series.type](value)}`,
      `at ${format.time(Math.max(0, this.timeAt(event.offsetX) + data.offset))}`);
  }

  select(down) {
    const start = this.pointerX(down);
    if (down.button || start < GUTTER || start > this.width) return;
    const box = byId('selection');
    const edges = (event) => [start, Math.min(this.width, Math.max(GUTTER, this.pointerX(event)))]
      .sort((a, b) => a - b);
    const drag = (event) => {
      const [left, right] = edges(event);
      hideTip();
      box.hidden = false;
      box.style.left = `${left}px`;
      box.style.width = `${right - left}px`;
    };
    window.addEventListener('mousemove', drag);
    window.addEventListener('mouseup', (event) => {
      window.removeEventListener('mousemove', drag);
      box.hidden = true;
      const [left, right] = edges(event);
      if (right - left > 4) this.show(this.timeAt(left), this.timeAt(right));
    }, { once: true });
  }

  turnWheel(event) {
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(event.deltaY * pixels / 300), this.timeAt(this.pointerX(event)));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.move((event.deltaX || event.deltaY) * pixels / this.width);
    } else {
      return;
    }
    event.preventDefault();
  }

  listen() {
    const actions = {
      '+': () => this.zoom(0.5),
      '=': () => this.zoom(0.5),
      '-': () => this.zoom(2),
      '0': () => this.show(this.first, this.last),
      'ArrowLeft': () => this.move(-0.2),
      'ArrowRight': () => this.move(0.2),
    };
    const on = (id, type, handle) => byId(id).addEventListener(type, handle, { passive: false });
    on('zoom-in', 'click', actions['+']);
    on('zoom-out', 'click', actions['-']);
    on('zoom-reset', 'click', actions['0']);
    on('tracks', 'keydown', (event) => actions[event.key] && actions[event.key]());
    on('tracks', 'wheel', (event) => this.turnWheel(event));
    on('tracks', 'mousedown', (event) => this.select(event));
    on('tracks', 'mouseleave', hideTip);
    on('scroller', 'scroll', () => this.drawTracks());
    on('graphs', 'mousemove', (event) => this.hoverGraphs(event));
    on('drawing', 'mousemove', (event) => this.hoverTracks(event));
    on('drawing', 'click', (event) => {
      const { track } = this.pick(event);
      if (!track || event.offsetX >= GUTTER) return;
      track.unfolded = !track.unfolded;
      this.layOut();
    });
    on('drawing', 'dblclick', (event) => {
      const { track, span = track } = this.pick(event);
      if (!span || event.offsetX < GUTTER) return;
      const margin = (span.end - span.start) / 20;
      this.show(span.start - margin, span.end + margin);
    });
  }
}
