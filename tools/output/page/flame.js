// The flame graphs: one for each weight that the trace has, with zoom and search.
/* global data, text, byId, element, format, colour, prepareCanvas, drawLabel, showTip, hideTip,
   onRedraw */
/* exported FlameGraph */
'use strict';

const FRAME_HEIGHT = 18;
const FRAME_ROWS_MAX = 400;
const WEIGHTS = [
  ['cpu', 'CPU', 'time'],
  ['wall', 'Wall time', 'time'],
  ['bytes', 'Bytes allocated', 'bytes'],
  ['allocations', 'Allocations', 'count'],
  ['peak', 'Heap at its peak', 'bytes'],
  ['leaked', 'Never freed', 'bytes'],
  ['time', 'Scopes', 'time'],
  ['wait', 'Lock contention', 'time'],
  ['idle', 'Idle waits', 'time'],
];

function buildTree({ total, nodes }) {
  const all = [{ name: 'all', label: 'all', total, children: [], parent: null }];
  for (const [parent, name, weight, label] of nodes) {
    const node = {
      name: text(name), label: text(label), total: weight, children: [], parent: all[parent],
    };
    node.parent.children.push(node);
    all.push(node);
  }
  for (const node of all) node.children.sort((a, b) => b.total - a.total);
  return all[0];
}

// A function keeps its colour everywhere. Frames that have only an offset are grey.
function frameColour(name) {
  if (name === 'all' || /(^|\+)0x[0-9a-f]+$/.test(name)) return colour('idle');
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return `hsl(${12 + hash % 38}, ${70 + hash % 23}%, ${colour('frame-light')})`;
}

class FlameGraph {
  static weights() {
    return WEIGHTS.filter(([key]) => data.flames[key].total);
  }

  constructor() {
    for (const [key, title, unit] of FlameGraph.weights()) {
      const button = element('button', '', title);
      button.addEventListener('click', () => this.choose(button, key, unit));
      byId('weights').append(button);
    }
    const canvas = byId('flames');
    canvas.addEventListener('mousemove', (event) => this.hover(event));
    canvas.addEventListener('mouseleave', hideTip);
    canvas.addEventListener('click', (event) => {
      this.focus = this.pick(event) || this.focus;
      this.draw();
    });
    byId('flame-search').addEventListener('input', () => this.draw());
    byId('weights').firstChild.click();
    onRedraw(() => this.draw());
  }

  choose(button, key, unit) {
    for (const each of byId('weights').children) each.setAttribute('aria-pressed', each === button);
    this.describe = format[unit];
    this.root = this.focus = buildTree(data.flames[key]);
    this.draw();
  }

  // The frame in focus and its callers take the whole width.
  layOut(width) {
    const callers = [];
    for (let node = this.focus.parent; node; node = node.parent) callers.unshift(node);
    this.boxes = callers.map((node, row) => ({ node, row, left: 0, width, above: true }));
    const place = (node, row, left) => {
      const box = { node, row, left, width: width * node.total / this.focus.total };
      if (box.width < 1 || row >= FRAME_ROWS_MAX) return;
      this.boxes.push(box);
      for (const child of node.children) {
        place(child, row + 1, left);
        left += width * child.total / this.focus.total;
      }
    };
    place(this.focus, callers.length, 0);
  }

  draw() {
    const width = byId('flame-scroller').clientWidth;
    const sought = byId('flame-search').value.trim().toLowerCase();
    const matches = (node) => sought && node.name.toLowerCase().includes(sought);
    this.layOut(width);
    const rows = 1 + Math.max(...this.boxes.map((box) => box.row));
    const pen = prepareCanvas(byId('flames'), width, rows * FRAME_HEIGHT);
    for (const { node, row, left, width: room, above } of this.boxes) {
      const top = row * FRAME_HEIGHT;
      pen.globalAlpha = above || (sought && !matches(node)) ? 0.45 : 1;
      pen.fillStyle = matches(node) ? colour('file') : frameColour(node.name);
      pen.fillRect(left, top, Math.max(room - 1, 0.7), FRAME_HEIGHT - 1);
      const full = `${node.label}  ${this.describe(node.total)}`;
      const label = full.length * pen.letterWidth < room - 8 ? full : node.label;
      drawLabel(pen, label, left + 4, top + FRAME_HEIGHT / 2, room - 8);
    }
    const matched = (node) => (matches(node) ? node.total
      : node.children.reduce((sum, child) => sum + matched(child), 0));
    byId('matched').textContent =
      sought ? `${format.share(matched(this.root), this.root.total)} matches` : '';
  }

  pick({ offsetX, offsetY }) {
    const found = this.boxes.find((box) => box.row === Math.floor(offsetY / FRAME_HEIGHT) &&
      offsetX >= box.left && offsetX < box.left + box.width);
    return found && found.node;
  }

  hover(event) {
    const node = this.pick(event);
    if (!node) {
      hideTip();
      return;
    }
    showTip(event, node.name,
      `${this.describe(node.total)}, ${format.share(node.total, this.root.total)}`);
  }
}
