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
CREATE TABLE rxcrawl.crawl_digests (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_format (
    format integer
);
CREATE TABLE rxcrawl.crawl_held (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_hosts (
    crawl integer NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
CREATE TABLE rxcrawl.crawl_learnt (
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
CREATE TABLE rxcrawl.crawl_pieces (
    crawl integer NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    value bytea NOT NULL
);
ALTER TABLE ONLY rxcrawl.crawl_pieces ALTER COLUMN value SET COMPRESSION lz4;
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
CREATE TABLE rxcrawl.crawl_roots (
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
CREATE TABLE rxcrawl.crawl_traps (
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
INSERT INTO rxcrawl.crawl_bodies VALUES (1, '00000008', '', '', '\x3c756c3e3c6c693e3c623e53656e6368613c2f623e3c6c693e3c623e417373616d3c2f623e3c2f756c3e3c696d67207372633d222f6375702e706e67223e');
INSERT INTO rxcrawl.crawl_bodies VALUES (1, '0000000d', '', '', '\x6120637570');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000003', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:43 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000004', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:43 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000007', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:44 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},"links":["http://shop.test/old","http://shop.test/gone","http://shop.test/a","http://shop.test/b","http://far.test/"]}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000008', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '00000009', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '0000000a', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '0000000b', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","location":"/new","date":"Sat, 02 Jan 2027 06:50:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '0000000c', '', '', '{"headers":{"content-type":"text/html; charset=utf-8","date":"Sat, 02 Jan 2027 06:50:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"},"links":["http://shop.test/deep"]}');
INSERT INTO rxcrawl.crawl_details VALUES (1, '0000000d', '', '', '{"headers":{"content-type":"image/png","date":"Sat, 02 Jan 2027 06:50:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}}');
INSERT INTO rxcrawl.crawl_digests VALUES (1, 'pi7d0O4bmaWWgtp0OqtvNq', '', '', '{"refs":1,"ref":{"key":"00000001"},"first":"http://shop.test/"}');
INSERT INTO rxcrawl.crawl_digests VALUES (1, 'IdlMb0dQVoou5xfBDn0DrD', '', '', '{"refs":2,"ref":{"key":"00000008"},"first":"http://shop.test/a"}');
INSERT INTO rxcrawl.crawl_digests VALUES (1, 'ypeBEsobvcr6wjGzmiPcTa', '', '', '{"refs":1,"ref":{"key":"00000003"}}');
INSERT INTO rxcrawl.crawl_digests VALUES (1, 'PiPoFgA5WUoziU9lZOGxNI', '', '', '{"refs":1,"ref":{"key":"00000004"}}');
INSERT INTO rxcrawl.crawl_digests VALUES (1, 'mB78GftypeMzn-KPRDYUkH', '', '', '{"refs":1,"ref":{"key":"00000006"},"first":"http://shop.test/new"}');
INSERT INTO rxcrawl.crawl_digests VALUES (1, 'pYIgvpVbXP-wsSWXDmGZ7D', '', '', '{"refs":1,"ref":{"key":"0000000d"},"first":"http://shop.test/cup.png"}');
INSERT INTO rxcrawl.crawl_format VALUES (3);
INSERT INTO rxcrawl.crawl_hosts VALUES (1, 'shop.test', '', '', '{"queued":0,"pages":6,"failed":1,"bytes":318,"healthCheckUrl":"http://shop.test/","paths":{"worked":["/*"],"deferred":[],"lastRank":0}}');
INSERT INTO rxcrawl.crawl_meta VALUES (1, 'reader worker%20%231', '', '', '{"delivered":13}');
INSERT INTO rxcrawl.crawl_meta VALUES (1, 'state', '', '', '{"totals":{"visited":6,"queued":0,"hosts":1,"depth":1,"html":{"count":4,"bytes":313},"other":{"count":1,"bytes":5},"redirects":1,"httpErrors":1,"failed":0,"dropped":0,"statuses":{"200":5,"302":1,"404":1},"errors":{},"skipped":{"scope":1,"depth":1},"duplicates":1},"run":2,"lastSerial":13,"lastId":13,"scopeSize":1,"revisits":0,"waitingHosts":0,"leftHosts":0,"unreachable":[],"hasShortcuts":false,"widened":false,"refreshes":1,"queuedUnder":{"scope":"host","filters":"[[],[],1,false,false]","types":"[[],[],true]","assets":"true"},"ignoreParam":[],"keepsRoutes":false,"refreshAfterId":6,"changes":{"new":1,"changed":2,"gone":0},"rootFetched":true}');
INSERT INTO rxcrawl.crawl_meta VALUES (1, 'options', '', '', '{"options":{"assets":true,"depth":1,"select":["name=b"],"each":"li"},"withheld":["--proxy"]}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000007', '', '', '{"record":{"url":"http://shop.test/","parent":null,"depth":0,"outcome":"ok","status":200,"contentType":"text/html","bytes":148,"tries":1,"fetchedAt":"2027-01-02T06:50:44.986Z","durationMs":4,"kind":"html","charset":"utf-8","title":"茶 shop","change":"unchanged"},"body":{"key":"00000001","digest":"pi7d0O4bmaWWgtp0OqtvNq"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000003', '', '', '{"record":{"url":"http://shop.test/a","parent":"http://shop.test/","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":1,"tries":1,"fetchedAt":"2027-01-02T06:50:43.546Z","durationMs":6,"kind":"html","charset":"utf-8","title":""},"body":{"key":"00000003","digest":"ypeBEsobvcr6wjGzmiPcTa"},"by":"worker #1","hidden":"history"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000008', '', '', '{"record":{"url":"http://shop.test/a","parent":"http://shop.test/","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":62,"tries":1,"fetchedAt":"2027-01-02T06:50:45.007Z","durationMs":6,"kind":"html","charset":"utf-8","title":"","items":[{"name":"Sencha"},{"name":"Assam"}],"change":"changed"},"body":{"key":"00000008","digest":"IdlMb0dQVoou5xfBDn0DrD"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000004', '', '', '{"record":{"url":"http://shop.test/b","parent":"http://shop.test/","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":1,"tries":1,"fetchedAt":"2027-01-02T06:50:43.546Z","durationMs":6,"kind":"html","charset":"utf-8","title":""},"body":{"key":"00000004","digest":"PiPoFgA5WUoziU9lZOGxNI"},"by":"worker #1","hidden":"history"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '00000009', '', '', '{"record":{"url":"http://shop.test/b","parent":"http://shop.test/","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":62,"tries":1,"fetchedAt":"2027-01-02T06:50:45.007Z","durationMs":17,"kind":"html","charset":"utf-8","title":"","items":[{"name":"Sencha"},{"name":"Assam"}],"change":"changed","duplicateOf":"http://shop.test/a"},"body":{"key":"00000008","digest":"IdlMb0dQVoou5xfBDn0DrD"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '0000000a', '', '', '{"record":{"url":"http://shop.test/gone","parent":"http://shop.test/","depth":1,"outcome":"http-error","status":404,"contentType":"text/html","tries":1,"fetchedAt":"2027-01-02T06:50:45.034Z","durationMs":6,"change":"unchanged"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '0000000b', '', '', '{"record":{"url":"http://shop.test/old","parent":"http://shop.test/","depth":1,"outcome":"redirect","status":302,"contentType":"text/html","location":"http://shop.test/new","tries":1,"fetchedAt":"2027-01-02T06:50:45.035Z","durationMs":8,"change":"unchanged"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '0000000c', '', '', '{"record":{"url":"http://shop.test/new","parent":"http://shop.test/old","depth":1,"outcome":"ok","status":200,"contentType":"text/html","bytes":41,"tries":1,"fetchedAt":"2027-01-02T06:50:45.035Z","durationMs":14,"kind":"html","charset":"utf-8","title":"New","change":"unchanged"},"body":{"key":"00000006","digest":"mB78GftypeMzn-KPRDYUkH"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_records VALUES (1, '0000000d', '', '', '{"record":{"url":"http://shop.test/cup.png","parent":"http://shop.test/a","depth":1,"outcome":"ok","status":200,"contentType":"image/png","bytes":5,"asset":true,"tries":1,"fetchedAt":"2027-01-02T06:50:45.064Z","durationMs":1,"change":"new"},"body":{"key":"0000000d","digest":"pYIgvpVbXP-wsSWXDmGZ7D"},"by":"worker #1"}');
INSERT INTO rxcrawl.crawl_roots VALUES (1, 'http://shop.test/', '', '', '');
INSERT INTO rxcrawl.crawl_scope VALUES (1, '00000001', '', '', 'shop.test');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://far.test/', '', '', '{"state":"skipped","depth":1,"parent":"http://shop.test/","reason":"scope"}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/deep', '', '', '{"state":"skipped","depth":2,"parent":"http://shop.test/new","reason":"depth"}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/', '', '', '{"state":"done","depth":0,"root":"typed","parent":null,"id":7,"refreshedIn":1}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/a', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","id":8,"refreshedIn":1,"versions":[3]}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/b', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","id":9,"refreshedIn":1,"versions":[4]}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/gone', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","id":10,"refreshedIn":1}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/old', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/","onward":"http://shop.test/new","id":11,"refreshedIn":1}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/new', '', '', '{"state":"done","depth":1,"parent":"http://shop.test/old","id":12,"refreshedIn":1}');
INSERT INTO rxcrawl.crawl_urls VALUES (1, 'http://shop.test/cup.png', '', '', '{"state":"done","depth":1,"carried":{"asset":true},"parent":"http://shop.test/a","refreshedIn":1,"id":13}');
INSERT INTO rxcrawl.crawls OVERRIDING SYSTEM VALUE VALUES (1, 'default', '{"0": 2, "1": 2, "2": 2, "3": 2, "4": 2, "5": 2, "6": 2, "7": 2, "8": 2, "9": 2, "10": 2, "11": 2, "12": 2, "13": 2, "14": 2, "15": 2, "16": 2, "17": 2, "18": 2, "19": 2, "20": 2, "21": 2, "22": 2, "23": 2, "24": 2, "25": 2, "26": 2, "27": 2, "28": 2, "29": 2, "30": 2, "31": 2, "32": 2, "33": 2, "34": 2, "35": 2, "36": 2, "37": 2, "38": 2, "39": 2, "40": 2, "41": 2, "42": 2, "43": 2, "44": 2, "45": 2, "46": 2, "47": 2, "48": 2, "49": 2, "50": 2, "51": 2, "52": 2, "53": 2, "54": 2, "55": 2, "56": 2, "57": 2, "58": 2, "59": 2, "60": 2, "61": 2, "62": 2, "63": 2}');
SELECT pg_catalog.setval('rxcrawl.crawls_id_seq', 2, true);
ALTER TABLE ONLY rxcrawl.crawl_bodies
    ADD CONSTRAINT crawl_bodies_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_details
    ADD CONSTRAINT crawl_details_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_digests
    ADD CONSTRAINT crawl_digests_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_held
    ADD CONSTRAINT crawl_held_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_hosts
    ADD CONSTRAINT crawl_hosts_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_learnt
    ADD CONSTRAINT crawl_learnt_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_meta
    ADD CONSTRAINT crawl_meta_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_pieces
    ADD CONSTRAINT crawl_pieces_pkey PRIMARY KEY (crawl, key, number);
ALTER TABLE ONLY rxcrawl.crawl_queue
    ADD CONSTRAINT crawl_queue_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_receipts
    ADD CONSTRAINT crawl_receipts_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY rxcrawl.crawl_records
    ADD CONSTRAINT crawl_records_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_redirects
    ADD CONSTRAINT crawl_redirects_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_roots
    ADD CONSTRAINT crawl_roots_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_scope
    ADD CONSTRAINT crawl_scope_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_shortcuts
    ADD CONSTRAINT crawl_shortcuts_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_traps
    ADD CONSTRAINT crawl_traps_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_urls
    ADD CONSTRAINT crawl_urls_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawl_waiting
    ADD CONSTRAINT crawl_waiting_pkey PRIMARY KEY (crawl, head, digest);
ALTER TABLE ONLY rxcrawl.crawls
    ADD CONSTRAINT crawls_name_key UNIQUE (name);
ALTER TABLE ONLY rxcrawl.crawls
    ADD CONSTRAINT crawls_pkey PRIMARY KEY (id);
UPDATE rxcrawl.crawls SET fences = '{}';
