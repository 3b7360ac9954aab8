// The details of a frame of the flame graph.
/* global data, format, state, allFrames, callersOf, followedBy, breakdownOf, flame, changeOf,
   block, facts, actions, ranking, ownerRanking, totalOf, calleesOf, figureOfFrame, zoomingTo */
/* exported frameDetails */
'use strict';

function frameFacts(frame) {
  const {
    weight: { type },
    widths,
  } = flame();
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

function frameDetails(frame) {
  const { weight } = flame();
  const entry = (each) => [
    figureOfFrame(each),
    each.label,
    null,
    () => state.go({ tab: 'flame', ...zoomingTo(each) }),
  ];
  const isBelow = (index) =>
    index === frame.index || (index > frame.index && isBelow(allFrames[index].parent.index));
  return [
    `Frame: ${weight.title}`,
    frame.name,
    frame.parent &&
      !frame.standsIn &&
      actions(['Highlight everywhere', { tab: 'flame', zoom: null, match: frame.name }]),
    frameFacts(frame),
    block('It calls', ranking(calleesOf(frame).map(entry))),
    !data.diff &&
      weight.follows !== 'nothing' &&
      block(
        weight.follows ? 'By process' : 'By thread',
        ownerRanking(breakdownOf(weight).byOwner(followedBy(weight), isBelow), weight.type),
      ),
    block('Called by', ranking(callersOf(frame).slice(0, -1).map(entry), 40)),
  ];
}
