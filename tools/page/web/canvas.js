// What the canvases share: colours, labels and the tooltip.
/* global byId, element, entryOf, clamp, ELLIPSIS, cutMiddle */
/* exported colour, keptDrawn, prepareCanvas, drawLabel, drawOutline, scrollToShow, placeIn,
   attachTip */
'use strict';

const colours = new Map();
const colour = (name) =>
  entryOf(colours, name, () =>
    getComputedStyle(document.body).getPropertyValue(`--${name}`).trim(),
  );

const darkness = window.matchMedia('(prefers-color-scheme: dark)');
darkness.addEventListener('change', () => colours.clear());

// Returns `draw`, and also calls it whenever the size of an element or the page's colours change.
function keptDrawn(watched, draw, size = () => watched.clientWidth) {
  let drawnAt = null;
  const drawAndNote = () => {
    draw();
    drawnAt = size();
  };
  new ResizeObserver(() =>
    requestAnimationFrame(() => drawnAt !== size() && drawAndNote()),
  ).observe(watched);
  darkness.addEventListener('change', drawAndNote);
  return drawAndNote;
}

// Sizes and clears a canvas, and returns a context that draws in CSS pixels.
function prepareCanvas(canvas, width, height) {
  const ratio = window.devicePixelRatio || 1;
  canvas.width = width * ratio;
  canvas.height = height * ratio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext('2d');
  pen.scale(ratio, ratio);
  pen.font = `11px ${colour('fixed-font')}`;
  pen.textBaseline = 'middle';
  pen.letterWidth = pen.measureText('m').width;
  return pen;
}

// Draws as much of a label as fits in `room` pixels.
function drawLabel(pen, label, x, y, room, shade = 'ink') {
  const letters = Math.floor(room / pen.letterWidth);
  if (letters < Math.min(4, label.length)) return;
  pen.fillStyle = colour(shade);
  pen.fillText(label.length > letters ? label.slice(0, letters - 1) + ELLIPSIS : label, x, y, room);
}

function drawOutline(pen, left, top, width, height) {
  pen.strokeStyle = colour('ink');
  pen.lineWidth = 2;
  pen.strokeRect(left, top + 1, Math.max(width, 2), height - 2);
}

// Scrolls no further than it takes to show a stretch of what an element holds.
function scrollToShow(scroller, top, height) {
  scroller.scrollTop = Math.min(
    top,
    Math.max(scroller.scrollTop, top + height - scroller.clientHeight),
  );
}

// Where in an element a mouse event was.
function placeIn(target, { clientX, clientY }) {
  const box = target.getBoundingClientRect();
  return { x: clientX - box.left, y: clientY - box.top };
}

function showTip({ clientX, clientY }, [title, ...lines]) {
  const tip = byId('tip');
  tip.replaceChildren(
    element('b', '', cutMiddle(title, 300)),
    ...lines.filter(Boolean).map((line) => element('div', '', cutMiddle(line, 300))),
  );
  tip.hidden = false;
  tip.style.left = '0';
  const below = clientY + 16 + tip.offsetHeight < window.innerHeight;
  tip.style.left = `${clamp(clientX + 12, 0, window.innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${below ? clientY + 16 : clientY - tip.offsetHeight - 8}px`;
}

// `describe` gives the lines for a place in the canvas, or null. Returns a function to call after
// each drawing, since something else may then lie under the pointer.
function attachTip(canvas, describe) {
  let pointer = null;
  const update = () => {
    const lines =
      pointer && !pointer.buttons && canvas.offsetParent && describe(placeIn(canvas, pointer));
    if (lines) showTip(pointer, lines);
    else byId('tip').hidden = true;
  };
  for (const type of ['mousemove', 'mouseleave']) {
    canvas.addEventListener(type, (event) => {
      pointer = type === 'mousemove' ? event : null;
      update();
    });
  }
  return () => pointer && update();
}
