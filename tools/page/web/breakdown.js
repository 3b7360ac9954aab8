// Sums for a selection, from the accounts that accounts.c writes. Where a range cuts through
// joined entries, a sum is not exact. So each is a figure: an estimate between two sure bounds.
/* global entryOf, clamp, format */
/* exported Figure, INEXACT, Breakdown */
'use strict';

class Figure {
  constructor(low = 0, value = low, high = low) {
    Object.assign(this, { low, value, high });
  }

  add({ low, value, high }) {
    this.low += low;
    this.value += value;
    this.high += high;
    return this;
  }

  raiseTo({ low, value, high }) {
    this.low = Math.max(this.low, low);
    this.value = Math.max(this.value, value);
    this.high = Math.max(this.high, high);
    return this;
  }

  shareOf(whole) {
    const part = (a, b) => (b ? Math.min(1, a / b) : Number(a > 0));
    return this === whole
      ? new Figure(1)
      : new Figure(
        part(this.low, whole.high),
        part(this.value, whole.value),
        part(this.high, whole.low),
      );
  }

  valueOf() {
    return this.value;
  }

  // Whether the bounds agree in all the digits that are shown.
  isExact(type) {
    return format[type](this.low) === format[type](this.high);
  }

  short(type) {
    return (this.isExact(type) ? '' : '\u2248\u202f') + format[type](this.value);
  }

  bounds(type) {
    return this.isExact(type)
      ? format[type](this.value)
      : `${format[type](this.low)} to ${format[type](this.high)}`;
  }
}

const INEXACT = '\u2248 marks an estimate; point at it for its bounds.';

// What a range holds of an amount whose entry it touches but does not contain.
function partWithin(amount, counts, { start, end, isJoined }, [from, to]) {
  const inside = Math.min(end, to) - Math.max(start, from);
  const estimate = counts === 'longest' ? amount : (amount * inside) / (end - start);
  if (isJoined) return new Figure(0, estimate, amount);
  if (counts !== 'within') return new Figure(counts !== 'atEnd' || end <= to ? amount : 0);
  const high = Math.min(amount, inside);
  const low = clamp(amount - (end - start - inside), 0, high);
  return new Figure(low, clamp(estimate, low, high), high);
}

class Breakdown {
  constructor({ measures, accounts }) {
    this.keys = Object.keys(measures);
    this.counts = Object.values(measures);
    this.accounts = accounts;
  }

  nothing() {
    return this.keys.map(() => new Figure());
  }

  // Adds one list of figures, with one for each measure, to another.
  join(sums, figures) {
    figures.forEach((figure, i) => this.joinOne(sums, i, figure));
    return sums;
  }

  joinOne(sums, i, figure) {
    sums[i][this.counts[i] === 'longest' ? 'raiseTo' : 'add'](figure);
  }

  sumAccount(account, chosen) {
    const sums = this.nothing();
    let start = 0;
    for (let at = 2; at < account.length; at += 2 + sums.length) {
      start += account[at];
      const isJoined = account[at + 1] < 0;
      const entry = {
        start,
        end: start + (isJoined ? -1 - account[at + 1] : account[at + 1]),
        isJoined,
      };
      if (!chosen.touches(entry)) continue;
      const isCut = chosen.range && (start < chosen.range[0] || entry.end > chosen.range[1]);
      for (let i = 0; i < sums.length; i++) {
        const amount = account[at + 2 + i];
        this.joinOne(
          sums,
          i,
          isCut ? partWithin(amount, this.counts[i], entry, chosen.range) : new Figure(amount),
        );
      }
    }
    return sums;
  }

  // A Map of lists of figures. `groupOf` gives the key for a subject and an owner, or null.
  sum(chosen, groupOf = (subject) => subject) {
    const groups = new Map();
    for (const account of this.accounts) {
      const holds = chosen.holds(account[1]);
      const group = holds === false ? null : groupOf(account[0], account[1]);
      if (group === null) continue;
      const sums = this.sumAccount(account, chosen);
      this.join(
        entryOf(groups, group, () => this.nothing()),
        holds ? sums : sums.map(({ high }) => new Figure(0, 0, high)),
      );
    }
    return groups;
  }

  // Pairs of an owner and its figure in the first measure, for the subjects that pass a test.
  byOwner(chosen, isWanted) {
    return [...this.sum(chosen, (subject, owner) => (isWanted(subject) ? owner : null))]
      .map(([owner, [figure]]) => [owner, figure])
      .filter(([, figure]) => figure.high)
      .sort((a, b) => b[1] - a[1]);
  }
}
