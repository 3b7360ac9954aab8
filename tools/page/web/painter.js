// Draws the timeline: its axis, and the lines that are in view.
/* global byId, data, entryOf, clamp, format, cutMiddle, withoutFolder, colour, prepareCanvas,
   drawLabel, drawOutline, shortCommand, processOf, bars, lengthOf, isRun, labelOf, barOfPoint,
   flowsOf, firstEndingAfter, Selected, EVERYTHING, selection, isSelected, view, LINE, isUnfolded,
   lines, lineOf, currentMark, SLOT_NS, drawGraph */
/* exported indentOf, Painter */
'use strict';

const AXIS = 18;
const INDENT = 9;
const SCOPE_HUES = [262, 150, 46, 318, 96, 186, 232, 68, 286, 124];

// Each scope has its own colour, in the order in which they come.
const scopeHues = new Map();
function barColour(bar) {
  if (bar.isLog) return colour(['error', 'warning'].includes(bar.mark) ? bar.mark : 'accent');
  if (!isRun(bar)) return colour(bar.lasts && bar.category === 'event' ? 'process' : bar.category);
  const hue = entryOf(
    scopeHues,
    bar.name,
    () =>
      SCOPE_HUES[scopeHues.size % SCOPE_HUES.length] +
      7 * Math.floor(scopeHues.size / SCOPE_HUES.length),
  );
  return `hsl(${hue}, ${colour('scope-tone')})`;
}
bars.forEach(barColour);

const indentOf = ({ depth }) => 2 + Math.min(depth, 6) * INDENT;

class Painter {
  // `stands` says which bars are to stand out, or is null.
  constructor(stands) {
    const { scrollTop, clientHeight } = byId('scroller');
    this.stands = stands;
    this.scroll = scrollTop;
    this.height = clientHeight;
    this.pen = prepareCanvas(byId('drawing'), view.width, clientHeight);
    this.ticks = view.ticks(this.pen.letterWidth);
  }

  paint() {
    const { pen } = this;
    const shown = lines().filter(
      ({ top, height }) => top + height > this.scroll && top < this.scroll + this.height,
    );
    this.paintAxis();
    this.paintGrid(pen, this.height);
    for (const line of shown) {
      const top = line.top - this.scroll;
      this.paintGaps(line, top);
      if (line.graph) drawGraph(pen, line.graph, top);
      else if (line.row) this.paintRow(line, top);
      else this.paintLife(line, top);
    }
    this.paintSelection(shown);
    const mark = currentMark();
    if (mark && lineOf(mark)) this.paintMark(mark);
  }

  paintGrid(pen, height) {
    pen.fillStyle = colour('line');
    for (const [time] of this.ticks) pen.fillRect(Math.round(view.x(time)), 0, 1, height);
  }

  paintAxis() {
    const pen = prepareCanvas(byId('axis'), view.width, AXIS);
    const { range } = selection();
    pen.fillStyle = colour('wash');
    if (range) this.fill({ start: range[0], end: range[1] }, 0, AXIS, pen);
    this.paintGrid(pen, AXIS);
    drawLabel(
      pen,
      `${format.time(view.to - view.from)} in view`,
      4,
      AXIS / 2,
      view.gutter - 8,
      'quiet',
    );
    for (const [time, label] of this.ticks) {
      const [x, room] = [view.x(time) + 4, (label.length + 1) * pen.letterWidth];
      if (x + room < view.width) drawLabel(pen, label, x, AXIS / 2, room, 'quiet');
    }
  }

  // The left edge and the width of the part of a stretch of time that is in view.
  edges({ start, end }) {
    if (end < view.from || start > view.to) return [0, 0];
    const left = clamp(view.x(start), view.gutter, view.width - 1);
    return [left, Math.max(Math.min(view.width, view.x(end)) - left, 0.6)];
  }

  fill(times, top, height, pen = this.pen) {
    const [left, width] = this.edges(times);
    pen.fillRect(left, top, width, height);
    return [left, width];
  }

