// The shapes that the modules share. Times are in ns from the trace's start, or with no clock in
// the order of operations; latencies are in the trace's unit.

/**
 * What payload.c and outline.c write. Blocks are described in packing.h.
 * @typedef {object} Payload
 * @property {'ns' | 'cycles' | 'unknown'} unit
 * @property {'none' | 'relative' | 'wall'} clock
 * @property {number} timeOfDay of the trace's start
 * @property {string} date
 * @property {string} zone
 * @property {string} command
 * @property {string} by
 * @property {string} noun what one row of work is: "operation", "sample" or "window average"
 * @property {number} unmeasured rows with no latency, which the page does not hold
 * @property {number} focusKind
 * @property {number[]} percentiles in millionths
 * @property {Ranges} ranges those of the report's own options
 * @property {Axes} axes
 * @property {FixedScale} scale
 * @property {Finding[]} findings
 * @property {PackedCube[]} cubes the finest in time first
 * @property {string} dimensions a block of PackedDimension[]
 * @property {string} slowest a block of SlowEvent[]; empty if the cube holds every event
 */

/** @typedef {{step: number, keep: number[], sets: string, parts: string[]}} PackedCube */
/**
 * @typedef {object} PackedDimension
 * @property {number} id
 * @property {string} name
 * @property {number} total how many values it has, folded ones too
 * @property {string[]} values
 * @property {[string, string][]} texts
 */

/**
 * Inclusive.
 * @typedef {{from?: number, to?: number, min?: number, max?: number}} Ranges
 */
/**
 * Columns [left, right), rows [bottom, top).
 * @typedef {{left: number, right: number, bottom: number, top: number}} Box
 */
/**
 * What the report's options fix: the ends of the latency axis, and the rates of the strongest
 * colours (0 follows the data).
 * @typedef {{bottom: boolean, top: boolean, frequency: number, intensity: number}} FixedScale
 */
/** @typedef {{times: number[], latencies: number[], recorded: number[], focus: Box}} Axes */

/**
 * @typedef {object} Finding
 * @property {string} type
 * @property {string} text
 * @property {string} arguments
 * @property {string} command
 * @property {Record<string, string>} where
 * @property {number} [from]
 * @property {number} [to]
 * @property {number} [period]
 */

/**
 * @typedef {object} SlowEvent
 * @property {number} end
 * @property {number} latency
 * @property {number} bytes or -1
 * @property {number} logLine or -1
 * @property {Record<string, string>} labels
 * @property {boolean} [fromCell] its time is only the start of a cell
 */

/**
 * @typedef {object} Dimension
 * @property {number} id
 * @property {string} name
 * @property {number} total
 * @property {string[]} names by code
 * @property {Map<string, string>} texts the statement or line of source behind a name
 */

/**
 * Columns of struct cube_row, and the cell of the axes that each row is in.
 * @typedef {Record<'end' | 'from' | 'to' | 'latency' | 'low' | 'high' | 'count' | 'sum' | 'self' |
 *   'bytes' | 'logLine', Float64Array> & {length: number, set: Uint32Array, flags: Uint8Array,
 *   kind: Uint8Array, column: Uint16Array, row: Uint16Array}} Rows
 */

/**
 * @typedef {object} Cube
 * @property {number} step columns to a cell, or 0 if rows are as they were recorded
 * @property {number[]} keep how many values it tells apart, by dimension id
 * @property {Record<'stem' | 'dimension' | 'code' | 'kind', Float64Array>} sets
 * @property {Rows} rows
 * @property {boolean} plain every row is one event
 * @property {Map<number, Uint32Array>} codes a cache: by dimension id, each set's code
 */

/**
 * @typedef {Omit<Payload, 'cubes' | 'dimensions' | 'slowest'> & {cubes: Cube[], dimensions:
 *   Map<string, Dimension>, slowest: SlowEvent[]}} Trace
 */

/** @typedef {{dimension: string, value: string, negated: boolean}} Filter */

/**
 * All that the address holds.
 * @typedef {object} State
 * @property {string} by
 * @property {boolean} source whether the source tab is open instead
 * @property {Filter[]} filters
 * @property {Ranges} ranges
 * @property {string} sort a column, with a leading '-' to reverse its usual order
 * @property {string} search
 */

/**
 * The true value lies in [low, high]. NaN means none.
 * @typedef {{value: number, low: number, high: number, exact: boolean}} Estimate
 */

export {};
