// The selection's totals: those of the mapped kind in full, and each other kind apart.
import { figureCell, figureColumns } from './columns.js';
import { byId, html, refill } from './dom.js';
import { formatEstimate, formatMany, formatName } from './format.js';
import { fromSum } from './groups.js';
import { addressOf, withFilter } from './state.js';
import { KINDS, nounOf, KIND_TITLES } from './trace.js';
/** @import {Group} from './groups.js' */
/** @import {Picked} from './selection.js' */
/** @import {State, Trace} from './types.js' */

/**
 * Why there are no rows.
 * @param {Picked} picked
 */
export function explainEmpty({ lost }) {
  if (lost.length === 0) return 'No measured operations match this selection.';
  const names = lost
    .map(({ dimension, value }) => `${dimension} ${formatName(value)}`)
    .join(' or ');
  return (
    `This page holds no figures of its own for ${names}: if the trace has it, it is part of ` +
    '"(other)". The command above reads it from the trace.'
  );
}

/**
 * @param {Trace} trace
 * @param {State} state
 * @param {Group} total
 */
function otherKind(trace, state, total) {
  const time = formatEstimate(fromSum(total, total.self), trace.unit);
  return html(
    'a',
    {
      class: 'other-kind',
      href: addressOf(withFilter(state, 'kind', KINDS[total.kind])),
      title: 'Show these instead',
    },
    `Counted apart: ${formatMany(total.count, nounOf(trace, total.kind))}, ${time}`,
  );
}

/**
 * @param {Trace} trace
 * @param {State} state
 * @param {Picked} picked
 * @param {Group[]} totals by kind
 */
export function showTiles(trace, state, picked, totals) {
  const total = totals.find(({ kind }) => kind === picked.kind);
  const empty = totals.length
    ? `No ${nounOf(trace, picked.kind)}s match this selection.`
    : explainEmpty(picked);
  refill(
    byId('totals'),
    html(
      'div',
      { class: 'heading' },
      html('h2', {}, KIND_TITLES[picked.kind]),
      ...totals.filter((other) => other !== total).map((other) => otherKind(trace, state, other)),
    ),
    total
      ? html(
          'dl',
          { class: 'tiles' },
          ...figureColumns(trace, [total]).map((column) =>
            html('div', {}, html('dt', {}, column.name), figureCell('dd', trace, column, total)),
          ),
        )
      : html('p', { class: 'empty' }, empty),
  );
}
