// The timeline's answers to the mouse and the keyboard.
/* global byId, data, element, onKeys, clamp, format, withoutFolder, keptDrawn, scrollToShow,
   placeIn, attachTip, state, asTimes, shortCommand, tracks, processOf, bars, lengthOf,
   fieldsInLine, firstEndingAfter, SELECTION_KEYS, toggling, framesOfStack, view, LINE, isUnfolded,
   unfolding, lines, lineOf, addressOf, currentMark, ranging, omissionsOfTimeline, formatGraph,
   valueAt, indentOf, Painter, standingOut, startSearch */
/* exported startTimeline */
'use strict';

const LEGEND = ['file', 'socket', 'lock', 'idle', 'process'];
const DRAG_LEAST = 4; // Pixels.

// Pointing

function barNear(row, x) {
  return [0, 3]
    .map((slack) => {
      const bar = row[firstEndingAfter(row, view.timeAt(x - slack))];
      return bar && bar.start <= view.timeAt(x + slack) ? bar : null;
    })
    .find(Boolean);
}

// The line and the bar at a place in the drawing; either may be missing.
function pointedAt({ x, y }) {
  const down = y + byId('scroller').scrollTop;
  const line = lines().find(({ top, height }) => down >= top && down < top + height);
  if (!line || !line.track || x < view.gutter) return { line };
  const { row, track } = line;
  const hasInstants = !isUnfolded(track) && down - line.top < 6;
  return {
    line,
    bar: row
      ? barNear(row.bars, x)
      : (hasInstants && barNear(track.instants, x)) || barNear(track.calls, x),
  };
}

function describePlace(place) {
  const { line, bar } = pointedAt(place);
  const lasting = (times) =>
    (lengthOf(times) ? `${format.time(lengthOf(times))}, from ` : 'at ') +
    format.moment(times.start, Math.min(view.step, lengthOf(times) / 10 || view.step));
  if (bar) {
    return [
      bar.mark ? `${bar.name} (${bar.mark})` : bar.name,
      bar.subject,
      fieldsInLine(bar),
      lasting(bar),
      ...(bar.stack === null ? [] : framesOfStack(bar.stack).slice(0, 3)),
      bar.track.label,
    ];
  }
  if (line && line.who) {
    return [
      `${line.who.kind} ${line.who.label}`,
      shortCommand(withoutFolder(processOf(line.who).command), 200),
      lasting(line.who),
    ];
  }
  const value = line && line.graph && place.x >= view.gutter ? valueAt(line.graph, place.x) : null;
  return value === null
    ? null
    : [
      `${line.graph.name}: ${formatGraph(line.graph, value)}`,
      `at ${format.moment(view.timeAt(place.x), view.step)}`,
    ];
}

function clickAt(place) {
  const { line, bar } = pointedAt(place);
  const item = bar || (line && (line.who || line.graph));
  if (line && line.who && line.track && place.x < indentOf(line) + 11) {
    state.go(unfolding(!isUnfolded(line.track), line.track));
  } else {
    const isOnName = line && line.who && place.x < view.gutter;
    state.go({ item: item ? addressOf(item) : null, ...(isOnName && toggling(line.who)) });
  }
}

function fitAt(place) {
  const { line, bar } = pointedAt(place);
  const times = bar || (line && line.who);
  if (times && place.x >= view.gutter) state.go(view.fitting(times));
}

// A drag selects a range, and anything shorter is a click.
function press(down) {
  const place = placeIn(byId('drawing'), down);
  if (down.button || place.x > view.width) return;
  const box = byId('dragged');
  const edges = (event) =>
    [place.x, placeIn(byId('drawing'), event).x]
      .map((x) => clamp(x, view.gutter, view.width))
      .sort((a, b) => a - b);
  const drag = (event) => {
    const [left, right] = edges(event);
    box.hidden = right - left < DRAG_LEAST;
    Object.assign(box.style, { left: `${left}px`, width: `${right - left}px` });
  };
  window.addEventListener('mousemove', drag);
  window.addEventListener(
    'mouseup',
    (event) => {
      window.removeEventListener('mousemove', drag);
      box.hidden = true;
      const [left, right] = edges(event);
      if (right - left >= DRAG_LEAST)
        state.go(ranging({ start: view.timeAt(left), end: view.timeAt(right) }));
      else if (place.y >= 0) clickAt(place);
    },
    { once: true },
  );
}

function turnWheel(event) {
  const pixels = event.deltaMode ? 30 : 1;
  if (event.ctrlKey || event.metaKey) {
    const about = clamp(view.timeAt(placeIn(byId('drawing'), event).x), view.from, view.to);
    state.adjust(view.zoomed(Math.exp((event.deltaY * pixels) / 300), about));
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    state.adjust(view.moved(((event.deltaX || event.deltaY) * pixels) / view.width));
  } else {
    return;
  }
  event.preventDefault();
}