  // Stripes where events are missing: of the line's process, or in a graph of any.
  paintGaps(line, top) {
    const { pen } = this;
    const own = line.graph
      ? EVERYTHING
      : new Selected(processOf(line.who || line.track), null, null);
    pen.save();
    pen.beginPath();
    for (const [owner, start, end] of data.gaps) {
      const [left, width] = own.holds(owner) === false ? [0, 0] : this.edges({ start, end });
      if (width) pen.rect(left, top, Math.max(width, 2), line.height);
    }
    pen.clip();
    pen.beginPath();
    for (
      let x = view.gutter - 32 - (line.top % 8);
      data.gaps.length && x < view.width + 32;
      x += 8
    ) {
      pen.moveTo(x, top);
      pen.lineTo(x - line.height, top + line.height);
    }
    pen.strokeStyle = colour('gap');
    pen.stroke();
    pen.restore();
  }

  paintName(line, top) {
    const { pen } = this;
    const { who, track } = line;
    const y = top + LINE / 2;
    const number = who.kind === 'process' ? who.pid : who.tid;
    const id = number < 0 || view.gutter < 140 ? '' : String(number);
    const idLeft = view.gutter - 8 - id.length * pen.letterWidth;
    pen.fillStyle = colour(isSelected(who) ? 'wash' : 'stripe');
    pen.fillRect(0, top, view.gutter - 4, LINE - 1);
    pen.fillStyle = colour('quiet');
    if (track && track.rows.length)
      pen.fillText(isUnfolded(track) ? '\u25be' : '\u25b8', indentOf(line), y);
    pen.fillText(id, idLeft, y);
    const room = idLeft - indentOf(line) - 14;
    drawLabel(
      pen,
      cutMiddle(who.name, Math.floor(room / pen.letterWidth)),
      indentOf(line) + 11,
      y,
      room,
    );
  }

  paintLife(line, top) {
    const { pen } = this;
    const { who, track } = line;
    this.paintName(line, top);
    pen.fillStyle = colour(lengthOf(track || who) < 3 * view.step ? 'event' : 'alive');
    const [left, width] = this.fill(track || who, top + 1, LINE - 2);
    if (!width) return;
    if (track) this.paintActivity(track, top);
    if (who.kind === 'process') this.paintCommand(withoutFolder(who.command), left, width, top);
  }

  paintActivity(track, top) {
    const { pen } = this;
    const during = (slot, count) => ({
      start: Math.max(track.start, (track.firstSlot + slot) * SLOT_NS),
      end: Math.min(track.end, (track.firstSlot + slot + count) * SLOT_NS),
    });
    this.paintBars(track.calls, top, false);
    pen.fillStyle = colour('running');
    for (const { index, 0: run } of track.activity.matchAll(/[A-Z]+/g)) {
      this.fill(during(index, run.length), top + 1, LINE - 2);
    }
    pen.fillStyle = colour('activity');
    for (const { index, 0: run } of track.activity.toLowerCase().matchAll(/([b-z])\1*/g)) {
      pen.globalAlpha = Math.min(1, (run.charCodeAt(0) - 97) / 9);
      this.fill(during(index, run.length), top + LINE - 3, 2);
    }
    pen.globalAlpha = 1;
    if (isUnfolded(track)) return;
    this.paintInstants(track.instants, top, 3);
    pen.fillStyle = colour('accent');
    for (const bar of this.stands ? track.bars.filter(this.stands) : []) this.fill(bar, top, 3);
  }

  // In the bar if it fits there, and else on the side with most room.
  paintCommand(command, left, width, top) {
    const { pen } = this;
    const [before, after] = [left - view.gutter - 8, view.width - left - width - 8];
    const isInside =
      width - 8 >=
      Math.min(Math.min(command.length, 50) * pen.letterWidth, Math.max(before, after));
    const room = isInside ? width - 8 : Math.max(before, after);
    const label = shortCommand(command, Math.min(80, Math.floor(room / pen.letterWidth)));
    const length = label.length * pen.letterWidth + 1;
    const x = isInside ? left + 4 : after >= before ? left + width + 5 : left - 5 - length;
    if (room < 4 * pen.letterWidth) return;
    pen.fillStyle = colour('card');
    pen.globalAlpha = isInside ? 0.7 : 1;
    pen.fillRect(x - 2, top + 3, length + 3, LINE - 6);
    pen.globalAlpha = 1;
    drawLabel(pen, label, x, top + LINE / 2, length, isInside ? 'ink' : 'quiet');
  }

