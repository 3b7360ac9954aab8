// Draws the flame graph, and answers the mouse and the keyboard there.
/* global byId, data, button, refill, onKeys, remembered, format, colour, keptDrawn, prepareCanvas,
   drawLabel, drawOutline, scrollToShow, placeIn, attachTip, state, sought, SELECTION_KEYS,
   selection, INEXACT, SMALLER, allFrames, callersOf, WEIGHTS, flame, changeOf, weightMatching,
   rowsOf, addressOf, currentItem */
/* exported totalOf, calleesOf, figureOfFrame, zoomingTo, startFlame */
'use strict';

const FRAME_HEIGHT = 18;
const FRAME_ROWS_MAX = 400;
const FLAME_KEYS = ['weight', 'widths', 'zoom', ...SELECTION_KEYS];

const totalOf = (frame) => flame().widths.total[frame.index];
const calleesOf = (frame) =>
  frame.children
    .filter((child) => totalOf(child).value)
    .sort((a, b) => a.standsIn - b.standsIn || totalOf(b) - totalOf(a));

// The frame that the state names; or if that weighs nothing here, its nearest caller that does.
function zoomedFrame() {
  let frame = state.among('zoom', allFrames) || allFrames[0];
  while (frame.parent && !totalOf(frame).value) frame = frame.parent;
  return frame;
}

// The zoomed frame and its callers take the whole width.
const frameBoxes = remembered(
  () => state.signature(...FLAME_KEYS) + byId('flame-scroller').clientWidth,
  () => {
    const zoomed = zoomedFrame();
    const pixels = byId('flame-scroller').clientWidth / totalOf(zoomed).value;
    const boxes = callersOf(zoomed)
      .reverse()
      .map((frame, row) => ({
        frame,
        row,
        left: 0,
        width: pixels * totalOf(zoomed).value,
        isAbove: true,
      }));
    const place = (frame, row, left) => {
      const width = pixels * totalOf(frame).value;
      if (!(width >= 1) || row >= FRAME_ROWS_MAX) return;
      boxes.push({ frame, row, left, width });
      for (const callee of calleesOf(frame)) {
        place(callee, row + 1, left);
        left += pixels * totalOf(callee).value;
      }
    };
    place(zoomed, boxes.length, 0);
    return boxes;
  },
);

