CREATE SCHEMA rxcrawl;
CREATE TABLE rxcrawl.crawl_bodies (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value bytea NOT NULL
);
ALTER TABLE ONLY rxcrawl.crawl_bodies ALTER COLUMN value SET COMPRESSION lz4;
CREATE TABLE rxcrawl.crawl_details (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_format (
    format integer
);
CREATE TABLE rxcrawl.crawl_hosts (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_meta (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_queue (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_receipts (
    writer uuid NOT NULL,
    serial bigint NOT NULL
);
CREATE TABLE rxcrawl.crawl_records (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_redirects (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_scope (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_shortcuts (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_urls (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_waiting (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawls (
    id integer NOT NULL,
    name text NOT NULL,
    fences jsonb DEFAULT '{}'::jsonb NOT NULL
);
ALTER TABLE rxcrawl.crawls ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rxcrawl.crawls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO rxcrawl.crawl_bodies VALUES (1, '00000001', '', '', '\x3c7469746c653ee88cb62073686f703c2f7469746c653e3c6120687265663d226f6c64223e6f6c643c2f613e3c6120687265663d22676f6e65223e676f6e653c2f613e3c6120687265663d2261223e613c2f613e3c6120687265663d2262223e623c2f613e3c6120687265663d22687474703a2f2f6661722e746573742f223e687474703a2f2f6661722e746573742f3c2f613e');
INSERT INTO rxcrawl.crawl_bodies VALUES (1, '00000003', '', '', '\x61');
INSERT INTO rxcrawl.crawl_bodies VALUES (1, '00000004', '', '', '\x62');
INSERT INTO rxcrawl.crawl_bodies VALUES (1, '00000006', '', '', '\x3c7469746c653e4e65773c2f7469746c653e3c6120687265663d2264656570223e646565703c2f613e');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000001', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Fri, 01 Jan 2027 23:21:56 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},"links":["http://shop.test/old","http://shop.test/gone","http://shop.test/a","http://shop.test/b","http://far.test/"]}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000002', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Fri, 01 Jan 2027 23:21:56 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000003', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Fri, 01 Jan 2027 23:21:56 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},"links":[]}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000004', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Fri, 01 Jan 2027 23:21:56 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},"links":[]}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000005', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","location":"/new","date":"Fri, 01 Jan 2027 23:21:56 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000006', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Fri, 01 Jan 2027 23:21:56 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},"links":["http://shop.test/deep"]}');
INSERT INTO rxcrawl.crawl_format VALUES (1);
INSERT INTO rxcrawl.crawl_hosts VALUES (1, 'shop.test', '', '', '{"queued":0,"pages":6,"failed":1,"bytes":191,"canary":"http://shop.test/"}');
INSERT INTO rxcrawl.crawl_meta VALUES (1, 'reader worker%20%231', '', '', '{"delivered":6}');
INSERT INTO rxcrawl.crawl_meta VALUES (1, 'state', '', '', '{"fixed":{"--scope":"host","--include":null,"--exclude":null,"--follow":null,"--keyword":null,"--keyword-regex":null,"--keyword-in":null,"--content":null,"--render":null},"limits":{"--depth":1,"--max-pages":null,"--max-pages-per-host":null,"--per-host":6,"--delay":null,"--no-robots":null,"--sitemap":null,"--save-type":null},"totals":{"visited":6,"queued":0,"hosts":1,"depth":1,"html":{"count":4,"bytes":191},"other":{"count":0,"bytes":0},"redirects":1,"httpErrors":1,"failed":0,"dropped":0,"statuses":{"200":4,"302":1,"404":1},"errors":{},"skipped":{"scope":1,"depth":1}},"run":1,"lastTurn":6,"lastId":6,"scopeSize":1,"revisits":0,"waitingHosts":0,"leftHosts":0,"unreachable":[],"hasShortcuts":false,"widened":false,"round":0}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000001', '', '', '{"record":{"url":"http://shop.test/","parent":null,"depth":0,"outcome":"ok","status":200,"contentType":"text/html","bytes":148,"tries":1,"fetchedAt":"2027-01-01T23:21:56.416Z","durationMs":11,"charset":"utf-8","title":"茶 shop"},"hasBody":true,"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000002', '', '', '{"record":{"url":"http://shop.test/gone","parent":"http://shop.test/","depth":1,"outcome":"http-error","status":404,"contentType":"text/html","tries":1,"fetchedAt":"2027-01-01T23:21:56.502Z","durationMs":15},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000003', '', '', '{"record":{"url":"http://shop.test/a","parent":"http://shop.test/","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":1,"tries":1,"fetchedAt":"2027-01-01T23:21:56.519Z","durationMs":19,"charset":"utf-8","title":""},"hasBody":true,"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000004', '', '', '{"record":{"url":"http://shop.test/b","parent":"http://shop.test/","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":1,"tries":1,"fetchedAt":"2027-01-01T23:21:56.519Z","durationMs":21,"charset":"utf-8","title":""},"hasBody":true,"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000005', '', '', '{"record":{"url":"http://shop.test/old","parent":"http://shop.test/","depth":1,"outcome":"redirect","status":302,"contentType":"text/html","location":"http://shop.test/new","tries":1,"fetchedAt":"2027-01-01T23:21:56.502Z","durationMs":18},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000006', '', '', '{"record":{"url":"http://shop.test/new","parent":"http://shop.test/old","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":41,"tries":1,"fetchedAt":"2027-01-01T23:21:56.560Z","durationMs":12,"charset":"utf-8","title":"New"},"hasBody":true,"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_scope VALUES (1, '00000001', '', '', 'shop.test');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/', '', '', '{"state":"done","depth":0,"root":"typed","parent":null,"id":1}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://far.test/', '', '', '{"state":"skipped","depth":1,"parent":"http://shop.test/","reason":"scope"}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/gone', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","id":2}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/a', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","id":3}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/b', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","id":4}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/new', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/old","id":6}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/old', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","onward":"http://shop.test/new","id":5}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/deep', '', '', '{"state":"skipped","depth":2,"parent":"http://shop.test/new","reason":"depth"}');
INSERT INTO rxcrawl.crawls OVERRIDING SYSTEM VALUE VALUES (1, 'default', '{"0": 1, "1": 1, "2": 1, "3": 1, "4": 1, "5": 1, "6": 1, "7": 1, "8": 1, "9": 1, "10": 1, "11": 1, "12": 1, "13": 1, "14": 1, "15": 1, "16": 1, "17": 1, "18": 1, "19": 1, "20": 1, "21": 1, "22": 1, "23": 1, "24": 1, "25": 1, "26": 1, "27": 1, "28": 1, "29": 1, "30": 1, "31": 1, "32": 1, "33": 1, "34": 1, "35": 1, "36": 1, "37": 1, "38": 1, "39": 1, "40": 1, "41": 1, "42": 1, "43": 1, "44": 1, "45": 1, "46": 1, "47": 1, "48": 1, "49": 1, "50": 1, "51": 1, "52": 1, "53": 1, "54": 1, "55": 1, "56": 1, "57": 1, "58": 1, "59": 1, "60": 1, "61": 1, "62": 1, "63": 1}');
SELECT pg_catalog.setval('rxcrawl.crawls_id_seq', 1, true);
ALTER TABLE ONLY rxcrawl.crawl_bodies
    ADD CONSTRAINT crawl_bodies_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_details
    ADD CONSTRAINT crawl_details_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_hosts
    ADD CONSTRAINT crawl_hosts_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_meta
    ADD CONSTRAINT crawl_meta_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_queue
    ADD CONSTRAINT crawl_queue_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_receipts
    ADD CONSTRAINT crawl_receipts_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY rxcrawl.crawl_records
    ADD CONSTRAINT crawl_records_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_redirects
    ADD CONSTRAINT crawl_redirects_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_scope
    ADD CONSTRAINT crawl_scope_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_shortcuts
    ADD CONSTRAINT crawl_shortcuts_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_urls
    ADD CONSTRAINT crawl_urls_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_waiting
    ADD CONSTRAINT crawl_waiting_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawls
    ADD CONSTRAINT crawls_name_key UNIQUE (name);
ALTER TABLE ONLY rxcrawl.crawls
    ADD CONSTRAINT crawls_pkey PRIMARY KEY (id);
UPDATE rxcrawl.crawls SET fences = '{}';
