// The details of a frame of the flame graph.
/* global data, format, state, allFrames, callersOf, followedBy, breakdownOf, flame, changeOf,
   block, facts, actions, ranking, ownerRanking, totalOf, calleesOf, figureOfFrame, zoomingTo */
/* exported frameDetails */
'use strict';

function frameFacts(frame) {
  const { weight, widths } = flame();
  const { type } = weight;
  if (!data.diff) {
    return facts([
      ['Total', totalOf(frame).bounds(type)],
      ['Share', totalOf(frame).shareOf(widths.total[0]).bounds('share')],
      ['Self', widths.self[frame.index].bounds(type)],
    ]);
  }
  const { before, after, noise } = changeOf(frame);
  return facts([
    ['Old', format[type](before)],
    ['New', format[type](after)],
    ['Change', figureOfFrame(frame)],
    ['Counts from', format[type](noise)],
  ]);
}

function frameEntry(frame) {
  const act = () => state.go({ tab: 'flame', ...zoomingTo(frame) });
  return { figure: figureOfFrame(frame), label: frame.label, act };
}

function frameOwners(frame, weight) {
  const isBelow = (index) =>
    index === frame.index || (index > frame.index && isBelow(allFrames[index].parent.index));
  const owners = breakdownOf(weight).byOwner(followedBy(weight), isBelow);
  return block(weight.follows ? 'By process' : 'By thread', ownerRanking(owners, weight.type));
}

function frameDetails(frame) {
  const { weight } = flame();
  const highlighting = { tab: 'flame', zoom: null, match: frame.name };
  return [
    `Frame: ${weight.title}`,
    frame.name,
    frame.parent && !frame.standsIn && actions(['Highlight everywhere', highlighting]),
    frameFacts(frame),
    block('It calls', ranking(calleesOf(frame), frameEntry)),
    !data.diff && frameOwners(frame, weight),
    block('Called by', ranking(callersOf(frame).slice(0, -1), frameEntry, 40)),
  ];
}