  paintRow(line, top) {
    const { name, bars: row } = line.row;
    drawLabel(this.pen, name, indentOf(line) + 11, top + LINE / 2, view.gutter - 30, 'quiet');
    if (row[0].lasts) this.paintBars(row, top, true);
    else this.paintInstants(row, top + 3, LINE - 6);
  }

  // Calls `paint` for each bar of a row that is in view, with how strong it is to be. It skips
  // those that end in the pixel of the one before, unless they stand out.
  eachInView(row, paint) {
    let paintedTo = -1;
    for (let i = firstEndingAfter(row, view.from); i < row.length && row[i].start <= view.to; i++) {
      const standsOut = Boolean(this.stands) && this.stands(row[i]);
      if (view.x(row[i].end) < paintedTo && !standsOut) continue;
      this.pen.fillStyle = barColour(row[i]);
      this.pen.globalAlpha = this.stands && !standsOut ? 0.3 : 1;
      paintedTo = paint(row[i], row[i + 1], standsOut);
    }
    this.pen.globalAlpha = 1;
  }

  // Spans far below a pixel are faint in a thread's own line, lest they seem to fill its time.
  paintBars(row, top, isLabelled) {
    const { pen } = this;
    this.eachInView(row, (bar, next, standsOut) => {
      if (!isLabelled) pen.globalAlpha *= Math.min(1, lengthOf(bar) / view.step / 0.6);
      const [left, width] = this.edges(bar);
      pen.fillRect(
        left,
        top + 1,
        width > 6 ? width - 0.5 : standsOut ? Math.max(width, 2) : width,
        LINE - 2,
      );
      if (!isLabelled) return -1;
      pen.globalAlpha = Math.max(pen.globalAlpha, 0.7);
      const label = width > 30 && (bar.mark ? `${labelOf(bar)} (${bar.mark})` : labelOf(bar));
      if (label) drawLabel(pen, label, left + 3, top + LINE / 2, width - 6);
      return left + width;
    });
  }

  paintInstants(row, top, height) {
    this.eachInView(row, (bar, next) => {
      const x = clamp(view.x(bar.start) - 1, view.gutter, view.width - 2);
      this.pen.fillRect(x, top, 2, height);
      const room = Math.min(view.width, next ? view.x(next.start) : Infinity) - x - 10;
      if (height > 3 && room > 40)
        drawLabel(this.pen, labelOf(bar), x + 5, top + height / 2, room, 'quiet');
      return x + 2;
    });
  }

  // Veils what is not selected.
  paintSelection(shown) {
    const { pen } = this;
    const chosen = selection();
    pen.fillStyle = colour('card');
    pen.globalAlpha = 0.6;
    for (const { who, track, top, height } of shown) {
      if ((who || track) && !chosen.has(track || who)) {
        pen.fillRect(view.gutter, top - this.scroll, view.width, height);
      }
    }
    if (chosen.range) {
      const [left, right] = chosen.range.map((time) =>
        clamp(view.x(time), view.gutter, view.width),
      );
      pen.fillRect(view.gutter, 0, left - view.gutter, this.height);
      pen.fillRect(right, 0, view.width, this.height);
    }
    pen.globalAlpha = 1;
  }

  paintMark(mark) {
    const { top, height } = lineOf(mark);
    const [left, width] = mark.kind === 'bar' ? this.edges(mark) : [1, view.gutter - 6];
    if (width) drawOutline(this.pen, left, top - this.scroll, width, height);
    if (mark.kind === 'bar') flowsOf(mark).forEach((points) => this.paintFlow(points));
  }

  paintFlow(points) {
    const { pen } = this;
    const places = points
      .filter(({ track }) => track)
      .slice(0, 200)
      .map((point) => {
        const bar = barOfPoint(point);
        const line = lineOf(bar && bar.track === point.track ? bar : point.track);
        return [clamp(view.x(point.time), -1e5, 1e5), line.top - this.scroll + LINE - 1];
      });
    pen.save();
    pen.beginPath();
    pen.rect(view.gutter, 0, view.width, this.height);
    pen.clip();
    pen.beginPath();
    pen.strokeStyle = pen.fillStyle = colour('accent');
    pen.lineWidth = 1.5;
    for (const [x, y] of places) {
      pen.lineTo(x, y);
      pen.fillRect(x - 2.5, y - 2.5, 5, 5);
    }
    pen.stroke();
    pen.restore();
  }
}