// Keys. The mark is the cursor.

function moveCursor(item) {
  state.adjust({ item: addressOf(item), ...(item.kind === 'bar' && view.reaching(item)) });
}

// The time that stays in place, as the cursor changes lines or the view zooms.
function cursorTime() {
  const mark = currentMark();
  const [from, to] = mark && mark.kind === 'bar' ? [mark.start, mark.end] : [view.from, view.to];
  return (clamp(from, view.from, view.to) + clamp(to, view.from, view.to)) / 2;
}

function moveDown(by) {
  const mark = currentMark();
  const at = mark ? lines().indexOf(lineOf(mark)) + by : lines().findIndex(({ who }) => who);
  const { row, who, graph } = lines()[clamp(at, 0, lines().length - 1)];
  const time = cursorTime();
  const next = row && firstEndingAfter(row.bars, time);
  const distance = (bar) => Math.max(bar.start - time, time - bar.end);
  moveCursor(
    who ||
      graph ||
      row.bars.slice(Math.max(0, next - 1), next + 1).sort((a, b) => distance(a) - distance(b))[0],
  );
}

// Along a row of bars; on a name, it folds or unfolds.
function moveAlong(by) {
  const mark = currentMark();
  const { row, track } = (mark && lineOf(mark)) || {};
  if (row) moveCursor(row.bars[clamp(row.bars.indexOf(mark) + by, 0, row.bars.length - 1)]);
  else if (track) state.adjust(unfolding(by > 0, track));
  else state.adjust(view.moved(by / 5));
}

function selectMark() {
  const mark = currentMark();
  if (!mark || mark.kind === 'graph') return;
  state.go(mark.kind !== 'bar' ? toggling(mark) : mark.lasts ? ranging(mark) : view.fitting(mark));
}

function listenToTimeline() {
  const zoomBy = (factor) => () => state.adjust(view.zoomed(factor, cursorTime()));
  const fit = () => state.go({ view: null });
  const on = (id, type, handle) => byId(id).addEventListener(type, handle, { passive: false });
  on('zoom-in', 'click', zoomBy(0.5));
  on('zoom-out', 'click', zoomBy(2));
  on('zoom-reset', 'click', fit);
  on('taller', 'click', () => state.go({ tall: state.get('tall') ? null : 1 }));
  on('tracks', 'wheel', turnWheel);
  on('tracks', 'mousedown', press);
  on('drawing', 'dblclick', (event) => fitAt(placeIn(byId('drawing'), event)));
  onKeys(byId('tracks'), {
    '+': zoomBy(0.5),
    '=': zoomBy(0.5),
    '-': zoomBy(2),
    '0': fit,
    'r': () => state.go({ range: asTimes(view.from, view.to) }),
    'Enter': selectMark,
    'ArrowUp': () => moveDown(-1),
    'ArrowDown': () => moveDown(1),
    'ArrowLeft': () => moveAlong(-1),
    'ArrowRight': () => moveAlong(1),
    'Shift+ArrowLeft': () => state.adjust(view.moved(-0.2)),
    'Shift+ArrowRight': () => state.adjust(view.moved(0.2)),
  });
}

function writeLegend() {
  const present = new Set(bars.map(({ category }) => category));
  const names = [
    tracks.some(({ activity }) => /[A-Z]/.test(activity)) && 'running',
    ...LEGEND.filter((name) => present.has(name)),
    data.gaps.length > 0 && 'gap',
  ];
  byId('legend').append(
    ...names.filter(Boolean).map((name) => {
      const swatch = element('i', name);
      swatch.style.setProperty('--swatch', `var(--${name})`);
      return element('span', '', swatch, name);
    }),
  );
}

function startTimeline() {
  const scroller = byId('scroller');
  const updateTip = attachTip(byId('drawing'), describePlace);
  const draw = keptDrawn(
    scroller,
    () => {
      view.measure();
      new Painter(standingOut()).paint();
      updateTip();
    },
    () => `${scroller.clientWidth} ${scroller.clientHeight}`,
  );
  byId('timeline').hidden = false;
  byId('timeline-note').textContent = omissionsOfTimeline().join(' ');
  writeLegend();
  listenToTimeline();
  startSearch();
  state.watch(['flip', 'tall'], () => {
    const { top, height } = lines()[lines().length - 1];
    byId('extent').style.height = `${top + height}px`;
    byId('taller').setAttribute('aria-pressed', Boolean(state.get('tall')));
    document.body.classList.toggle('tall', Boolean(state.get('tall')));
  });
  state.watch(['item'], () => {
    const line = currentMark() && lineOf(currentMark());
    if (line) scrollToShow(scroller, Math.max(0, line.top - 2 * LINE), line.height + 5 * LINE);
  });
  state.watch(['view', 'flip', 'tall', 'item', 'find', ...SELECTION_KEYS], draw);
  scroller.addEventListener('scroll', draw);
}
