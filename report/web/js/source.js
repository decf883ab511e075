// Annotated source: the selection's lines in their files, among their neighbours.
import { figureCell, figureColumns, shareCell } from './columns.js';
import { button, html, smallPrint } from './dom.js';
import { formatCount, formatName, formatShare } from './format.js';
import { addressOf, withFilter } from './state.js';
import { stripScale } from './strips.js';
import { tableNotes } from './table.js';
import { CODE } from './trace.js';
/** @import {Column} from './columns.js' */
/** @import {Group} from './groups.js' */
/** @import {Listing} from './table.js' */

const CONTEXT_LINES = 3;
const HOT_LINES = 12;
const SOURCE_FIGURES = ['count', 'mean', 'p99'];

/** @typedef {{name: string, self: number, lines: Set<number>}} SourceFile */

/** @param {string} name "file.c:12" */
function splitLineName(name) {
  const [, file, number] = /^(.*):(\d+)$/s.exec(name) ?? [];
  return { file, number: Number(number) };
}

/** The files of the shown lines, costliest first. @param {string[]} names @param {Group[]} lines @param {Set<Group>} shown */
function filesOf(names, lines, shown) {
  /** @type {Map<string, SourceFile>} */
  const files = new Map();
  for (const group of lines) {
    const { file: name, number } = splitLineName(names[group.code]);
    const file = files.get(name) ?? { name, self: 0, lines: new Set() };
    file.self += group.self;
    if (shown.has(group)) file.lines.add(number);
    files.set(name, file);
  }
  return [...files.values()].filter(({ lines: numbers }) => numbers.size > 0).sort((a, b) => b.self - a.self);
}

/** The numbers of the lines to show, in order. @param {Listing} listing @param {SourceFile} file */
function linesAround({ dimension }, file) {
  const numbers = new Set(file.lines);
  for (const hot of file.lines) {
    for (let step = -CONTEXT_LINES; step <= CONTEXT_LINES; step++) {
      if (dimension.texts.has(`${file.name}:${hot + step}`)) numbers.add(hot + step);
    }
  }
  return [...numbers].sort((a, b) => a - b);
}

/**
 * @param {Listing} listing @param {SourceFile} file @param {Column[]} columns
 * @param {Map<string, {group: Group, strip: HTMLElement}>} sampled by name
 */
function fileBody(listing, file, columns, sampled) {
  const { trace, state, dimension, totals: [total] } = listing;
  const colspan = columns.length + 4;
  const rows = linesAround(listing, file).flatMap((number, i, numbers) => {
    const name = `${file.name}:${number}`;
    const text = dimension.texts.get(name);
    const code = html('td', { class: 'code' }, text === undefined ? html('i', {}, 'no source') : html('code', { title: text }, text));
    const hot = sampled.get(name);
    const link = html('a', { class: 'pick', href: addressOf(withFilter(state, 'line', name)), 'data-key': `line ${name}` }, `${number}`);
    const row = hot
      ? html('tr', { class: 'group', 'data-line': name }, html('th', { scope: 'row' }, link), code, shareCell(hot.group, total),
        ...columns.map((column) => figureCell('td', trace, column, hot.group)), hot.strip)
      : html('tr', {}, html('th', { scope: 'row' }, `${number}`), code, html('td', { colspan: colspan - 2 }));
    const skipped = i > 0 && numbers[i - 1] < number - 1;
    return skipped ? [html('tr', { class: 'skip' }, html('td', { colspan })), row] : [row];
  });
  return html('tbody', {}, html('tr', { class: 'kind' }, html('th', { colspan, scope: 'rowgroup' },
    formatName(file.name), html('span', {}, `${formatShare(file.self, total.self)} of the selection`))), ...rows);
}

/** @param {Listing} listing by line */
export function sourceTable(listing) {
  const { trace, state, dimension: { names, texts }, groups, totals: [total] } = listing;
  const placed = groups.filter(({ kind, code }) => kind === total.kind && code !== CODE.other && splitLineName(names[code]).file);
  const search = state.search.toLowerCase();
  const found = placed.filter(({ code }) => `${names[code]}\n${texts.get(names[code]) ?? ''}`.toLowerCase().includes(search));
  if (found.length === 0) return [html('p', { class: 'empty' }, 'No source line matches this selection.')];

  const shown = found.sort((a, b) => b.self - a.self).slice(0, listing.limit('source', HOT_LINES));
  const files = filesOf(names, placed, new Set(shown));
  // A lesser line that stands among the neighbours must not look as if it had no samples.
  const visible = new Set(files.flatMap((file) => linesAround(listing, file).map((number) => `${file.name}:${number}`)));
  const annotated = placed.filter(({ code }) => visible.has(names[code]));
  const strips = stripScale(trace, [total]);
  const sampled = new Map(strips.cells(annotated).map((strip, i) => [names[annotated[i].code], { group: annotated[i], strip }]));

  const columns = figureColumns(trace, [total]).filter(({ name }) => SOURCE_FIGURES.includes(name));
  const headings = ['line', 'source', 'share', ...columns.map(({ name }) => name)]
    .map((title) => html('th', { scope: 'col', class: title !== 'source' && 'number' }, title));
  const table = html('table', { class: 'groups source' }, html('thead', {}, html('tr', {}, ...headings, strips.heading())),
    ...files.map((file) => fileBody(listing, file, columns, sampled)));
  const rest = found.filter(({ code }) => !visible.has(names[code])).length;
  const unplaced = total.self - placed.reduce((sum, group) => sum + group.self, 0);
  return [
    html('div', { class: 'scroll' }, table),
    rest > 0 && button(`Show more (${formatCount(rest)} left)`, { class: 'more', 'data-key': 'more source' }, () => listing.showMore('source')),
    unplaced > 0 && smallPrint(`${formatShare(unplaced, total.self)} of the selection has no source line here.`),
    texts.size === 0 && smallPrint('The report has no source text. Make it where the sources are, or name their folder with --source-dir.'),
    tableNotes(listing, table),
  ];
}
