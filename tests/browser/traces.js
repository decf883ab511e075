// Seeded, synthetic traces.

/** Returns a source of numbers from 0 to 1. */
export function seeded(seed) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/**
 * An strace log of a server: reads of `files` files by `threads` threads, some failed opens, idle
 * waits, and an fsync of /data/wal that is thirty times slower in the second half.
 */
export function serverLog(
  calls,
  { files = 6, threads = 3, nameOf = (n) => `/data/table-${n}` } = {},
) {
  const random = seeded(7);
  const pick = (count) => Math.floor(random() * count);
  const lines = [];
  for (let i = 0, now = 0; i < calls; i++) {
    const [call, usual] = [
      [`fsync(4</data/wal>) = 0`, i < calls / 2 ? 400 : 12000],
      ['openat(AT_FDCWD</>, "/etc/missing", O_RDONLY) = -1 ENOENT (No such file or directory)', 9],
      ['epoll_wait(5<anon_inode:[eventpoll]>, [], 64, 20) = 0', 3000],
    ][pick(30)] ?? [`read(3<${nameOf(pick(files), i)}>, "", 4096) = 4096`, 20];
    const us = Math.round(usual * Math.exp(2 * (random() + random() - 1)));
    const time = `${1700000000 + Math.floor(now / 1e6)}.${String(now % 1e6).padStart(6, '0')}`;
    lines.push(`${100 + pick(threads)} ${time} ${call} <${(us / 1e6).toFixed(6)}>\n`);
    now += us + 5;
  }
  return lines.join('');
}

/** A CSV table with these columns. */
export function csvTable(columns, rows) {
  const field = (value) => `"${String(value).replaceAll('"', '""')}"`;
  return `${columns.join(',')}\n${rows.map((row) => `${row.map(field).join(',')}\n`).join('')}`;
}

/** What `biolatency -DT 1` prints, with ten buckets a second. */
export function biolatencyStream(seconds) {
  const random = seeded(5);
  const row = (_, bit) =>
    `${2 ** (bit + 3)} -> ${2 ** (bit + 4) - 1} : ${1 + Math.floor(random() * 50)} |*|\n`;
  return Array.from({ length: seconds }, (_, second) =>
    [
      `\n${new Date(1000 * second).toISOString().slice(11, 19)}\n\ndisk = 'sda'\n`,
      '     usecs : count     distribution\n',
      ...Array.from({ length: 10 }, row),
    ].join(''),
  ).join('');
}
