// The tree of frames, and what each weighs: in the selection, or on the two sides of a comparison.
/* global data, text, remembered, inGroups, entryOf, clamp, state, SELECTION_KEYS, EVERYTHING,
   selection, Figure, Breakdown */
/* exported SMALLER, allFrames, callersOf, WEIGHTS, weightOfSection, followedBy, breakdownOf, weigh,
   flame, changeOf, weightMatching */
'use strict';

const SMALLER = '(smaller frames)';

function readFrames() {
  const labels = new Map(inGroups(data.frames.labels, 2));
  const all = [{ kind: 'frame', index: 0, name: 'all', label: 'all', parent: null, children: [] }];
  for (const [back, name] of inGroups(data.frames.nodes, 2)) {
    const frame = {
      kind: 'frame',
      index: all.length,
      name: name === null ? SMALLER : text(name),
      label: name === null ? SMALLER : text(labels.has(name) ? labels.get(name) : name),
      standsIn: !name, // For those that are left out; or its name is.
      parent: all[all.length - back],
      children: [],
    };
    frame.parent.children.push(frame);
    all.push(frame);
  }
  return all;
}

const allFrames = readFrames();

function callersOf(frame) {
  const callers = [];
  for (let above = frame.parent; above; above = above.parent) callers.push(above);
  return callers;
}

// Without stacks, the heap's graphs would be one frame that says nothing.
function hasFrames({ key }) {
  const weight = data.weights[key];
  if (!weight) return false;
  const indices = data.diff
    ? [...inGroups([...weight.old.selves, ...weight.new.selves], 2)]
    : weight.accounts;
  return indices.some(([index]) => allFrames[index].name !== '(no stack)');
}

const WEIGHTS = [
  { key: 'cpu', title: 'CPU', type: 'time', section: 'cpu' },
  { key: 'wall', title: 'Wall time', type: 'time' },
  { key: 'time', title: 'Scopes', type: 'time', section: 'scopes' },
  { key: 'bytes', title: 'Bytes allocated', type: 'bytes', section: 'memory' },
  { key: 'allocations', title: 'Allocations', type: 'count' },
  { key: 'peak', title: 'Heap at its peak', type: 'bytes', follows: 'nothing' },
  { key: 'leaked', title: 'Never freed', type: 'bytes', section: 'leaks', follows: 'process' },
  { key: 'wait', title: 'Lock contention', type: 'time', section: 'locks' },
  { key: 'idle', title: 'Idle waits', type: 'time', section: 'idle' },
].filter(hasFrames);

const weightOfSection = ({ name }) => WEIGHTS.find(({ section }) => section === name);

// A comparison opens with the weight of its largest change.
const FIRST_WEIGHT = (data.diff && data.sections.map(weightOfSection).find(Boolean)) || WEIGHTS[0];

// A figure for each frame: its own, and with all below it.
class Weighing {
  constructor(selves) {
    this.self = allFrames.map(({ index }) => selves.get(index) || new Figure());
    this.total = this.self.map((figure) => new Figure().add(figure));
    for (let i = allFrames.length; --i;) this.total[allFrames[i].parent.index].add(this.total[i]);
  }

  // The weight below the frames that pass a test, and that of the stand-ins outside and inside it.
  matching(matches) {
    const sums = { shown: new Figure(), outside: 0, inside: 0 };
    const isIn = allFrames.map(() => false);
    for (const frame of allFrames.slice(1)) {
      const isBelow = isIn[frame.parent.index];
      isIn[frame.index] = isBelow || (!frame.standsIn && matches(frame.name));
      if (isIn[frame.index] && !isBelow) sums.shown.add(this.total[frame.index]);
      if (frame.standsIn) sums[isBelow ? 'inside' : 'outside'] += this.self[frame.index].high;
    }
    return sums;
  }
}

// The part of the selection that a weight can follow.
const followedBy = ({ follows }) =>
  follows === 'nothing' ? EVERYTHING : follows ? selection().ofProcess() : selection();

const breakdownOf = ({ key }) => new Breakdown(data.weights[key]);

function weigh(weight) {
  const sums = breakdownOf(weight).sum(followedBy(weight));
  return new Weighing(new Map([...sums].map(([index, [figure]]) => [index, figure])));
}

// In a comparison, frames are as wide as one side or as both.
function weighSides(weight, widths) {
  const selves = (...sides) => {
    const sums = new Map();
    for (const [index, self] of sides.flatMap((side) => [
      ...inGroups(data.weights[weight.key][side].selves, 2),
    ])) {
      entryOf(sums, index, () => new Figure()).add(new Figure(self));
    }
    return new Weighing(sums);
  };
  const sides = { old: selves('old'), new: selves('new') };
  return { sides, widths: ['old', 'new'].includes(widths) ? sides[widths] : selves('old', 'new') };
}

// What the flame graph shows now: { weight, widths }, and in a comparison its `sides`.
const flame = remembered(
  () => state.signature('weight', 'widths', ...SELECTION_KEYS),
  () => {
    const weight = WEIGHTS.find(({ key }) => key === state.get('weight')) || FIRST_WEIGHT;
    return {
      weight,
      ...(data.diff ? weighSides(weight, state.get('widths')) : { widths: weigh(weight) }),
    };
  },
);

// A frame in a comparison. Its change counts by the same rule as that of a row.
function changeOf(frame) {
  const { weight, sides } = flame();
  const {
    least,
    old: { sample: oldSample },
    new: { sample: newSample },
  } = data.weights[weight.key];
  const [before, after] = [sides.old, sides.new].map(({ total }) => total[frame.index].value);
  const heaviest = Math.max(oldSample, newSample);
  const variance = Math.max(
    oldSample * after + newSample * before,
    weight.key === 'cpu' ? heaviest * (before + after) : 0,
  );
  const noise = Math.max(
    1,
    least,
    data.standardErrors * Math.sqrt(variance),
    data.leastSamples * heaviest,
  );
  return { before, after, noise, counts: Math.abs(after - before) >= noise };
}

// The weight of the stacks that have a matching name, those in frames that are left out too.
// What frames.c lists of their names is for everything, so a part of that has wider bounds.
function weightMatching(weighing, weight, matches) {
  const { shown, outside, inside } = weighing.matching(matches);
  const { names, unlisted } = data.frames.hidden[weight.key] || { names: [], unlisted: 0 };
  const isForAll = !data.diff && followedBy(weight).isAll;
  let low = shown.low;
  let unseen = unlisted;
  for (const [name, total, hidden] of inGroups(names, 3)) {
    if (name && !matches(text(name))) continue;
    if (name && isForAll) low = Math.max(low, total, shown.low + hidden - inside);
    unseen += hidden;
  }
  const high = shown.high + Math.min(outside, unseen);
  return new Figure(low, clamp(shown.value, low, high), high);
}
