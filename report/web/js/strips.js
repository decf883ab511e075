// Latency-weighted distributions, drawn as strips on one scale.
import { html, svg } from './dom.js';
import { timeByLatency } from './grid.js';
import { latencyScale } from './scales.js';
/** @import {Group} from './groups.js' */
/** @import {Trace} from './types.js' */

const STRIP_TICKS = 4;
const LEAST_HEIGHT = 0.05;

/**
 * An SVG path in the unit square.
 * @param {number[]} places of the rows' edges
 * @param {Float64Array} density
 * @param {number} peak the density at full height
 */
function outline(places, density, peak) {
  const steps = [...density].map((value, i) => {
    const height = value > 0 ? Math.max(LEAST_HEIGHT, value / peak) : 0;
    return `V${(1 - height).toFixed(3)}H${places[i + 1].toFixed(4)}`;
  });
  return `M0 1${steps.join('')}V1z`;
}

/**
 * The latency axis that holds all of `totals`, and a painter of strips along it.
 * @param {Trace} trace
 * @param {Group[]} totals
 */
export function stripScale({ axes, unit }, totals) {
  const spreads = totals.map((total) => timeByLatency(axes, total));
  const used = axes.latencies.map((_, row) => spreads.some((spread) => spread[row] > 0));
  const first = Math.max(0, used.indexOf(true));
  const edges = axes.latencies.slice(first, Math.max(first, used.lastIndexOf(true)) + 2);
  const scale = latencyScale(edges, unit);
  const places = edges.map(scale.place);
  const ticks = scale.ticks(STRIP_TICKS).filter(({ at }) => at > 0.06 && at < 0.94);

  /** @param {Group} group */
  const densityOf = (group) =>
    timeByLatency(axes, group)
      .slice(first, first + edges.length - 1)
      .map((time, i) => time / (places[i + 1] - places[i]));

  /**
   * The pale shape is to the row's own height, so that a minor row still shows one.
   * @param {Float64Array} density
   * @param {number} peak
   */
  const draw = (density, peak) =>
    svg(
      'svg',
      { class: 'strip', viewBox: '0 0 1 1', preserveAspectRatio: 'none', 'aria-hidden': 'true' },
      svg('path', { class: 'rule', d: ticks.map(({ at }) => `M${at} 0V1`).join('') }),
      svg('path', { class: 'own', d: outline(places, density, Math.max(...density)) }),
      svg('path', { d: outline(places, density, peak) }),
    );

  return {
    heading: () =>
      html(
        'th',
        { scope: 'col', class: 'strip-column', title: 'Where the time went, by latency' },
        html(
          'div',
          { class: 'strip-axis' },
          'time by latency',
          ...ticks.map(({ at, label }) => html('span', { style: `left:${100 * at}%` }, label)),
        ),
      ),

    /**
     * A cell for each group, all to one height.
     * @param {Group[]} groups
     */
    cells(groups) {
      const densities = groups.map(densityOf);
      const peak = densities.reduce((most, density) => Math.max(most, ...density), 0);
      return densities.map((density) => html('td', { class: 'strip-column' }, draw(density, peak)));
    },
  };
}
