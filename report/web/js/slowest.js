// The slowest single operations of the selection.
import { button, byId, html, refill, smallPrint } from './dom.js';
import { formatAmount, formatCount, formatMoment, formatName, formatRound } from './format.js';
import { withinRanges } from './selection.js';
import { addressOf, withFilter } from './state.js';
import { CODE, KINDS, nounOf, codesOf, tellsApart } from './trace.js';
import { ROW } from './unpack.js';
/** @import {Picked, Subset} from './selection.js' */
/** @import {Listing} from './table.js' */
/** @import {Dimension, SlowEvent, State, Trace} from './types.js' */

const SLOWEST_ROWS = 10;
const MOST_LABELS = 7;
/** These add least to a row, so they are the first to go when there are too many. */
const MINOR_DIMENSIONS = [
  'cacheline',
  'module',
  'lock',
  'tlb',
  'pid',
  'cpu',
  'comm',
  'snoop',
  'depth',
  'input',
];

/**
 * The events or cells with the highest latencies under `below`.
 * @param {Subset} subset
 * @param {number} below
 * @param {number} limit
 */
function highestRows({ cube, rows }, below, limit) {
  const { high, flags } = cube.rows;
  /** @type {number[]} */
  const best = [];
  let floor = -1;
  const cut = () => best.sort((a, b) => high[b] - high[a] || a - b).splice(limit);
  for (let k = 0; k < rows.length; k++) {
    const i = rows[k];
    if (high[i] <= floor || high[i] >= below || flags[i] & ROW.bucket) continue;
    if (best.push(i) > 2 * limit) floor = high[cut()[0]];
  }
  cut();
  return best;
}

/**
 * @param {Trace} trace
 * @param {Subset} subset
 * @param {number} i
 * @returns {SlowEvent}
 */
function eventOfRow(trace, { cube }, i) {
  const { set, end, high, bytes, logLine } = cube.rows;
  const labels = Object.fromEntries(
    [...trace.dimensions].map(([name, dimension]) => [
      name,
      dimension.names[codesOf(cube, dimension)[set[i]]],
    ]),
  );
  return {
    end: end[i],
    latency: high[i],
    bytes: bytes[i],
    logLine: logLine[i],
    labels,
    fromCell: cube.step > 0,
  };
}

/**
 * @param {SlowEvent} event
 * @param {string} dimension
 */
function labelOf({ labels }, dimension) {
  return Object.hasOwn(labels, dimension) ? labels[dimension] : '';
}

/**
 * @param {SlowEvent} event
 * @param {State} state
 * @param {Picked} picked
 */
function isSelected(event, { filters }, { ranges }) {
  const { from = -Infinity, to = Infinity, min = 0, max = Infinity } = ranges;
  const passes = filters.every(({ dimension, value, negated }) =>
    negated
      ? labelOf(event, dimension) !== value
      : filters.some(
          (other) =>
            other.dimension === dimension &&
            !other.negated &&
            other.value === labelOf(event, dimension),
        ),
  );
  return (
    passes && event.end >= from && event.end <= to && event.latency >= min && event.latency <= max
  );
}

/**
 * In a large trace, the events kept whole come first, and then the slowest of each cell.
 * @param {Trace} trace
 * @param {State} state
 * @param {Picked} picked
 * @param {number} limit
 */
function findSlowest(trace, state, picked, limit) {
  const kept = trace.slowest.filter(({ labels }) => labels.kind === KINDS[picked.kind]);
  const events = kept.filter((event) => isSelected(event, state, picked)).slice(0, limit);
  if (events.length === limit) return events;
  const finest = withinRanges(picked.mapped, picked.ranges);
  // Events as slow as the last one kept may have been cut off with it.
  const cutoff = kept.at(-1)?.latency ?? Infinity;
  const below = events.at(-1)?.latency === cutoff ? cutoff : cutoff + 1;
  const rows = highestRows(finest, below, limit - events.length);
  return [...events, ...rows.map((i) => eventOfRow(trace, finest, i))];
}

