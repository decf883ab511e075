// The heat maps' colours. Lightness runs one way along each ramp, so hue is never needed to read it.

/** @typedef {'frequency' | 'intensity'} Measure */

const RAMPS = {
  frequency: {
    light: ['#a9d3f2', '#62abe3', '#2a7bcb', '#17489e', '#0b1b54'],
    dark: ['#27466f', '#2f6bb5', '#4f9be6', '#9ccdf7', '#eef8ff'],
  },
  intensity: {
    light: ['#fcd679', '#faa63f', '#ec662b', '#bf2326', '#5f0724'],
    dark: ['#60301e', '#a83d1b', '#e66a1f', '#fcae57', '#fff2cc'],
  },
};
const SHADES = 96;

export const darkScheme = matchMedia('screen and (prefers-color-scheme: dark)');

/**
 * From the faintest to the strongest.
 * @param {Measure} measure
 */
export function rampStops(measure) {
  return RAMPS[measure][darkScheme.matches ? 'dark' : 'light'];
}

/** @param {Measure} measure */
export function rampShades(measure) {
  const stops = rampStops(measure).map((hex) =>
    [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)),
  );
  return Array.from({ length: SHADES }, (_, shade) => {
    const at = (shade / (SHADES - 1)) * (stops.length - 1);
    const index = Math.min(Math.floor(at), stops.length - 2);
    const mixed = stops[index].map(
      (level, i) => level + (stops[index + 1][i] - level) * (at - index),
    );
    return `rgb(${mixed.map(Math.round).join(' ')})`;
  });
}

/**
 * A colour of the style sheet.
 * @param {string} name
 */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
