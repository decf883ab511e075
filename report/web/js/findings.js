// The findings that lead the page; each is a link to its evidence.
import { shellWords, unquote } from './command.js';
import { byId, html, refill } from './dom.js';
import { RANGE_KEYS, addressOf } from './state.js';
/** @import {Finding, Ranges, State, Trace} from './types.js' */

/** @type {Record<string, number | undefined>} */
const OPTION_UNITS = { '': 1, ns: 1, us: 1e3, ms: 1e6, s: 1e9 };

/**
 * The value of "250us" or "12.5s", as findings write them.
 * @param {string} text
 */
function optionValue(text) {
  const [, number, suffix] = /^([\d.]+)([a-z]*)$/.exec(text) ?? [];
  const scale = OPTION_UNITS[suffix];
  return scale && Math.round(Number(number) * scale);
}

/**
 * The state that shows what the finding's command shows.
 * @param {Trace} trace
 * @param {State} state
 * @param {Finding} finding
 * @returns {State}
 */
export function findingState(trace, state, finding) {
  const words = shellWords(finding.arguments).map(unquote);
  const option = (/** @type {string} */ name) =>
    words.find((_, i) => words[i - 1] === `--${name}`) ?? '';
  /** @type {Ranges} */
  const ranges = Object.fromEntries(RANGE_KEYS.map((key) => [key, optionValue(option(key))]));
  const filters = Object.entries(finding.where)
    .filter(([dimension]) => words.some((word) => word.startsWith(`${dimension}=`)))
    .map(([dimension, value]) => ({ dimension, value, negated: false }));
  const by =
    option('by')
      .split(',')
      .reverse()
      .find((name) => trace.dimensions.has(name)) ?? state.by;
  return { ...state, by, filters, ranges, search: '' };
}

/**
 * With no findings, the report's own words for that stay in place.
 * @param {Trace} trace
 * @param {State} state
 */
export function showFindings(trace, state) {
  if (trace.findings.length === 0) return;
  document.querySelector('[data-section="findings"]')?.remove();
  byId('findings').hidden = false;
  refill(
    byId('finding-list'),
    ...trace.findings.map((finding, index) => {
      const href = addressOf(findingState(trace, state, finding));
      const current = href === addressOf(state) && 'true';
      return html(
        'li',
        {},
        html(
          'a',
          { href, 'data-key': `finding ${index}`, 'aria-current': current, title: finding.command },
          html('span', { class: 'badge' }, `${index + 1}`),
          html('span', { class: 'finding-type' }, finding.type),
          html('span', {}, finding.text),
        ),
      );
    }),
  );
}
