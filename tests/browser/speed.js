// usage: node speed.js INDEX.HTML
// Prints the milliseconds until the page is first drawn, then the median and the longest time from
// a click until its result is on screen. For tests/bench/web.sh.
import { pathToFileURL } from 'node:url';
import { closeBrowser, drawn, newContext } from './harness.js';

/** Runs in the page: opens each tab, filters to its top row, and goes on to a span of time. */
async function timeClicks() {
  const times = [];
  async function time(act) {
    const [start, before] = [performance.now(), location.hash];
    act();
    if (location.hash === before) return;
    await new Promise((done) => addEventListener('hashchange', done, { once: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  const clickOn = (selector) => time(() => document.querySelector(selector)?.click());
  for (let tab = 1; tab <= document.querySelectorAll('#tabs a').length; tab++) {
    await clickOn(`#tabs a:nth-child(${tab})`);
    await clickOn('#panel .pick');
    await clickOn('.chip');
  }
  await time(() => (location.hash = '#by=op&from=1000000&min=10000'));
  return times.sort((a, b) => a - b);
}

const page = await (await newContext()).newPage();
await page.goto(pathToFileURL(process.argv[2]).href);
await drawn(page);
const opened = await page.evaluate(() => performance.now());
const clicks = await page.evaluate(timeClicks);
console.log([opened, clicks[clicks.length >> 1], clicks.at(-1)].map(Math.round).join(' '));
await closeBrowser();