/**
 * The dimensions worth a column.
 * @param {Trace} trace
 * @param {SlowEvent[]} events
 */
function labelColumns(trace, events) {
  const samePid = events.every((event) => labelOf(event, 'pid') === labelOf(event, 'tid'));
  const useful = [...trace.dimensions.values()].filter(
    ({ name, total }) =>
      name !== 'kind' &&
      !(name === 'input' && total < 2) &&
      !(name === 'tid' && samePid) &&
      events.some((event) => labelOf(event, name) !== ''),
  );
  const dropped = MINOR_DIMENSIONS.filter((minor) =>
    useful.some(({ name }) => name === minor),
  ).slice(0, Math.max(0, useful.length - MOST_LABELS));
  return useful.filter(({ name }) => !dropped.includes(name));
}

/**
 * @param {Trace} trace
 * @param {State} state
 * @param {Dimension} dimension
 * @param {string} value
 */
function labelCell(trace, state, dimension, value) {
  if (value === '') return html('td');
  const name = formatName(value);
  const linked =
    value !== dimension.names[CODE.other] &&
    trace.cubes.some((cube) => tellsApart(cube, dimension, value));
  const href = linked && addressOf(withFilter(state, dimension.name, value));
  return html('td', {}, html(linked ? 'a' : 'span', { class: 'label', href, title: name }, name));
}

/**
 * @param {Trace} trace
 * @param {State} state
 * @param {SlowEvent[]} events
 */
function slowestTable(trace, state, events) {
  const dimensions = labelColumns(trace, events);
  const hasBytes = events.some(({ bytes }) => bytes >= 0);
  const hasLines = events.some(({ logLine }) => logLine >= 0);
  const heading = (/** @type {string} */ title, numeric = true) =>
    html('th', { scope: 'col', class: numeric && 'number' }, title);
  const number = (/** @type {string | false} */ text) => html('td', { class: 'number' }, text);
  return html(
    'table',
    {},
    html(
      'thead',
      {},
      html(
        'tr',
        {},
        heading('latency'),
        heading(trace.clock === 'none' ? 'order' : 'completed'),
        ...dimensions.map(({ name }) => heading(formatName(name), false)),
        hasBytes && heading('bytes'),
        hasLines && heading('log line'),
      ),
    ),
    html(
      'tbody',
      {},
      ...events.map((event) =>
        html(
          'tr',
          { 'data-latency': event.latency },
          number(formatAmount(event.latency, trace.unit)),
          number(
            event.fromCell
              ? `~${formatMoment(trace, event.end, 3)}`
              : formatMoment(trace, event.end, 6),
          ),
          ...dimensions.map((dimension) =>
            labelCell(trace, state, dimension, labelOf(event, dimension.name)),
          ),
          hasBytes && number(event.bytes >= 0 && formatRound(event.bytes, 'bytes')),
          hasLines && number(event.logLine >= 0 && formatCount(event.logLine)),
        ),
      ),
    ),
  );
}

/**
 * @param {Pick<Listing, 'trace' | 'state' | 'limit' | 'showMore'>} listing
 * @param {Picked} picked
 */
export function showSlowest({ trace, state, limit, showMore }, picked) {
  const wanted = limit('slowest', SLOWEST_ROWS);
  const found = findSlowest(trace, state, picked, wanted + 1);
  const events = found.slice(0, wanted);
  byId('slowest').hidden = events.length === 0;
  refill(
    byId('slowest'),
    html('h2', {}, `Slowest ${nounOf(trace, picked.kind)}s of the selection`),
    html('div', { class: 'scroll' }, slowestTable(trace, state, events)),
    found.length > wanted &&
      button('Show more', { class: 'more', 'data-key': 'more slowest' }, () => showMore('slowest')),
    events.some(({ fromCell }) => fromCell) &&
      smallPrint(
        '~ The page holds only the slowest operation of this ' +
          'cell of the map, and when the cell began. "latreport slow" lists them all.',
      ),
  );
}
