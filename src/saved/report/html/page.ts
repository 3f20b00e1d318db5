import { createHash } from 'node:crypto';
import type { CrawlRecord } from '../../../../operators/types/record.js';
import type { Totals } from '../../../frontier/state/totals.js';
import { formatAmount, formatBytes, formatCount, formatDuration } from '../../../text/units.js';
import { type Digest, failureKind } from '../digest.js';
import type { Report } from '../report.js';
import { SEARCH_SCRIPT, STYLE } from './assets.js';
import { html, Markup, type Part } from './markup.js';
import { bars, card, clip, columns, link, type Tone, table } from './widgets.js';

type Bar = [string, number, Tone];

export function reportPage({ totals, hosts, unreachable }: Omit<Report, 'running'>, digest: Digest): string {
  const scriptHash = createHash('sha256').update(SEARCH_SCRIPT).digest('base64');
  const hostRows = hosts.map(({ host, pages, failed, queued, bytes }) => [
    clip(host),
    ...[pages, failed, queued].map(formatCount),
    formatBytes(bytes),
  ]);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>Crawl report</title>
<style>${new Markup(STYLE)}</style>
<header><h1>Crawl report</h1><p class="note">${digest.roots.map((url, i) => [i > 0 && ', ', link(url)])}</p></header>
${figures(totals)}
<main>
${card('Status', bars(statusBars(totals)))}
${card('Depth', bars(digest.depths.map((count, depth, all): Bar => [depthLabel(depth, all.length, totals), count, 'plain'])))}
${card('URLs over time', timeChart(digest))}
${card('Skipped', bars(Object.entries(totals.skipped).map(([reason, count]): Bar => [reason, count, 'plain'])))}
${card(
  'Slowest',
  ranking(digest.slowest, ' Time', ({ durationMs }) => formatDuration(durationMs)),
)}
${card(
  'Largest',
  ranking(digest.largest, ' Size', ({ bytes = 0 }) => formatBytes(bytes)),
)}
${card(
  'Hosts',
  [
    table(['Host', ' Visited', ' Failed', ' Queued', ' Size'], hostRows),
    shown(hosts.length, totals.hosts, 'the largest'),
    unreachable.map(({ host, reason }) => html`<p class="note">${host} was left queued: ${clip(reason)}</p>`),
  ],
  true,
)}
${card('Failures', failures(digest.failures, totals.failed + totals.httpErrors), true)}
</main>
<script>${new Markup(SEARCH_SCRIPT)}</script>
</html>
`.source;
}

function figures(totals: Totals): Markup {
  const pairs = {
    Visited: formatCount(totals.visited),
    'HTML pages': formatCount(totals.html.count),
    'HTML size': formatBytes(totals.html.bytes),
    'Other types': formatCount(totals.other.count),
    Redirects: formatCount(totals.redirects),
    Failures: formatCount(totals.failed + totals.httpErrors),
    'Still queued': formatCount(totals.queued),
  };
  return html`<dl>${Object.entries(pairs).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function statusBars({ statuses, errors }: Totals): Bar[] {
  const tones: Record<string, Tone> = { 2: 'good', 3: 'plain' };
  return Object.entries({ ...statuses, ...errors }).map(([name, count]) => [
    name,
    count,
    tones[name.charAt(0)] ?? 'bad',
  ]);
}

function depthLabel(depth: number, shownDepths: number, totals: Totals): string {
  return depth === shownDepths - 1 && totals.depth > depth ? `${depth}+` : String(depth);
}

function timeChart({ timeline }: Digest): Markup {
  const { counts, startsAt, endsAt, widthMs } = timeline;
  if (counts.length === 0) return bars([]);
  const time = (at: number): string => `${new Date(at).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
  const peak = `up to ${formatAmount(Math.max(...counts), 'URL')} in ${formatDuration(widthMs)}`;
  return columns(counts, [time(startsAt), peak, `+ ${formatDuration(endsAt - startsAt)}`]);
}

function ranking(records: CrawlRecord[], heading: string, figure: (record: CrawlRecord) => string): Markup {
  const page = ({ url, title }: CrawlRecord): Part => [
    link(url),
    !!title && html`<div class="note">${clip(title)}</div>`,
  ];
  return table(
    ['Page', heading],
    records.map((record) => [page(record), figure(record)]),
  );
}

function failures(records: CrawlRecord[], total: number): Part {
  if (records.length === 0) return bars([]);
  const rows = records.map((record) => [
    failureKind(record),
    [link(record.url), record.outcome === 'failed' && html`<div class="note">${clip(record.error.message)}</div>`],
    record.parent === null ? 'a root' : link(record.parent),
  ]);
  return [
    html`<input id="search" type="search" placeholder="Search failures" aria-label="Search failures">`,
    table(['Problem', 'URL', 'Found on'], rows, 'failures'),
    shown(records.length, total, 'the first of each kind; rxcrawl report --urls lists all'),
  ];
}

function shown(count: number, total: number, which: string): Part {
  return count < total && html`<p class="note">${formatCount(count)} of ${formatCount(total)}: ${which}.</p>`;
}
