// Each application is set up in `folder` from Debian's packages, unpacked in `root`, and serves on loopback.
// `start` runs a program until the scenario ends. Each gives its port.
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../support/free-port.js';
import { piece, words } from './content.js';

/** Where the tools find each application. It has no port, because wget2 1.99 does not pass one on to a proxy. */
export const ORIGIN = 'http://127.0.0.1';

const range = (length, each) => Array.from({ length }, (_, i) => each(i));
const copy = (from, to) =>
  fs.cpSync(from, to, { recursive: true, filter: (file) => fs.existsSync(file), dereference: true });

async function servePhp(start, folder, port, flags = []) {
  start('php', [...flags, '-d', 'opcache.enable_cli=1', '-S', `127.0.0.1:${port}`, '-t', folder]);
  await sleep(1500);
}

/** 30 pages in three namespaces, each in two revisions. */
async function dokuwiki({ root, folder, start }) {
  copy(`${root}/usr/share/dokuwiki`, folder);
  copy(`${root}/var/lib/dokuwiki`, folder);
  copy(`${root}/etc/dokuwiki`, `${folder}/conf`);
  fs.writeFileSync(`${folder}/inc/preload.php`, `<?php define('DOKU_CONF', '${folder}/conf/');`);
  // The proxy is a closed port, so that the wiki fetches nothing itself. A new page is marked nofollow for `indexdelay`.
  const settings = {
    savedir: `${folder}/data`,
    useacl: 0,
    updatecheck: 0,
    dnslookups: 0,
    indexdelay: 0,
    proxy: { host: '127.0.0.1', port: 9 },
  };
  fs.writeFileSync(
    `${folder}/conf/local.php`,
    `<?php $conf = array_replace_recursive($conf, json_decode('${JSON.stringify(settings)}', true));`,
  );
  fs.rmSync(`${folder}/data/pages`, { recursive: true });
  fs.mkdirSync(`${folder}/data/pages`);

  const names = ['start', ...range(29, (i) => `${['green', 'black', 'white'][i % 3]}:page${i}`)];
  const pages = names.map((name, i) => {
    const near = [2 * i + 1, 2 * i + 2, 0].filter((n) => n < names.length).map((n) => `[[:${names[n]}]]`);
    const head = `====== ${words(3)} ======\n${near.join(' ')}\n\n`;
    return [name, head + words(80), head + piece()];
  });
  const save = `require '${folder}/inc/init.php'; $pages = json_decode(stream_get_contents(STDIN));
    foreach ([1, 2] as $version) { foreach ($pages as $page) saveWikiText($page[0], $page[$version], 'edit'); sleep(2); }`;
  execFileSync('php', ['-r', save], { input: JSON.stringify(pages), stdio: ['pipe', 'ignore', 'ignore'] });
  const port = await freePort();
  await servePhp(start, folder, port);
  return port;
}

/** A repository of 12 files in three folders, with 30 commits, a second branch and two tags. */
async function cgit({ root, folder, onEnd }) {
  const repository = `${folder}/tea`;
  const git = (...args) =>
    execFileSync('git', ['-C', repository, '-c', 'user.name=bench', '-c', 'user.email=bench@localhost', ...args]);
  for (const name of ['src', 'doc', 'test']) fs.mkdirSync(`${repository}/${name}`, { recursive: true });
  git('init', '-q', '-b', 'main');
  for (let i = 0; i < 30; i++) {
    fs.appendFileSync(`${repository}/${['src', 'doc', 'test'][i % 3]}/file${i % 12}.txt`, `${piece()}\n`);
    git('add', '.');
    git('commit', '-q', '-m', words(4), '-m', piece());
    if (i === 9 || i === 19) git('tag', `v${i}`);
    if (i === 24) git('branch', 'stable');
  }
  // By default cgit marks every page nofollow, and neither tool goes past the first.
  fs.writeFileSync(
    `${folder}/cgitrc`,
    `robots=index, follow\nvirtual-root=/\nrepo.url=tea\nrepo.path=${repository}/.git\n`,
  );
  const server = http.createServer((request, response) => {
    const [path, query = ''] = request.url.split('?');
    if (path === '/robots.txt') return void response.end(fs.readFileSync(`${root}/usr/share/cgit/robots.txt`));
    const env = {
      ...process.env,
      CGIT_CONFIG: `${folder}/cgitrc`,
      PATH_INFO: decodeURIComponent(path),
      QUERY_STRING: query,
    };
    execFile(`${root}/usr/lib/cgit/cgit.cgi`, { env, encoding: 'buffer' }, (_, output) => {
      const end = output.indexOf('\n\n');
      const { Status = '200', ...headers } = Object.fromEntries(
        output
          .toString('latin1', 0, end)
          .split('\n')
          .map((line) => line.split(/: (.*)/, 2)),
      );
      response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 2));
    });
  });
  const port = await freePort();
  server.listen(port, '127.0.0.1');
  onEnd(() => server.close());
  return port;
}

