// The state, and its form in the address: #by=DIM&DIM=VALUE&DIM!=VALUE&from=NS&min=LATENCY...
/** @import {Filter, Ranges, State, Trace} from './types.js' */

export const RANGE_KEYS = /** @type {const} */ (['from', 'to', 'min', 'max']);
const OWN_KEYS = ['by', 'view', 'sort', 'search', ...RANGE_KEYS];
/** Marks a dimension whose name would be misread as one of the page's own keys. */
const DIMENSION_MARK = 'dim:';

/** @param {Filter} filter */
function filterKey({ dimension, negated }) {
  const unclear =
    OWN_KEYS.includes(dimension) || dimension.startsWith(DIMENSION_MARK) || dimension.endsWith('!');
  const key = unclear ? `${DIMENSION_MARK}${dimension}:` : dimension;
  return negated ? `${key}!` : key;
}

/** @param {string} text */
function encodePart(text) {
  return encodeURIComponent(text).replace(/%2F/g, '/').replace(/%3A/g, ':');
}

/**
 * Unlike in a query, '+' stands for itself, as in "libstdc++".
 * @param {string} hash
 */
function addressPairs(hash) {
  return new URLSearchParams(hash.replace(/^#/, '').replaceAll('+', '%2B'));
}

/**
 * Keys that mean nothing for this trace are passed over.
 * @param {Trace} trace
 * @param {string} hash
 * @returns {State}
 */
export function parseAddress(trace, hash) {
  const pairs = addressPairs(hash);
  const by = [pairs.get('by') ?? '', trace.by].find((name) => trace.dimensions.has(name)) ?? 'op';
  /** @type {Ranges} */
  const ranges = {};
  for (const key of RANGE_KEYS) {
    if (/^-?\d{1,19}$/.test(pairs.get(key) ?? '')) ranges[key] = Number(pairs.get(key));
  }
  const shapes = [...trace.dimensions.keys()].flatMap((dimension) =>
    [false, true].map((negated) => ({ dimension, negated, value: '' })),
  );
  const filters = [...pairs].flatMap(([key, value]) =>
    shapes.filter((shape) => filterKey(shape) === key).map((shape) => ({ ...shape, value })),
  );
  const source = pairs.get('view') === 'source' && trace.dimensions.has('line');
  return {
    by,
    source,
    filters,
    ranges,
    sort: pairs.get('sort') ?? '',
    search: pairs.get('search') ?? '',
  };
}

/** @param {State} state */
export function addressOf({ by, source, filters, ranges, sort, search }) {
  const pairs = [['by', by], ...filters.map((filter) => [filterKey(filter), filter.value])];
  for (const key of RANGE_KEYS) {
    if (ranges[key] !== undefined) pairs.push([key, String(ranges[key])]);
  }
  if (source) pairs.push(['view', 'source']);
  if (sort) pairs.push(['sort', sort]);
  if (search) pairs.push(['search', search]);
  return `#${pairs.map((pair) => pair.map(encodePart).join('=')).join('&')}`;
}

/**
 * Narrows the state. A value to keep replaces the other filters of its dimension: left beside them
 * it would widen the selection, since such repeats mean "or".
 * @param {State} state
 * @param {string} dimension
 * @param {string} value
 * @returns {State}
 */
export function withFilter(state, dimension, value, negated = false) {
  const others = state.filters.filter(
    (filter) =>
      filter.dimension !== dimension || (negated && !(filter.negated && filter.value === value)),
  );
  return { ...state, search: '', filters: [...others, { dimension, value, negated }] };
}

/** @param {State} state */
export function goTo(state) {
  location.hash = addressOf(state);
}
