// What both heat maps show for a selection: the grid, its scales and its marks.
import { SECOND, formatAmount, formatMany, formatPeriod, formatRound } from './format.js';
import { absorbOuterRows, boxTotals, fillGrid, recordedTime } from './grid.js';
import { groupRows } from './groups.js';
import { percentileOf } from './percentiles.js';
import { latencyScale, timeScale } from './scales.js';
/** @import {Measure} from './palette.js' */
/** @import {Picked} from './selection.js' */
/** @import {Box, Ranges, Trace} from './types.js' */

/** @typedef {ReturnType<typeof makePlot>} Plot */

/**
 * @param {Trace} trace
 * @param {Picked} picked
 */
export function makePlot(trace, { kind, mapped }) {
  const { times, latencies, focus } = trace.axes;
  const whole = {
    left: 0,
    right: times.length - 1,
    bottom: trace.scale.bottom ? focus.bottom : 0,
    top: trace.scale.top ? focus.top : latencies.length - 1,
  };
  const box = kind === trace.focusKind ? focus : whole;
  const [all] = groupRows(trace, mapped);
  const step = Math.max(1, mapped.cube.step);
  return {
    trace,
    box,
    step,
    all,
    grid: absorbOuterRows(fillGrid(trace.axes, mapped), box),
    x: timeScale(trace, times[box.left], times[box.right]),
    y: latencyScale(latencies.slice(box.bottom, box.top + 1), trace.unit),
    marks: (all ? [990000, 500000] : [])
      .map((percentile) => ({ percentile, latency: percentileOf(all, percentile).value }))
      .filter(({ latency }) => !Number.isNaN(latency)),
  };
}

/**
 * The cell at a column and row; in a coarse cube it spans several columns.
 * @param {Plot} plot
 * @param {number} column
 * @param {number} row
 * @returns {Box}
 */
export function cellAt({ trace, step }, column, row) {
  const left = column - (column % step);
  return {
    left,
    right: Math.min(left + step, trace.axes.times.length - 1),
    bottom: row,
    top: row + 1,
  };
}

/**
 * @param {Box} a
 * @param {Box} b
 * @returns {Box}
 */
export function joinBoxes(a, b) {
  return {
    left: Math.min(a.left, b.left),
    right: Math.max(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
    top: Math.max(a.top, b.top),
  };
}

/**
 * Whether the box takes in an outer row that also holds what lies beyond a fixed axis.
 * @param {Plot} plot
 * @param {Box} box
 */
function absorbingSides({ trace, box: shown }, { bottom, top }) {
  return {
    below: trace.scale.bottom && bottom <= shown.bottom,
    above: trace.scale.top && top >= shown.top,
  };
}

/**
 * @param {Plot} plot
 * @param {Box} box
 */
function describeRows(plot, box) {
  const { axes, unit } = plot.trace;
  const [low, high] = [box.bottom, box.top].map((row) => formatRound(axes.latencies[row], unit));
  const { below, above } = absorbingSides(plot, box);
  if (above) return below ? 'any latency' : `${low} and over`;
  return below ? `under ${high}` : `${low} – ${high}`;
}

/**
 * A side that reaches the end of the axes is left open.
 * @param {Plot} plot
 * @param {Box} box
 * @returns {Ranges}
 */
export function rangesOfBox(plot, box) {
  const { times, latencies } = plot.trace.axes;
  const { left, right, bottom, top } = box;
  const { below, above } = absorbingSides(plot, box);
  return {
    from: left > 0 ? times[left] : undefined,
    to: right < times.length - 1 ? times[right] - 1 : undefined,
    min: bottom > 0 && !below ? latencies[bottom] : undefined,
    max: top < latencies.length - 1 && !above ? latencies[top] - 1 : undefined,
  };
}

/**
 * What turns a cell's amount into a rate; 1 with no clock.
 * @param {Plot} plot
 * @param {Box} box
 */
export function secondsIn({ trace }, { left, right }) {
  return trace.clock === 'none' ? 1 : recordedTime(trace.axes, left, right) / SECOND;
}

/**
 * @param {Plot} plot
 * @param {Measure} measure
 * @param {number} rate
 */
export function formatRate({ trace }, measure, rate) {
  const amount = formatRound(rate, measure === 'frequency' ? 'rate' : trace.unit);
  return trace.clock === 'none' ? amount : `${amount}/s`;
}

/**
 * The lines of a tooltip.
 * @param {Plot} plot
 * @param {Box} box
 */
export function describeBox(plot, box) {
  const { trace, grid } = plot;
  const { times } = trace.axes;
  const { count, waited } = boxTotals(grid, box);
  const seconds = secondsIn(plot, box);
  const mark = grid.shared ? '~' : '';
  const lines = [
    seconds === 0 ? 'Not recorded' : mark + formatMany(count, trace.noun),
    formatPeriod(trace, times[box.left], times[box.right]),
    describeRows(plot, box),
  ];
  if (count === 0) return lines;
  if (trace.clock !== 'none' && seconds > 0)
    lines[0] += ` (${formatRate(plot, 'frequency', count / seconds)})`;
  return [...lines, `${plot.all.flags ? '~' : ''}${formatAmount(waited, trace.unit)} waited`];
}
