// From figures to positions along an axis of the plot.

const TICKS = 6;
/** The share of its length that an axis goes on for, beyond the figures. */
const MARGIN = 0.05;

/** @typedef {{ at: (value: number) => number, holds: (value: number) => boolean, ticks: number[] }} Scale */

/** @type {(least: number, most: number) => number[]} */
function evenTicks(least, most) {
  const rough = (most - least) / TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, count) => (first + count) * step + 0);
}

/** @type {(least: number, most: number) => number[]} */
function logarithmicTicks(least, most) {
  const [first, decades] = [Math.floor(Math.log10(least)), Math.log10(most / least)];
  const powers = Array.from({ length: Math.ceil(decades) + 1 }, (_, count) => 10 ** (first + count));
  const ticks = powers.flatMap((power) => (decades > 3 ? [1] : [1, 2, 5]).map((factor) => factor * power));
  return decades < 1 ? evenTicks(least, most) : ticks.filter((tick) => least <= tick && tick <= most);
}

/**
 * It is linear if any figure is 0.
 * @param {number[]} values
 * @param {[number, number]} ends in pixels
 * @param {boolean} wantsLogarithm
 * @returns {Scale}
 */
export function scaleOf(values, [from, to], wantsLogarithm) {
  const isLogarithmic = wantsLogarithm && values.every((value) => value > 0);
  const [forward, back] = isLogarithmic ? [Math.log, Math.exp] : [Number, Number];
  const spread = (values.length > 0 ? values : [1]).map((value) => forward(value));
  const [low, high] = [spread.reduce((a, b) => Math.min(a, b)), spread.reduce((a, b) => Math.max(a, b))];
  const margin = MARGIN * (high - low > 1e-9 * Math.abs(high) ? high - low : Math.abs(high) || 1);
  const [least, most] = [low - margin, high + margin];
  return {
    at: (value) => from + ((to - from) * (forward(value) - least)) / (most - least),
    holds: (value) => least <= forward(value) && forward(value) <= most,
    ticks: (isLogarithmic ? logarithmicTicks : evenTicks)(back(least), back(most)),
  };
}
