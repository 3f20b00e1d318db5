import { follow } from '../../operators/follow.js';
import type { ScopeKind } from '../frontier/state/scope.js';
import type { HttpOptions } from '../http/options.js';
import { isPostgres, type StoreAddress } from '../store/open.js';
import { type ContentSettings, readContentSettings, readSelector } from './content.js';
import { readHttpSettings } from './http.js';
import { OptionReader } from './option-reader.js';
import { type CrawlOptions, DEFAULTS, SCOPES } from './options.js';

/** How a link check differs from a crawl. Not part of the public options. */
export const LINK_CHECK: unique symbol = Symbol('link check');

/** A crawl's options, checked and with their defaults. A limit that is not set is Infinity. */
export interface Settings
  extends ContentSettings,
    HttpOptions,
    StoreAddress,
    Pick<CrawlOptions, 'output' | 'signal' | 'onProgress' | 'onSummary' | 'follow'> {
  retryFailed: boolean;
  /** Undefined where this run starts no refresh. */
  refreshDepth: number | undefined;
  depth: number;
  maxPages: number;
  maxPagesPerHost: number;
  maxTimeMs: number;
  scope: ScopeKind;
  include: RegExp[];
  exclude: RegExp[];
  sitemap: boolean;
  saveType: string[];
  render: boolean;
  waitFor: string | undefined;
  browser: string | undefined;
  perHost: number;
  delayMs: number;
  tries: number;
  maxRedirects: number;
  hostPatienceMs: number;
  robots: boolean;
  nofollow: boolean;
  loggedIn: boolean;
  /** Ask for URLs outside the scope, and go no further from them. */
  testOutside: boolean;
}

export function readSettings(options: CrawlOptions): Settings {
  const read = new OptionReader(options);
  const content = readContentSettings(read);
  const http = readHttpSettings(read);
  const followed = readSelector(read, 'follow');
  const robots = read.flag('robots', true);
  const testOutside = LINK_CHECK in options;
  const refreshDepth = read.count('refreshDepth', 0);
  const settings: Settings = {
    ...content,
    ...http,
    stages: followed === undefined ? content.stages : [follow(followed), ...content.stages],
    follow: followed,
    db: read.text('db'),
    crawl: read.text('crawl') ?? DEFAULTS.crawl,
    output: typeof options.output === 'object' ? read.raw('output') : read.text('output'),
    retryFailed: read.flag('retryFailed'),
    refreshDepth: read.flag('refresh') || options.refreshDepth !== undefined ? refreshDepth : undefined,
    depth: read.count('depth', 0),
    maxPages: read.count('maxPages', 1),
    maxPagesPerHost: read.count('maxPagesPerHost', 1),
    maxTimeMs: read.amount('maxTimeMs', 1),
    scope: read.choice('scope', SCOPES, read.raw('scope') ?? DEFAULTS.scope),
    include: read.patterns('include'),
    exclude: read.patterns('exclude'),
    sitemap: read.flag('sitemap'),
    saveType: read.texts('saveType').map((type) => type.trim().toLowerCase()),
    render: read.flag('render'),
    waitFor: read.text('waitFor'),
    browser: read.text('browser'),
    perHost: read.count('perHost', 1, DEFAULTS.perHost),
    delayMs: read.amount('delayMs', 0, DEFAULTS.delayMs),
    tries: read.count('tries', 1, DEFAULTS.tries),
    maxRedirects: read.count('maxRedirects', 0, DEFAULTS.maxRedirects),
    hostPatienceMs: read.amount('hostPatienceMs', 0, DEFAULTS.hostPatienceMs),
    robots,
    nofollow: robots && !testOutside,
    loggedIn: hasSession(http),
    testOutside,
    signal: read.raw('signal'),
    onProgress: read.raw('onProgress'),
    onSummary: read.raw('onSummary'),
  };
  read.refuseUnknown();
  checkCombinations(read, options, settings);
  return settings;
}

function hasSession({ login, cookies, headers }: HttpOptions): boolean {
  return (login ?? cookies ?? headers.cookie) !== undefined;
}

function checkCombinations(read: OptionReader<CrawlOptions>, options: CrawlOptions, settings: Settings): void {
  const isSet = (name: keyof CrawlOptions): boolean => options[name] !== undefined && options[name] !== false;
  for (const name of ['retryFailed', 'refresh', 'refreshDepth'] as const) {
    if (isSet(name) && settings.db === undefined) read.refuse(name, 'needs --db, which holds the earlier crawl');
  }
  for (const name of ['waitFor', 'browser'] as const) {
    if (isSet(name) && !settings.render) read.refuse(name, 'needs --render');
  }
  if (isSet('crawl') && !isPostgres(settings.db ?? '')) read.refuse('crawl', 'needs a postgres:// URL in --db');
  const odd = settings.saveType.find((type) => !/^(\*\/\*|[\w.+-]+\/(\*|[\w.+-]+))$/.test(type));
  if (odd !== undefined) read.refuse('saveType', `takes a media type such as application/pdf or image/*, not "${odd}"`);
}
