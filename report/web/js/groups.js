// Rows grouped by a dimension and by kind, with their totals.
import { CODE, KINDS, codesOf } from './trace.js';
import { ROW } from './unpack.js';
/** @import {Subset} from './selection.js' */
/** @import {Dimension, Estimate, Trace} from './types.js' */

/**
 * @typedef {object} Totals
 * @property {number} code
 * @property {number} kind
 * @property {number} count
 * @property {number} errors
 * @property {number} sum
 * @property {number} self what shares and rankings use: the sum, less a call's child calls
 * @property {number} max
 * @property {number} flags those of all its rows
 * @property {(percentile: number) => Estimate} [ranker] made by percentileOf on first use
 * @typedef {Subset & Totals} Group
 */

/**
 * Sorts rows by key; those of key k end up between starts[k] and starts[k + 1].
 * @param {Subset} subset
 * @param {Uint32Array} keyOfSet
 * @param {number} keys
 */
function sortByKey({ cube, rows }, keyOfSet, keys) {
  const { set } = cube.rows;
  const starts = new Uint32Array(keys + 1);
  for (let k = 0; k < rows.length; k++) starts[keyOfSet[set[rows[k]]] + 1]++;
  for (let key = 0; key < keys; key++) starts[key + 1] += starts[key];
  const next = starts.slice();
  const sorted = new Uint32Array(rows.length);
  for (let k = 0; k < rows.length; k++) sorted[next[keyOfSet[set[rows[k]]]]++] = rows[k];
  return { sorted, starts };
}

/**
 * @param {Subset} subset
 * @param {number} key
 * @param {Uint32Array | undefined} errnos by set
 * @returns {Group}
 */
function addUp({ cube, rows, cut }, key, errnos) {
  const all = cube.rows;
  let [count, errors, sum, self, max, flags] = [0, 0, 0, 0, 0, 0];
  for (let k = 0; k < rows.length; k++) {
    const i = rows[k];
    count += all.count[i];
    sum += all.sum[i];
    self += all.self[i];
    flags |= all.flags[i];
    if (all.high[i] > max) max = all.high[i];
    if (errnos && errnos[all.set[i]] !== CODE.none) errors += all.count[i];
  }
  if (cut && flags & ROW.sumShared) flags |= ROW.sumEstimated;
  const [code, kind] = [Math.floor(key / KINDS.length), key % KINDS.length];
  return { cube, rows, code, kind, count, errors, sum, self, max, flags };
}

/**
 * One group for each value and kind, or without a dimension each kind.
 * @param {Trace} trace
 * @param {Subset} subset
 * @param {Dimension} [dimension]
 */
export function groupRows(trace, subset, dimension) {
  const { cube } = subset;
  const codes = dimension && codesOf(cube, dimension);
  const keyOfSet = new Uint32Array(cube.sets.kind);
  for (let set = 0; codes && set < codes.length; set++) keyOfSet[set] += codes[set] * KINDS.length;
  const keys = (dimension?.names.length ?? 1) * KINDS.length;
  const { sorted, starts } = sortByKey(subset, keyOfSet, keys);

  const errno = trace.dimensions.get('errno');
  const errnos = errno && codesOf(cube, errno);
  const groups = [];
  for (let key = 0; key < keys; key++) {
    if (starts[key] === starts[key + 1]) continue;
    groups.push(
      addUp({ ...subset, rows: sorted.subarray(starts[key], starts[key + 1]) }, key, errnos),
    );
  }
  return groups;
}

/**
 * @param {number} value
 * @returns {Estimate}
 */
export function exactly(value) {
  return { value, low: value, high: value, exact: true };
}

/**
 * A figure that follows from the group's sum.
 * @param {Group} group
 * @param {number} value
 * @returns {Estimate}
 */
export function fromSum(group, value) {
  return { ...exactly(value), exact: !(group.flags & ROW.sumEstimated) };
}

/** @param {Group} group */
export function meanOf(group) {
  return fromSum(group, Math.round(group.sum / group.count));
}
