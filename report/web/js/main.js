// Loads the trace, and draws the page afresh from the address whenever that changes.
import { byId, html, keepingFocus, refill } from './dom.js';
import { copyCommand, showFilters } from './filters.js';
import { showFindings } from './findings.js';
import { groupRows } from './groups.js';
import { createMaps } from './maps.js';
import { pick } from './selection.js';
import { showSlowest } from './slowest.js';
import { sourceTable } from './source.js';
import { addressOf, parseAddress } from './state.js';
import { dimensionTable } from './table.js';
import { showTabs, stepTabs } from './tabs.js';
import { explainEmpty, showTiles } from './tiles.js';
import { loadTrace } from './trace.js';
/** @import {Dimension, Trace} from './types.js' */

/** Each "Show more" multiplies a list's rows by this. */
const GROWTH = 4;

/** Returns a function that computes afresh only when its key changes. */
function lastResult() {
  /** @type {{key: string, result: unknown} | undefined} */
  let last;
  /** @type {<T>(key: string, compute: () => T) => T} */
  return (key, compute) => {
    if (last?.key !== key) last = { key, result: compute() };
    return /** @type {ReturnType<typeof compute>} */ (last.result);
  };
}

/**
 * Returns the function that draws the page.
 * @param {Trace} trace
 */
function createPage(trace) {
  const showMaps = createMaps(trace);
  const [cachedPick, cachedTotals, cachedGroups, cachedLengths] = [0, 1, 2, 3].map(lastResult);

  function draw() {
    const state = parseAddress(trace, location.hash);
    const dimension = /** @type {Dimension} */ (
      trace.dimensions.get(state.source ? 'line' : state.by)
    );
    const key = JSON.stringify([state.filters, state.ranges]);
    const picked = cachedPick(key, () => pick(trace, state));
    const totals = cachedTotals(key, () => groupRows(trace, picked.selected));
    const groups = cachedGroups(key + dimension.name, () =>
      groupRows(trace, picked.selected, dimension),
    );
    const grown = cachedLengths(key + dimension.name, () => new Map());
    const listing = {
      trace,
      state,
      dimension,
      groups,
      totals,
      limit: (/** @type {string} */ list, /** @type {number} */ usual) =>
        usual * (grown.get(list) ?? 1),
      showMore(/** @type {string} */ list) {
        grown.set(list, GROWTH * (grown.get(list) ?? 1));
        keepingFocus(draw);
      },
    };

    showMaps(state, picked);
    showFindings(trace, state);
    showFilters(trace, state, picked);
    showTiles(trace, state, picked, totals);
    showTabs(trace, state);
    const panel = state.source ? sourceTable : dimensionTable;
    refill(
      byId('panel'),
      ...(totals.length ? panel(listing) : [html('p', { class: 'empty' }, explainEmpty(picked))]),
    );
    showSlowest(listing, picked);
    const search = /** @type {HTMLInputElement} */ (byId('search'));
    if (search.value !== state.search) search.value = state.search;
    document.body.dataset.drawn = location.hash;
  }
  return () => keepingFocus(draw);
}

/**
 * A click anywhere on a row follows its link, unless it was to select text.
 * @param {MouseEvent} event
 */
function followRow(event) {
  const target = /** @type {Element} */ (event.target);
  if (target.closest('a, button') || !getSelection()?.isCollapsed) return;
  /** @type {HTMLElement | null | undefined} */ (
    target.closest('tr')?.querySelector('a.pick')
  )?.click();
}

/**
 * @param {Trace} trace
 * @param {() => void} redraw
 */
function listen(trace, redraw) {
  const search = /** @type {HTMLInputElement} */ (byId('search'));
  addEventListener('hashchange', redraw);
  byId('panel').addEventListener('click', followRow);
  byId('tabs').addEventListener('keydown', stepTabs);
  byId('copy').addEventListener('click', copyCommand);
  search.addEventListener('input', () => {
    // Replacing keeps each letter out of the history.
    history.replaceState(
      null,
      '',
      addressOf({ ...parseAddress(trace, location.hash), search: search.value }),
    );
    redraw();
  });
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
}

/**
 * The live parts say all that these sections do. A large trace keeps the exact percentiles.
 * @param {Trace} trace
 */
function dropRepeatedSections(trace) {
  const repeated = trace.cubes[0].step
    ? ['histogram', 'slowest']
    : ['histogram', 'slowest', 'groups'];
  for (const id of repeated) {
    document.querySelectorAll(`[data-section="${id}"]`).forEach((section) => section.remove());
  }
  byId('report').hidden = !byId('report').querySelector('section');
}

async function start() {
  const { classList } = document.documentElement;
  classList.add('live');
  try {
    const trace = await loadTrace(JSON.parse(byId('data').textContent ?? ''));
    if (trace.cubes[0].rows.length === 0) {
      // Calls that never returned may be all there is, and the sections show those.
      classList.replace('live', 'bare');
      return;
    }
    byId('browser').hidden = false;
    const redraw = createPage(trace);
    redraw();
    listen(trace, redraw);
    dropRepeatedSections(trace);
  } catch (error) {
    // The page without scripts is still a report.
    classList.remove('live');
    byId('browser').hidden = true;
    throw error;
  }
}

start();
