import { Command } from 'commander';
import { EXPORT_FORMATS, VERSION } from '../index.js';
import { checkCommand } from './check-command.js';
import { crawlCommand } from './crawl-command.js';
import type { ExitStatus } from './exit.js';
import { exportCommand } from './export-command.js';
import * as flags from './flags.js';
import { reportCommand } from './report-command.js';

const EPILOGUE = `
Examples:
  rxcrawl example.com --db site.db -o site.jsonl      save a site; run it again to resume
  rxcrawl example.com -d 2 | jq -r .title             two links deep, piped
  rxcrawl example.com --keyword tea --fields text     only the pages about tea
  rxcrawl export site.db --format markdown -o docs    a Markdown file for each page
  rxcrawl check example.com                           list broken links

Exit status:
  0 done, also with failed pages      3 check found broken links
  1 fatal, or no root was fetched     4 a host's URLs were left queued
  2 wrong usage                       130, 143 stopped by SIGINT, SIGTERM`;

/** The commands and their flags. `finish` gets the exit status of the one that runs. */
export function createProgram(finish: (status: ExitStatus) => void): Command {
  const program = new Command('rxcrawl')
    .description('Crawls from each URL, and prints a line of JSON for every URL visited.')
    .usage('[options] <url...>\n       rxcrawl <command> [options]')
    .argument('[url...]')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText('after', EPILOGUE)
    .action(async (urls, given) => finish(await crawlCommand(urls, given)));
  const { INPUT, KEEPING, EXTENT, FOLLOWING, CONTENT, RENDERING, PACE, ACCESS, LOGGING, CRAWL_NAME, addFlags } = flags;
  addFlags(program, INPUT, KEEPING, EXTENT, FOLLOWING, CONTENT, RENDERING, PACE, ACCESS, LOGGING);
  program.version(VERSION, '-V, --version', 'print the version').helpOption('-h, --help', 'print this help');

  const exporter = program
    .command('export <db>')
    .description('print or write out what a crawl saved')
    .option('--format <format>', `${EXPORT_FORMATS.join(', ')} (default: by the output's name, else jsonl)`)
    .option('-o, --output <path>', 'a file; for markdown and files, a folder')
    .option('-q, --quiet', 'no closing line on standard error')
    .action(async (db, given) => finish(await exportCommand(db, given)));
  addFlags(exporter, { heading: 'Options', flags: [CRAWL_NAME] }, CONTENT);

  const reporter = program
    .command('report <db>')
    .description("show a crawl's totals, errors, skips and hosts")
    .option('--urls', 'a line for each URL: state, status or reason, depth, URL')
    .option('--json', 'print JSON')
    .option('--html <file>', 'write a page with charts and a table of failures')
    .action(async (db, given) => finish(await reportCommand(db, given)));
  addFlags(reporter, { heading: 'Options', flags: [CRAWL_NAME] });

  const checker = program
    .command('check [url...]')
    .description('crawl, and list the broken links')
    .option('--json', 'print {broken, blocked, unchecked} as JSON')
    .action(async (urls, given) => finish(await checkCommand(urls, given)));
  addFlags(checker, INPUT, EXTENT, RENDERING, PACE, ACCESS, LOGGING);

  program
    .command('selftest')
    .description('crawl a site of its own on loopback, and check the result')
    .action(async () => finish(await (await import('./selftest-command.js')).selftestCommand()));
  return program;
}