/** 60 posts over five years, in 5 categories and with 12 tags, each with three comments. */
async function wordpress({ root, folder, start }) {
  const [site, data, socket] = ['site', 'data', 'socket'].map((name) => `${folder}/${name}`);
  fs.mkdirSync(data, { recursive: true });
  const server = ['--no-defaults', `--basedir=${root}/usr`, `--datadir=${data}`, `--socket=${socket}`, '--user=root'];
  start(`${root}/usr/sbin/mariadbd`, [...server, '--skip-networking', '--skip-grant-tables']);
  for (let waited = 0; !fs.existsSync(socket) && waited < 100; waited++) await sleep(300);

  copy(`${root}/usr/share/wordpress`, site);
  const port = await freePort();
  const constants = {
    ...{
      DB_NAME: 'blog',
      DB_USER: 'root',
      DB_PASSWORD: '',
      DB_HOST: `localhost:${socket}`,
      WP_HOME: ORIGIN,
      WP_SITEURL: ORIGIN,
    },
    ...{ WP_HTTP_BLOCK_EXTERNAL: true, DISABLE_WP_CRON: true, WP_DEFAULT_THEME: 'twentytwentyone' },
  };
  const defines = Object.entries(constants).map(([name, value]) => `define('${name}', ${JSON.stringify(value)});`);
  fs.writeFileSync(
    `${site}/wp-config.php`,
    `<?php ${defines.join('')} $table_prefix = 'wp_'; require ABSPATH . 'wp-settings.php';`,
  );
  const [version] = fs.readdirSync(`${root}/usr/lib/php`);
  const extensions = ['mysqlnd', 'mysqli'].flatMap((name) => [
    '-d',
    `extension=${root}/usr/lib/php/${version}/${name}.so`,
  ]);

  const posts = range(60, (i) => ({
    post_title: words(4),
    post_content: piece(),
    post_date: `${2020 + (i % 5)}-${String(1 + (i % 12)).padStart(2, '0')}-15 10:00:00`,
    post_status: 'publish',
    post_author: 1,
    tags_input: [`tag${i % 12}`, `tag${(i * 5) % 12}`],
    category: `kind${i % 5}`,
    comments: range(3, piece),
  }));
  const install = `(new mysqli('localhost', 'root', '', '', 0, '${socket}'))->query('create database blog');
    define('WP_INSTALLING', true); function wp_mail() {}
    require '${site}/wp-load.php'; require ABSPATH . 'wp-admin/includes/upgrade.php';
    wp_install('Tea', 'bench', 'bench@localhost.test', true);
    update_option('permalink_structure', '/%year%/%monthnum%/%postname%/'); update_option('show_avatars', 0);
    foreach (json_decode(stream_get_contents(STDIN), true) as $each) {
      $id = wp_insert_post($each + ['post_category' => [wp_create_category($each['category'])]]);
      foreach ($each['comments'] as $text) wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => $text]);
    }
    delete_option('rewrite_rules');`;
  execFileSync('php', [...extensions, '-r', install], { input: JSON.stringify(posts) });
  await servePhp(start, site, port, extensions);
  return port;
}

export const SETUPS = { dokuwiki, cgit, wordpress };
