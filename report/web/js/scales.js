// Where times and latencies lie along an axis, from 0 to 1, and round ticks for them.
import {
  DAY,
  SECOND,
  decimalsFor,
  formatCount,
  formatDate,
  formatRound,
  formatTime,
} from './format.js';
/** @import {Trace} from './types.js' */

/** @typedef {{at: number, label: string}} Tick */
/**
 * @typedef {object} Scale
 * @property {(value: number) => number} place
 * @property {(most: number) => Tick[]} ticks
 */

/** The part of a latency axis that a row for zero takes. */
const ZERO_ROW = 0.05;
const CLOCK_STEPS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * The smallest of 1, 2, 5, 10... or of a clock's steps that is at least `least`.
 * @param {number} least
 * @param {boolean} isClock
 */
function roundStep(least, isClock) {
  let base = 1;
  if (isClock && least > 5 * SECOND) {
    const step = CLOCK_STEPS.find((seconds) => seconds * SECOND >= least);
    if (step) return step * SECOND;
    base = DAY;
  }
  const decade = base * 10 ** Math.max(0, Math.floor(Math.log10(least / base)));
  return decade * ([1, 2, 5].find((factor) => decade * factor >= least) ?? 10);
}

/**
 * @param {Trace} trace
 * @param {number} time
 * @param {number} step
 */
function timeLabel(trace, time, step) {
  const label = formatTime(trace, time, decimalsFor(step));
  if (trace.clock === 'none') return formatCount(time);
  if (trace.clock === 'relative')
    return time >= 0 && time < 1000 * step && time < SECOND
      ? formatRound(time, 'ns')
      : label.replace('+', '');
  if (step >= DAY / 2 && trace.date)
    return `${formatDate(trace, time).slice(5)} ${label.slice(0, 5)}`;
  return step >= 60 * SECOND ? label.slice(0, 5) : label;
}

/**
 * @param {Trace} trace
 * @param {number} from
 * @param {number} to
 * @returns {Scale}
 */
export function timeScale(trace, from, to) {
  const place = (/** @type {number} */ time) => clamp((time - from) / (to - from), 0, 1);
  const origin = trace.clock === 'wall' ? trace.timeOfDay : 0;
  /** @param {number} most */
  function ticks(most) {
    const step = roundStep((to - from) / Math.max(1, most), trace.clock !== 'none');
    const first = Math.ceil((from + origin) / step) * step - origin;
    return Array.from(
      { length: Math.floor((to - first) / step) + 1 },
      (_, i) => first + i * step,
    ).map((time) => ({ at: place(time), label: timeLabel(trace, time, step) }));
  }
  return { place, ticks };
}

/**
 * The round values from `low` to `high`, as many as possible up to `most`.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function logTicks(low, high, most) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const powers = Array.from({ length: last - first + 1 }, (_, i) => first + i);
  /** @type {[number[], number][]} */
  const patterns = [
    [[1, 2, 5], 1],
    [[1, 3], 1],
    [[1], 1],
    [[1], 2],
    [[1], 3],
    [[1], 6],
  ];
  const choices = patterns.map(([factors, stride]) =>
    powers
      .filter((power) => power % stride === 0)
      .flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`)))
      .filter((value) => value >= low && value <= high),
  );
  const fitting = choices.find((values) => values.length <= most) ?? [];
  return fitting.length ? fitting : [low];
}

/**
 * Logarithmic, but for a first row that starts at zero.
 * @param {number[]} edges
 * @param {string} unit
 * @returns {Scale}
 */
export function latencyScale(edges, unit) {
  const zero = edges[0] > 0 ? 0 : Math.max(ZERO_ROW, +(edges.length === 2));
  const [low, high] = [edges[zero ? 1 : 0], edges[edges.length - 1]];
  /** @param {number} latency */
  function place(latency) {
    if (latency <= low) return zero * Math.max(0, latency / low);
    return latency >= high
      ? 1
      : zero + ((1 - zero) * Math.log(latency / low)) / Math.log(high / low);
  }
  /** @param {number} most */
  function ticks(most) {
    const round = logTicks(low, high, most).map((value) => ({
      at: place(value),
      label: formatRound(value, unit),
    }));
    return zero && round[0].at > 0.5 / most ? [{ at: 0, label: '0' }, ...round] : round;
  }
  return { place, ticks };
}
