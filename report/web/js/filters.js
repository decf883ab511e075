// The bar of filters, each of which comes off with a click, and the command that matches them.
import { commandFor } from './command.js';
import { byId, html, refill } from './dom.js';
import { formatMoment, formatName, formatPeriod, formatRound } from './format.js';
import { addressOf } from './state.js';
/** @import {Picked} from './selection.js' */
/** @import {Ranges, State, Trace} from './types.js' */

/**
 * @param {string} name
 * @param {string} value
 * @param {State} without
 */
function chip(name, value, without) {
  return html(
    'a',
    {
      class: 'chip',
      href: addressOf(without),
      title: `Remove: ${name} ${value}`,
      'data-key': `chip ${name} ${value}`,
    },
    html('span', { class: 'chip-name' }, name),
    html('bdi', {}, value),
    html('span', { 'aria-hidden': 'true' }, '×'),
  );
}

/**
 * @param {Trace} trace
 * @param {Ranges} ranges
 */
function describeTimes(trace, { from, to }) {
  if (from === undefined) return to !== undefined && `before ${formatMoment(trace, to + 1, 3)}`;
  return to === undefined
    ? `from ${formatMoment(trace, from, 3)}`
    : formatPeriod(trace, from, to + 1);
}

/**
 * @param {Trace} trace
 * @param {Ranges} ranges
 */
function describeLatencies({ unit }, { min, max }) {
  const [low, high] = [min ?? 0, (max ?? 0) + 1].map((bound) => formatRound(bound, unit));
  if (min === undefined) return max !== undefined && `under ${high}`;
  return max === undefined ? `from ${low}` : `${low} – ${high}`;
}

/**
 * @param {Trace} trace
 * @param {State} state
 * @param {Ranges} ranges as applied
 */
function chipsOf(trace, state, ranges) {
  const chips = state.filters.map((filter) =>
    chip(
      `${formatName(filter.dimension)} ${filter.negated ? '≠' : '='}`,
      formatName(filter.value),
      { ...state, filters: state.filters.filter((other) => other !== filter) },
    ),
  );
  const { from, to, min, max } = state.ranges;
  const [times, latencies] = [describeTimes(trace, ranges), describeLatencies(trace, ranges)];
  if (times)
    chips.push(
      chip(trace.clock === 'none' ? 'order' : 'time', times, { ...state, ranges: { min, max } }),
    );
  if (latencies) chips.push(chip('latency', latencies, { ...state, ranges: { from, to } }));
  return chips;
}

/**
 * @param {Trace} trace
 * @param {State} state
 * @param {Picked} picked
 */
export function showFilters(trace, state, picked) {
  const chips = chipsOf(trace, state, picked.ranges);
  const cleared = addressOf({ ...state, filters: [], ranges: {} });
  refill(
    byId('chips'),
    ...chips,
    chips.length > 1 && html('a', { href: cleared, id: 'clear' }, 'Clear all'),
    chips.length === 0 &&
      html(
        'span',
        { class: 'hint' },
        'No filters. Drag across a map or click a row to narrow the page.',
      ),
  );
  byId('command').textContent = commandFor(trace, state, picked.ranges);
  byId('copy').textContent = 'Copy';
}

/** Where the clipboard is out of reach, the command is left selected for the user to copy. */
export async function copyCommand() {
  getSelection()?.selectAllChildren(byId('command'));
  try {
    await navigator.clipboard.writeText(byId('command').textContent ?? '');
    byId('copy').textContent = 'Copied';
  } catch {
    byId('copy').textContent = 'Selected';
  }
}
