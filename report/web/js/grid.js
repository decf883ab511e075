// Counts and time by cell of the axes, as grid.c fills them for the pictures.
import { ROW, locate } from './unpack.js';
/** @import {Subset} from './selection.js' */
/** @import {Axes, Box} from './types.js' */

/**
 * @typedef {object} Grid
 * @property {number} rows
 * @property {Float64Array} counts by column * rows + row
 * @property {Float64Array} waited
 * @property {boolean} shared whether some rows were shared out among several cells
 */

/**
 * Deals `count` operations, spread evenly over [low, high), to cells in whole numbers.
 * @param {number[]} edges
 * @param {number} low
 * @param {number} high
 * @param {number} count
 * @param {(cell: number, before: number, upTo: number) => void} take gets running totals
 */
function deal(edges, low, high, count, take) {
  for (let cell = locate(edges, low), before = 0; before < count; cell++) {
    const last = cell + 2 === edges.length || edges[cell + 1] >= high;
    const upTo = last ? count : Math.round((count * (edges[cell + 1] - low)) / (high - low));
    take(cell, before, upTo);
    before = upTo;
  }
}

/**
 * Shares one column's part of a bucket among rows. The faster operations get less of its time.
 * @param {Grid} grid
 * @param {number[]} edges
 * @param {number} column
 * @param {{low: number, high: number, count: number, sum: number}} part
 */
function shareAmongRows(grid, edges, column, { low, high, count, sum }) {
  const timeOfFirst = (/** @type {number} */ n) =>
    low === high
      ? (sum * n) / count
      : (sum * (n / count) * (2 * low + (n / count) * (high - low))) / (low + high);
  deal(edges, low, high, count, (row, before, upTo) => {
    grid.counts[column * grid.rows + row] += upTo - before;
    grid.waited[column * grid.rows + row] += timeOfFirst(upTo) - timeOfFirst(before);
    grid.shared ||= upTo - before < count;
  });
}

/**
 * With `times` of one column, this is a histogram. A cell of several columns fills its first.
 * @param {Pick<Axes, 'times' | 'latencies'>} axes
 * @param {Subset} subset
 * @param {'sum' | 'self'} time which of a row's times to add up
 * @returns {Grid}
 */
export function fillGrid({ times, latencies }, { cube, rows }, time = 'sum') {
  const height = latencies.length - 1;
  const size = (times.length - 1) * height;
  const [counts, waited] = [new Float64Array(size), new Float64Array(size)];
  const grid = { rows: height, counts, waited, shared: false };
  const { flags, column, row, from, to, latency, low, high, count, [time]: sum } = cube.rows;
  const stride = times.length > 2 ? height : 0;
  for (let k = 0; k < rows.length; k++) {
    const i = rows[k];
    if (!(flags[i] & ROW.bucket)) {
      counts[column[i] * stride + row[i]] += count[i];
      waited[column[i] * stride + row[i]] += sum[i];
      continue;
    }
    const [least, most] = flags[i] & ROW.open ? [latency[i], latency[i]] : [low[i], high[i]];
    deal(times, from[i], to[i], count[i], (x, before, upTo) => {
      const part = upTo - before;
      grid.shared ||= part < count[i];
      shareAmongRows(grid, latencies, x, {
        low: least,
        high: most,
        count: part,
        sum: (sum[i] * part) / count[i],
      });
    });
  }
  return grid;
}

/**
 * Moves what lies below or above the box into its outer rows.
 * @param {Grid} grid
 * @param {Box} box
 */
export function absorbOuterRows(grid, { bottom, top }) {
  for (const amounts of [grid.counts, grid.waited]) {
    for (let cell = 0; cell < amounts.length; cell++) {
      const row = cell % grid.rows;
      if (row >= bottom && row < top) continue;
      amounts[cell - row + (row < bottom ? bottom : top - 1)] += amounts[cell];
      amounts[cell] = 0;
    }
  }
  return grid;
}

/**
 * The time in each row of the axes.
 * @param {Axes} axes
 * @param {Subset} subset
 */
export function timeByLatency({ latencies }, subset) {
  return fillGrid({ times: [-Infinity, Infinity], latencies }, subset, 'self').waited;
}

/**
 * What a column's cells are divided by to make rates.
 * @param {Axes} axes
 * @param {number} left
 * @param {number} right
 */
export function recordedTime({ times, recorded }, left, right) {
  if (recorded.length === 0) return times[right] - times[left];
  return recorded.slice(left, right).reduce((sum, part) => sum + part, 0);
}

/**
 * @param {Grid} grid
 * @param {Box} box
 */
export function boxTotals(grid, { left, right, bottom, top }) {
  let [count, waited] = [0, 0];
  for (let x = left; x < right; x++) {
    for (let y = bottom; y < top; y++) {
      count += grid.counts[x * grid.rows + y];
      waited += grid.waited[x * grid.rows + y];
    }
  }
  return { count, waited };
}