// A function keeps its colour everywhere. Frames that are no named code are grey.
function nameColour({ name, parent }) {
  if (!parent || name === SMALLER || /(^|\+)0x[0-9a-f]+$|^\((not |neither )/.test(name))
    return colour('idle');
  if (name.startsWith('(waiting in ')) return colour('file');
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return `hsl(${12 + (hash % 38)}, ${colour('frame-tone')})`;
}

// Red has grown and blue has shrunk, the stronger the more.
function changeColour(frame) {
  const { before, after, counts } = changeOf(frame);
  const strength = 25 + (75 * Math.abs(after - before)) / Math.max(before, after);
  const pure = colour(after > before ? 'grew' : 'shrank');
  return `color-mix(in srgb, ${pure} ${counts ? strength : 0}%, ${colour('idle')})`;
}

function figureOfFrame(frame) {
  const { type } = flame().weight;
  if (!data.diff) return totalOf(frame).short(type);
  const { before, after } = changeOf(frame);
  return after === before ? 'no change' : format.change(after - before, type);
}

const nameMatches = (name) =>
  Boolean(sought('match')) && name.toLowerCase().includes(sought('match'));

function paintFlame() {
  const boxes = frameBoxes();
  const rows = 1 + Math.max(0, ...boxes.map(({ row }) => row));
  const pen = prepareCanvas(
    byId('flames'),
    byId('flame-scroller').clientWidth,
    rows * FRAME_HEIGHT,
  );
  for (const { frame, row, left, width, isAbove } of boxes) {
    const top = row * FRAME_HEIGHT;
    const matches = frame.parent && !frame.standsIn && nameMatches(frame.name);
    pen.globalAlpha = !matches && (isAbove || sought('match')) ? 0.45 : 1;
    pen.fillStyle = data.diff ? changeColour(frame) : matches ? colour('match') : nameColour(frame);
    pen.fillRect(left, top, Math.max(width - 1, 0.7), FRAME_HEIGHT - 1);
    pen.globalAlpha = Math.max(pen.globalAlpha, 0.75);
    const full = width > 60 ? `${frame.label}  ${figureOfFrame(frame)}` : frame.label;
    drawLabel(
      pen,
      full.length * pen.letterWidth < width - 8 ? full : frame.label,
      left + 4,
      top + FRAME_HEIGHT / 2,
      width - 8,
    );
  }
  pen.globalAlpha = 1;
  const marked = boxes.find(({ frame }) => frame === currentItem());
  if (marked)
    drawOutline(
      pen,
      marked.left + 1,
      marked.row * FRAME_HEIGHT,
      marked.width - 3,
      FRAME_HEIGHT - 1,
    );
}

function describeMatches() {
  const { weight, widths, sides } = flame();
  const figures = (sides ? [sides.old, sides.new] : [widths]).map((each) =>
    weightMatching(each, weight, nameMatches),
  );
  if (figures.every(({ high }) => !high)) return 'no match';
  return sides
    ? `${figures.map((figure) => figure.bounds(weight.type)).join(' \u2192 ')} matches`
    : `${figures[0].shareOf(widths.total[0]).bounds('share')} matches`;
}

function notesOfFlame() {
  const { weight, widths } = flame();
  const { track, range, isAll } = selection();
  const smaller = widths.matching(() => false).outside;
  return [
    !widths.total[0].value && 'Nothing in the selection has this weight.',
    data.diff && 'Red has grown and blue has shrunk. Grey changes are too small to count.',
    weight.follows === 'nothing' &&
      !isAll &&
      'The peak does not follow the selection: this is for everything.',
    weight.follows === 'process' &&
      (track || range) &&
      'Leaks are known by process, but not by thread or time.',
    !data.diff &&
      data.estimated &&
      ['bytes', 'allocations', 'peak', 'leaked'].includes(weight.key) &&
      'The heap was sampled, so these are estimates.',
    range &&
      ['cpu', 'wall'].includes(weight.key) &&
      'A CPU sample counts in full where it was taken.',
    weight.key === 'time' &&
      rowsOf('scopes').some(({ cells }) => cells.self_ns === null) &&
      'Runs whose self time is not known are left out.',
    frameBoxes().some(({ frame }) => !totalOf(frame).isExact(weight.type)) && INEXACT,
    smaller > 0 &&
      `${format.share(smaller / widths.total[0].high)} ends in ${SMALLER}, ` +
        'which the page leaves out.',
  ].filter(Boolean);
}

const frameAt = ({ x, y }) =>
  (
    frameBoxes().find(
      ({ row, left, width }) =>
        row === Math.floor(y / FRAME_HEIGHT) && x >= left && x < left + width,
    ) || {}
  ).frame;

function describeFrame(frame) {
  const {
    weight: { type },
    widths,
  } = flame();
  if (!data.diff) {
    return [
      frame.name,
      `${totalOf(frame).bounds(type)}, ${totalOf(frame).shareOf(widths.total[0]).short('share')}`,
    ];
  }
  const { before, after } = changeOf(frame);
  return [frame.name, `${format[type](before)} \u2192 ${format[type](after)}`];
}

const zoomingTo = (frame) => ({ item: addressOf(frame), zoom: frame.index || null });

// The item is the cursor. `next` gives the frame to go to from it, if there is one.
function moveInFlame(next) {
  const item = currentItem();
  const frame = item && item.kind === 'frame' ? next(item) : zoomedFrame();
  if (!frame) return;
  const isDrawn = frameBoxes().some((box) => box.frame === frame);
  const above =
    frame.parent && totalOf(frame) / totalOf(frame.parent) > 0.02 ? frame.parent : frame;
  state.adjust({ item: addressOf(frame), ...(!isDrawn && { zoom: above.index || null }) });
  scrollToShow(byId('flame-scroller'), callersOf(frame).length * FRAME_HEIGHT, 2 * FRAME_HEIGHT);
}

function listenToFlame() {
  const sibling = (by) => (frame) => {
    const siblings = frame.parent ? calleesOf(frame.parent) : [];
    return siblings[siblings.indexOf(frame) + by];
  };
  byId('flames').addEventListener('click', (event) => {
    const frame = frameAt(placeIn(byId('flames'), event));
    if (frame) state.go(zoomingTo(frame));
  });
  onKeys(byId('flame-scroller'), {
    'ArrowUp': () => moveInFlame((frame) => frame.parent),
    'ArrowDown': () => moveInFlame((frame) => calleesOf(frame)[0]),
    'ArrowLeft': () => moveInFlame(sibling(-1)),
    'ArrowRight': () => moveInFlame(sibling(1)),
    'Enter': () =>
      currentItem() && currentItem().kind === 'frame' && state.go(zoomingTo(currentItem())),
    '0': () => state.go({ zoom: null }),
  });
}

function choice(title, isChosen, changes) {
  const made = button('', () => state.go(changes), title);
  made.setAttribute('aria-pressed', isChosen);
  return made;
}

const WIDTHS = data.diff ? { '': 'Width: both', old: 'old', new: 'new' } : {};

function writeFlameWords() {
  const weightChoice = (weight) =>
    choice(weight.title, weight === flame().weight, { weight: weight.key, zoom: null });
  const widthChoice = ([widths, title]) =>
    choice(title, state.get('widths') === widths, { widths });
  refill(byId('weights'), ...WEIGHTS.map(weightChoice));
  refill(byId('widths'), ...Object.entries(WIDTHS).map(widthChoice));
  byId('matched').textContent = sought('match') && describeMatches();
  byId('flame-note').textContent = notesOfFlame().join(' ');
}

function startFlame() {
  const describe = (place) => frameAt(place) && describeFrame(frameAt(place));
  const updateTip = attachTip(byId('flames'), describe);
  const writeWords = remembered(() => state.signature('match', ...FLAME_KEYS), writeFlameWords);
  const draw = keptDrawn(byId('flame-scroller'), () => {
    if (byId('flame').hidden) return;
    writeWords();
    paintFlame();
    updateTip();
  });
  listenToFlame();
  state.bind(byId('match'), 'match');
  state.watch(['tab', 'item', 'match', ...FLAME_KEYS], draw);
}
