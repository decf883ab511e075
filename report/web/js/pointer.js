// Pointing at cells and dragging across them, by mouse, finger or keyboard.
import { cellAt, joinBoxes } from './plot.js';
import { clamp } from './scales.js';
/** @import {Plot} from './plot.js' */
/** @import {Box} from './types.js' */

/** @typedef {{column: number, row: number}} Spot */
/**
 * @typedef {object} PointerListener
 * @property {() => Plot} plot
 * @property {(box: Box | null) => void} point
 * @property {(box: Box) => void} select
 */

/** @type {Record<string, [number, number] | undefined>} */
const KEY_MOVES = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
  PageUp: [0, 10],
  PageDown: [0, -10],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
};

/**
 * @param {Plot} plot
 * @param {HTMLElement} area
 * @param {PointerEvent} event
 * @returns {Spot}
 */
function spotUnder({ trace, box, x, y }, area, event) {
  const bounds = area.getBoundingClientRect();
  const across = (event.clientX - bounds.left) / bounds.width;
  const up = (bounds.bottom - event.clientY) / bounds.height;
  let [column, row] = [box.left, box.bottom];
  while (column + 1 < box.right && x.place(trace.axes.times[column + 1]) <= across) column++;
  while (row + 1 < box.top && y.place(trace.axes.latencies[row + 1]) <= up) row++;
  return { column, row };
}

/**
 * @param {Plot} plot
 * @param {Spot | null} spot
 * @param {[number, number]} move
 * @returns {Spot}
 */
function movedSpot({ box, step }, spot, [right, up]) {
  if (!spot) return { column: (box.left + box.right) >> 1, row: (box.bottom + box.top) >> 1 };
  return {
    column: clamp(spot.column + right * step, box.left, box.right - 1),
    row: clamp(spot.row + up, box.bottom, box.top - 1),
  };
}

/**
 * @param {HTMLElement} area
 * @param {PointerListener} listener
 */
export function followPointer(area, listener) {
  /** @type {Spot | null} */
  let spot = null;
  /**
   * Where a drag began.
   * @type {Spot | null}
   */
  let anchor = null;

  const cellOf = (/** @type {Spot} */ { column, row }) => cellAt(listener.plot(), column, row);
  const marked = () => spot && joinBoxes(cellOf(spot), cellOf(anchor ?? spot));
  /**
   * @param {Spot | null} to
   * @param {Spot | null} from
   */
  function mark(to, from) {
    [spot, anchor] = [to, from];
    listener.point(marked());
  }
  function finish() {
    const box = marked();
    if (box) listener.select(box);
    mark(null, null);
  }

  area.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    area.setPointerCapture(event.pointerId);
    const start = spotUnder(listener.plot(), area, event);
    mark(start, start);
  });
  area.addEventListener('pointermove', (event) => {
    mark(spotUnder(listener.plot(), area, event), event.buttons ? anchor : null);
  });
  area.addEventListener('pointerup', () => anchor && finish());
  for (const type of ['pointerleave', 'pointercancel', 'blur']) {
    area.addEventListener(type, () => mark(null, null));
  }
  area.addEventListener('keydown', (event) => {
    const move = event.altKey ? undefined : KEY_MOVES[event.key];
    if (move)
      mark(movedSpot(listener.plot(), spot, move), event.shiftKey ? (anchor ?? spot) : null);
    else if (event.key === 'Enter') finish();
    else if (event.key === 'Escape') mark(null, null);
    else return;
    event.preventDefault();
  });
}
