# The scraping job in Scrapy: each page's headings, as rows of out.csv. It stays on the root's host and port.
import re
import sys
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor

root, parallel = sys.argv[1], int(sys.argv[2])


class Headings(scrapy.Spider):
    name = "headings"
    links = LinkExtractor(allow="^" + re.escape(urljoin(root, "/")))

    def start_requests(self):
        # Unlike `start_urls`, this marks the root as seen.
        yield scrapy.Request(root)

    def parse(self, response):
        if not isinstance(response, scrapy.http.HtmlResponse):
            return
        for heading in response.css("h1, h2"):
            yield {"url": response.url, "name": heading.xpath("normalize-space()").get()}
        yield from response.follow_all(self.links.extract_links(response))


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": parallel,
        "CONCURRENT_REQUESTS_PER_DOMAIN": parallel,
        "FEEDS": {"out.csv": {"format": "csv"}},
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Headings)
process.start()
