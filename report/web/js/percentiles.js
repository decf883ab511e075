// Nearest-rank percentiles of a group: exact for events, bounded for buckets and cells.
import { exactly } from './groups.js';
import { ROW } from './unpack.js';
/** @import {Group} from './groups.js' */
/** @import {Estimate} from './types.js' */

/**
 * `count` operations with latencies from `low` to `high`.
 * @typedef {Record<'low' | 'middle' | 'high' | 'count', number>} Bin
 */

export const MILLION = 1000000;

/**
 * ceil(p * count), in integers.
 * @param {number} percentile in millionths
 * @param {number} count
 */
export function rankOf(percentile, count) {
  const whole = Math.floor(count / MILLION) * percentile;
  return Math.max(1, whole + Math.ceil(((count % MILLION) * percentile) / MILLION));
}

/** @param {Group} group */
function rankEvents({ cube, rows }) {
  const latencies = new Float64Array(rows.length);
  for (let k = 0; k < rows.length; k++) latencies[k] = cube.rows.latency[rows[k]];
  latencies.sort();
  return (/** @type {number} */ rank) => exactly(latencies[rank - 1]);
}

/**
 * Joins the cells of each row of the map.
 * @param {Group} group
 */
function binsOfCells({ cube, rows }) {
  const { row, flags, latency, low, high, count } = cube.rows;
  /** @type {Bin[]} */
  const bins = [];
  for (let k = 0; k < rows.length; k++) {
    const i = rows[k];
    const slot = 2 * row[i] + (flags[i] & ROW.open ? 1 : 0);
    const bin = (bins[slot] ??= { low: Infinity, middle: latency[i], high: 0, count: 0 });
    if (low[i] < bin.low) bin.low = low[i];
    if (high[i] > bin.high) bin.high = high[i];
    bin.count += count[i];
  }
  return bins.filter(Boolean);
}

/**
 * Joins rows with equal bounds.
 * @param {Group} group
 */
function binsOfRows({ cube, rows }) {
  const { latency, low, high, count } = cube.rows;
  /** @type {Map<number, Bin>} */
  const latest = new Map();
  const bins = [];
  for (const i of rows) {
    let bin = latest.get(latency[i]);
    if (bin?.low !== low[i] || bin.high !== high[i]) {
      bin = { low: low[i], middle: latency[i], high: high[i], count: 0 };
      latest.set(latency[i], bin);
      bins.push(bin);
    }
    bin.count += count[i];
  }
  return bins;
}

/**
 * The bin that holds a rank, and the rank within it.
 * @param {Bin[]} sorted
 * @param {number} rank
 */
function findRank(sorted, rank) {
  let [index, within] = [0, rank];
  while (within > sorted[index].count && index + 1 < sorted.length) within -= sorted[index++].count;
  return { bin: sorted[index], within };
}

/**
 * Bins may overlap, so each bound is ranked by itself. A bucket stands at its midpoint, as in the
 * text report; the events of a cell are taken to lie evenly between its extremes.
 * @param {Group} group
 */
function rankBins(group) {
  const bins = group.cube.step ? binsOfCells(group) : binsOfRows(group);
  const [byLow, byMiddle, byHigh] = /** @type {const} */ (['low', 'middle', 'high']).map((side) =>
    [...bins].sort((a, b) => a[side] - b[side] || 0),
  );
  const hasBuckets = Boolean(group.flags & ROW.bucket);
  return (/** @type {number} */ rank) => {
    const { low } = findRank(byLow, rank).bin;
    const { high } = findRank(byHigh, rank).bin;
    const { bin, within } = findRank(byMiddle, rank);
    const value = hasBuckets
      ? bin.middle
      : low + Math.round(((high - low) * (within - 1)) / Math.max(1, bin.count - 1));
    const unknown = low === 0 && high === Infinity;
    return { value: unknown ? NaN : value, low, high, exact: !hasBuckets && !group.cube.step };
  };
}

/**
 * @param {Group} group
 * @param {number} percentile in millionths
 * @returns {Estimate}
 */
export function percentileOf(group, percentile) {
  const rank = rankOf(percentile, group.count);
  if (rank === group.count && !(group.flags & ROW.bucket)) return exactly(group.max);
  group.ranker ??= group.cube.plain ? rankEvents(group) : rankBins(group);
  return group.ranker(rank);
}
